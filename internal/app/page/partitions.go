package page

import (
	"cmp"
	"slices"

	"bobbin/job/ids"
	"bobbin/job/stat"
)

// mostPartitions are drawn: the largest.
const mostPartitions = 24

// partitions are the sizes of the reducers' inputs.
type partitions struct {
	Shown           []partition // by number
	Known           int
	Median, Largest int64 // records
}

type partition struct {
	*attempt
	Percent float64 // of the largest
}

func measurePartitions(attempts []*attempt) (p partitions) {
	standing := map[int]*attempt{}
	for _, a := range attempts {
		task := a.ID.Task
		if task.Kind != ids.Reduce || a.Outcome != stat.AttemptSucceeded && a.Records+a.Bytes == 0 {
			continue
		}
		if other := standing[task.Index]; other == nil || a.Records >= other.Records {
			standing[task.Index] = a
		}
	}
	var all []partition
	for _, a := range standing {
		all = append(all, partition{attempt: a})
	}
	if p.Known = len(all); p.Known == 0 {
		return p
	}
	byNumber := func(a, b partition) int { return cmp.Compare(a.ID.Task.Index, b.ID.Task.Index) }
	slices.SortFunc(all, func(a, b partition) int { return cmp.Or(cmp.Compare(b.Records, a.Records), byNumber(a, b)) })
	p.Shown, p.Largest, p.Median = all[:min(len(all), mostPartitions)], all[0].Records, all[len(all)/2].Records
	slices.SortFunc(p.Shown, byNumber)
	for i := range p.Shown {
		p.Shown[i].Percent = 100 * float64(p.Shown[i].Records) / float64(max(1, p.Largest))
	}
	return p
}
