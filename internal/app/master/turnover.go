package master

import (
	"slices"
	"time"

	"bobbin/internal/app/sched"
	"bobbin/internal/wire/yarn"
)

// A scheduler shares out only what is given back, which MapReduce does after every task. A master is not
// told who else is waiting, so it finds out in rounds. It gives back one worker between two tasks. If
// that comes back, nobody wanted it. If not, every worker is given back once in the next round.
const (
	// roundGap is the quiet that ends a round. It is several heartbeats of a node, at each of which the
	// scheduler hands out that node's room.
	roundGap = 5 * time.Second
	// tenure is how long a worker is kept for certain while the queue seems to have room.
	tenure = time.Minute
)

type turnover struct {
	quota   int // how many more this round gives back
	given   int
	held    int // before the first of them
	givenAt time.Time
}

// held counts the containers of workers.
func (a *App) held() int { return len(a.all) - len(a.config.Inside) }

func (a *App) nextRoundIfDue() {
	t := &a.turnover
	if a.now.Sub(t.givenAt) < roundGap || t.given == 0 && t.quota > 0 {
		return
	}
	if t.given > 0 && a.held() < t.held && slices.ContainsFunc(a.jobs, (*job).asks) {
		*t = turnover{quota: a.held()}
	} else {
		*t = turnover{quota: 1 + a.held()/100}
	}
}

// takeTurns comes just before a worker's attempt ends.
func (j *job) takeTurns(w *peer) {
	a, t := j.app, &j.app.turnover
	crowded := j.asks() || a.beat.latest.Room(w.granted.Size) <= 0
	if w.inMaster || w.leaving || t.quota == 0 || !crowded && a.now.Sub(w.launchedAt) < tenure {
		return
	}
	if t.given == 0 {
		t.held = a.held()
	}
	t.quota, t.given, t.givenAt = t.quota-1, t.given+1, a.now
	a.retire(w)
}

// heed retires the workers that YARN is about to take. CapacityScheduler spares those if others make
// the room in time, so any worker that finishes first goes too.
func (a *App) heed(news yarn.Response) {
	for _, id := range news.Recalled {
		if w := a.workers[id.String()]; w != nil && !w.inMaster && !w.leaving {
			if w.running != nil {
				a.turnover.quota++
			}
			a.retire(w)
		}
	}
	for _, node := range news.DrainingNodes {
		for _, w := range slices.Clone(a.all) {
			if w.Node == node.Address && a.workers[w.ID] == w {
				a.retire(w)
			}
		}
	}
}

// retire gives a worker no further attempt, and its container back once the one that runs has ended.
func (a *App) retire(w *peer) {
	switch j := w.job; {
	case !w.up:
		if a.remove(w); j != nil {
			j.reportCapacity()
		}
	case j != nil:
		if w.leaving = true; w.inMaster {
			j.endHeadStart()
		}
		j.step(sched.Retire{ID: w.ID})
	default:
		w.leaving = true
	}
}
