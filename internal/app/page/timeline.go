package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"bobbin/internal/sys/units"
)

const (
	// mostNodes have a row each. The others share one.
	mostNodes = 40
	// mostLanes is how many attempts of a row are drawn one below another. Further ones overlap.
	mostLanes = 8
	// Past mostBars attempts, those of a lane and class that are less than mergeGap percent apart are one bar.
	mostBars = 1500
	mergeGap = 1.0

	// A lane's height in pixels, and that in a timeline of more than fewNodes.
	thickLane, thinLane = 14, 4
	fewNodes            = 8
	thinnest            = 0.25 // percent
)

// timeline has a row for each node. Places are percent of its width.
type timeline struct {
	Rows  []row
	Ticks []string
}

type row struct {
	Name         string
	Shared       bool // by several nodes
	Count        int
	Failed       int
	Lane, Height int
	Bars         []*bar
}

type bar struct {
	X, Width float64
	Y        int
	First    *attempt
	More     int // attempts that were merged with it
}

func drawTimeline(attempts []*attempt) (t timeline) {
	attempts = slices.DeleteFunc(attempts, func(a *attempt) bool { return a.Started.IsZero() })
	if len(attempts) == 0 {
		return t
	}
	slices.SortFunc(attempts, func(a, b *attempt) int { return a.Started.Compare(b.Started) })
	start := attempts[0].Started
	span := max(time.Millisecond, slices.MaxFunc(attempts, byEnd).Finished.Sub(start))
	for i := range time.Duration(5) {
		t.Ticks = append(t.Ticks, units.Duration(span*i/4))
	}
	place := func(at time.Time) float64 { return 100 * float64(at.Sub(start)) / float64(span) }

	own, others := nodesWithRows(attempts)
	rows := map[string][]*attempt{}
	var shared []*attempt
	for _, a := range attempts {
		if _, has := slices.BinarySearch(own, a.Host); has {
			rows[a.Host] = append(rows[a.Host], a)
		} else {
			shared = append(shared, a)
		}
	}
	merge, lane := len(attempts) > mostBars, thickLane
	if len(own) > fewNodes {
		lane = thinLane
	}
	for _, host := range own {
		t.Rows = append(t.Rows, drawRow(row{Name: host, Lane: lane}, rows[host], place, merge))
	}
	if others > 0 {
		t.Rows = append(t.Rows, drawRow(row{Name: fmt.Sprintf("%d other nodes", others), Shared: true, Lane: lane}, shared, place, merge))
	}
	return t
}

func byEnd(a, b *attempt) int { return a.Finished.Compare(b.Finished) }

// nodesWithRows chooses those that tell most: half for their failures, and the rest for holding the job up.
func nodesWithRows(attempts []*attempt) (sorted []string, others int) {
	failed, last := map[string]int{}, map[string]time.Time{}
	for _, a := range attempts {
		if a.Class == "failed" {
			failed[a.Host]++
		}
		if end, known := last[a.Host]; !known || a.Finished.After(end) {
			last[a.Host] = a.Finished
		}
	}
	hosts := slices.Sorted(maps.Keys(last))
	if len(hosts) <= mostNodes+1 {
		return hosts, 0
	}
	slices.SortStableFunc(hosts, func(a, b string) int { return cmp.Compare(failed[b], failed[a]) })
	slices.SortStableFunc(hosts[min(len(failed), mostNodes/2):], func(a, b string) int { return last[b].Compare(last[a]) })
	return slices.Sorted(slices.Values(hosts[:mostNodes])), len(hosts) - mostNodes
}

// drawRow takes attempts in the order of their starts.
func drawRow(r row, attempts []*attempt, place func(time.Time) float64, merge bool) row {
	type lane struct {
		free time.Time
		last map[string]*bar // by class
	}
	var lanes []*lane
	for _, a := range attempts {
		at := slices.IndexFunc(lanes, func(l *lane) bool { return !l.free.After(a.Started) })
		if at < 0 && len(lanes) < mostLanes {
			at, lanes = len(lanes), append(lanes, &lane{last: map[string]*bar{}})
		} else if at < 0 {
			at = slices.Index(lanes, slices.MinFunc(lanes, func(a, b *lane) int { return a.free.Compare(b.free) }))
		}
		l, class := lanes[at], a.Class
		if a.Finished.After(l.free) {
			l.free = a.Finished
		}
		left := min(place(a.Started), 100-thinnest)
		right := max(place(a.Finished), left+thinnest)
		if last := l.last[class]; merge && last != nil && left-last.X-last.Width < mergeGap {
			last.Width, last.More = max(last.Width, right-last.X), last.More+1
		} else {
			l.last[class] = &bar{X: left, Width: right - left, Y: at * r.Lane, First: a}
			r.Bars = append(r.Bars, l.last[class])
		}
		if r.Count++; class == "failed" {
			r.Failed++
		}
	}
	// No bar is to hide a failure.
	slices.SortStableFunc(r.Bars, func(a, b *bar) int { return a.First.urgency - b.First.urgency })
	r.Height = len(lanes) * r.Lane
	return r
}
