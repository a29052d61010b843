package master

import (
	"bobbin/internal/app/sched"
	"bobbin/job/ids"
)

// Jobs that want more workers than there are get equal numbers of them. A worker changes jobs only between
// two attempts.

// starveAfter is how long a job goes without any worker before it comes ahead of the others.
const starveAfter = roundGap

// holdings counts the workers of each job, with those that are starting.
func (a *App) holdings() map[*job]int {
	held := make(map[*job]int, len(a.jobs))
	for _, w := range a.all {
		held[w.job]++
	}
	return held
}

// neediest is the job with the fewest workers among those that are eligible, or of several the oldest. It may be nil.
func (a *App) neediest(eligible func(*job) bool) (chosen *job) {
	var held map[*job]int // a job that is alone needs no count
	for _, j := range a.jobs {
		if !eligible(j) {
			continue
		}
		if chosen != nil && held == nil {
			held = a.holdings()
		}
		if chosen == nil || held[j] < held[chosen] {
			chosen = j
		}
	}
	return chosen
}

func (j *job) starves() bool { return len(j.app.jobs) > 1 && j.asksInVain() }

// asksInVain reports whether a job has long asked for containers, with nothing to run.
func (j *job) asksInVain() bool {
	return j.asks() && j.demand.starting == [2]int{} && j.app.now.Sub(j.demand.busyAt) >= starveAfter
}

// makeWay comes just before a worker's attempt ends, and passes the worker on if another job has more need of it.
func (j *job) makeWay(w *peer) {
	a := j.app
	other := a.neediest(func(other *job) bool { return other != j && other.asks() && other.wantsNow(w) })
	if other == nil {
		return
	}
	if held := a.holdings(); held[j] > held[other]+1 || other.starves() {
		if w.promised = other; w.inMaster {
			j.endHeadStart()
		}
		j.step(sched.Retire{ID: w.ID})
	}
}

func (j *job) wantsNow(w *peer) bool {
	runs, want := j.runs(w), j.demand.want
	return j.canUse(w) && (runs[ids.Map] && want.Maps > 0 || runs[ids.Reduce] && want.Reduces > 0)
}
