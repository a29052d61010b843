package master

import (
	"cmp"
	"slices"

	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// busy returns the workers that are running the job's attempts.
func (j *job) busy() (workers []*peer) {
	for _, w := range j.app.all {
		if w.job == j && w.running != nil {
			workers = append(workers, w)
		}
	}
	return workers
}

// active describes the job's running attempts.
func (j *job) active() (attempts []stat.Active) {
	for _, w := range j.busy() {
		id, last := w.running.id, w.running.last
		active := stat.Active{
			ID: id, Host: w.Host, Started: w.running.started, Phase: last.Phase, Progress: last.Fraction, StatusLine: last.Status,
			CPUMillis: last.CPU.Milliseconds(), Cores: last.Cores, RSS: last.RSS, Waits: last.Waits,
			Counters: last.Counters, Stderr: last.Stderr, StderrBytes: last.StderrBytes,
		}
		if id.Task.Kind == ids.Map {
			active.Input = j.Splits[id.Task.Index].String()
		}
		attempts = append(attempts, active)
	}
	return attempts
}

// liveCounters adds to the totals the attempt that has come furthest of each task that has yet to count.
func (j *job) liveCounters(running []stat.Active) counters.Set {
	live, seen := j.ledger.totals.Clone(), map[ids.Task]bool{}
	byProgress := func(a, b stat.Active) int {
		return cmp.Or(cmp.Compare(b.Progress, a.Progress), a.Started.Compare(b.Started))
	}
	for _, active := range slices.SortedStableFunc(slices.Values(running), byProgress) {
		// A job with too many names fails once its attempts end.
		if task := active.ID.Task; !seen[task] && j.ledger.accepted[task.Kind][task.Index] == nil && live.Len() <= j.Settings.Counters.Counters {
			seen[task] = true
			live.Merge(active.Counters)
		}
	}
	return live
}
