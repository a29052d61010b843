package builtin

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/internal/hadoop/writable"
)

// The split points of a sampled job travel in a property: a version, then each point's sort key in
// base64, with commas between.
//
//	1,Zg==,bQ==
const (
	totalOrderProperty = "bobbin.total.order"
	pointsProperty     = "bobbin.total.order.points"
	pointsVersion      = "1"
)

// WantsSample reports whether the job's split points must be set by [SetSplitPoints] before it runs.
func WantsSample(job *conf.Job) bool {
	return job.Reduces > 1 && job.Props.Read().Bool(totalOrderProperty, false)
}

// SetSplitPoints chooses split points that share a sample of the map's output keys evenly among
// the reducers, in the job's own order, and stores them in its properties.
func SetSplitPoints(job *conf.Job, kind writable.Kind, keys [][]byte) error {
	order, err := NewOrder(job, kind)
	if err != nil {
		return err
	}
	sorted := make([][]byte, len(keys))
	for i, key := range keys {
		if sorted[i], err = appendSortKey(order, nil, key); err != nil {
			return err
		}
	}
	slices.SortFunc(sorted, bytes.Compare)

	items := []string{pointsVersion}
	for start, left := 0, job.Reduces; left > 1; left-- {
		// Equal keys stay together, and the later reducers share what remains.
		cut := start + max(1, (len(sorted)-start)/left)
		for cut < len(sorted) && bytes.Equal(sorted[cut], sorted[cut-1]) {
			cut++
		}
		if cut >= len(sorted) {
			break
		}
		items, start = append(items, base64.StdEncoding.EncodeToString(shortestAbove(sorted[cut-1], sorted[cut]))), cut
	}
	job.Props.Set(pointsProperty, strings.Join(items, ","), totalOrderProperty)
	return nil
}

// shortestAbove returns the shortest start of high that is above low.
func shortestAbove(low, high []byte) []byte {
	n := 0
	for n < len(low) && low[n] == high[n] {
		n++
	}
	return high[:n+1]
}

func sampledPoints(job *conf.Job) ([][]byte, error) {
	items := strings.Split(job.Props.Get(pointsProperty), ",")
	valid := items[0] == pointsVersion && len(items) <= job.Reduces
	var points [][]byte
	for _, item := range items[1:] {
		point, err := base64.StdEncoding.DecodeString(item)
		points, valid = append(points, point), valid && err == nil
	}
	if !valid || !slices.IsSortedFunc(points, bytes.Compare) {
		return nil, fmt.Errorf("%s does not hold split points for this job; leave it for bobbin to set when it samples the input", pointsProperty)
	}
	return points, nil
}
