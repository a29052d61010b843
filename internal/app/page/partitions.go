package page

import (
	"cmp"
	"maps"
	"slices"

	"bobbin/job/ids"
	"bobbin/job/stat"
)

// mostPartitions are drawn: the largest.
const mostPartitions = 24

// partitions are the sizes of the reducers' inputs.
type partitions struct {
	Shown           []partition // by reducer
	Known           int
	Median, Largest int64 // records
}

type partition struct {
	Reducer        int
	Records, Bytes int64
	Whole          bool    // no more will come
	Percent        float64 // of the largest
}

// measurePartitions goes by what the maps have written and what the reducers have read, whichever is more.
func measurePartitions(status stat.Status, attempts []*attempt) (p partitions) {
	known := map[int]partition{}
	for reducer, records := range status.Partitions {
		known[reducer] = partition{Reducer: reducer, Records: records, Whole: status.MapProgress == 1}
	}
	for _, a := range attempts {
		done := a.Outcome == stat.AttemptSucceeded
		if reducer := a.ID.Task.Index; a.ID.Task.Kind == ids.Reduce && (done || a.Records+a.Bytes > 0) {
			was := known[reducer]
			known[reducer] = partition{Reducer: reducer, Records: max(was.Records, a.Records), Bytes: max(was.Bytes, a.Bytes), Whole: was.Whole || done}
		}
	}
	if p.Known = len(known); p.Known == 0 {
		return p
	}
	byReducer := func(a, b partition) int { return cmp.Compare(a.Reducer, b.Reducer) }
	all := slices.SortedFunc(maps.Values(known), func(a, b partition) int { return cmp.Or(cmp.Compare(b.Records, a.Records), byReducer(a, b)) })
	p.Shown, p.Largest, p.Median = all[:min(len(all), mostPartitions)], all[0].Records, all[len(all)/2].Records
	slices.SortFunc(p.Shown, byReducer)
	for i := range p.Shown {
		p.Shown[i].Percent = 100 * float64(p.Shown[i].Records) / float64(max(1, p.Largest))
	}
	return p
}
