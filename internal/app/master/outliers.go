package master

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// A task stands out at this many times its phase's median, if that is enough to matter.
const (
	standsOut     = 3
	notableTime   = 5 * time.Second
	notableVolume = 100_000 // records
)

// outliers compares the tasks of a phase, to name a skewed reducer or a straggler.
type outliers struct{ maps, reduces []taskFigures }

type taskFigures struct {
	task    int
	host    string
	time    time.Duration
	records int64
}

func (s *outliers) add(attempt stat.Attempt) {
	figures := taskFigures{attempt.ID.Task.Index, attempt.Host, attempt.Finished.Sub(attempt.Started), attempt.Counters.Get(counters.Task, counters.ReduceInputRecords)}
	if attempt.ID.Task.Kind == ids.Reduce {
		s.reduces = append(s.reduces, figures)
	} else {
		s.maps = append(s.maps, figures)
	}
}

func newOutliers(Job) outliers { return outliers{} }

// lookForOutliers is called on every tick.
func (j *job) lookForOutliers() {}

// conclude adds what has not been said while the job ran.
func (s *outliers) conclude(status *stat.Status) { status.Remarks = s.remarks() }

func (s *outliers) remarks() (remarks []string) {
	if top, median, ok := outlier(s.reduces, func(t taskFigures) int64 { return t.records }, notableVolume); ok {
		remarks = append(remarks, fmt.Sprintf("reducer %d got %d records, against a median of %d: a few keys hold most of the data, "+
			"which a combiner or a finer key would spread", top.task, top.records, median.records))
	}
	// A reducer's time includes its wait for the maps, so only maps are compared by time.
	if top, median, ok := outlier(s.maps, func(t taskFigures) int64 { return int64(t.time) }, int64(notableTime)); ok {
		remarks = append(remarks, fmt.Sprintf("map %d on %s was a straggler: it took %s, against a median of %s",
			top.task, top.host, top.time.Round(100*time.Millisecond), median.time.Round(100*time.Millisecond)))
	}
	return remarks
}

func outlier(tasks []taskFigures, measure func(taskFigures) int64, notable int64) (top, median taskFigures, ok bool) {
	if len(tasks) < 2 {
		return top, median, false
	}
	slices.SortFunc(tasks, func(a, b taskFigures) int { return cmp.Compare(measure(a), measure(b)) })
	top, median = tasks[len(tasks)-1], tasks[(len(tasks)-1)/2]
	return top, median, measure(top) >= notable && measure(top) >= standsOut*measure(median)
}
