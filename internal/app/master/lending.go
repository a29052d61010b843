package master

import (
	"cmp"
	"slices"
	"time"

	"bobbin/internal/app/control"
	"bobbin/internal/app/sched"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	// idleLimit is how long a shared application keeps a container that no job is using.
	idleLimit = 10 * time.Second
	// quickTurn is how long a job may keep the master's own worker before those in line ask for containers,
	// which take longer than that to start.
	quickTurn = 300 * time.Millisecond
	// mostFetched is the size of shipped files above which a job is better off with new containers, for which a
	// node fetches them once, than with warm ones that each fetch their own.
	mostFetched = 32 << 20
)

// runs says which kinds of a job's tasks a worker is large enough and labelled for.
func (j *job) runs(w *peer) (kinds [2]bool) {
	for _, kind := range ids.Kinds {
		phase := j.Settings.Phases[kind]
		switch {
		case j.app.config.Local:
			kinds[kind] = w.slot < phase.LocalSlots
		case w.inMaster:
			kinds[kind] = j.Settings.RunsInside(len(j.Splits))[kind]
		default:
			// A scheduler that counts only memory grants one core whatever was asked.
			kinds[kind] = phase.fits(w.granted.Size, w.shape.label) || phase.fits(w.shape.size, w.shape.label) && w.shape.kind == kind
		}
	}
	return kinds
}

func (j *job) borrow(w *peer) {
	runs := j.runs(w)
	w.job = j
	j.step(sched.WorkerUp{
		ID: w.ID, Node: w.Node, Host: w.Host, Maps: runs[ids.Map], Reduces: runs[ids.Reduce], AskedFor: w.shape.kind, InMaster: w.inMaster,
	})
}

// takeBack makes a worker free. It is not lent to the same job again before it has worked for another.
func (a *App) takeBack(w *peer) {
	if w.job != nil {
		w.spurnedBy = append(w.spurnedBy, w.job)
	}
	w.job, w.freeSince, a.free = nil, a.now, append(a.free, w)
}

// canUse goes by what the job wants just now, except for a worker in the master, which it then keeps.
func (j *job) canUse(w *peer) bool {
	if j.phase != running || w.leaving || slices.Contains(w.spurnedBy, j) || !w.inMaster && j.demand.avoided[w.Node] {
		return false
	}
	runs, want := j.runs(w), j.demand.want
	if w.inMaster {
		// It fetches large files only if the queue may have room for nothing else.
		return (runs[ids.Map] || runs[ids.Reduce]) && (j.app.config.Inbox == nil || j.lackedBy(w) <= mostFetched || j.asksInVain())
	}
	return (runs[ids.Map] && want.Maps > 0 || runs[ids.Reduce] && want.Reduces > 0) && j.lackedBy(w) <= mostFetched
}

func (w *peer) hold(j *job) {
	for name := range j.copies {
		w.holds[name] = true
	}
}

func (j *job) lackedBy(w *peer) (bytes int64) {
	for name, size := range j.copies {
		if !w.holds[name] {
			bytes += size
		}
	}
	return bytes
}

// lendInside gives a job that is starting the master's own workers, and with them its head start. If another
// job has them, a small one stands in line for as long as that moves quickly.
func (a *App) lendInside(j *job) {
	headStart := j.Settings.HeadStart(j.Splits)
	for _, w := range slices.Clone(a.all) {
		if !w.inMaster || !j.canUse(w) {
			continue
		}
		j.demand.held, j.demand.inLineUntil = j.runs(w), a.now.Add(headStart/2)
		if j.standInLine(w); w.job == nil {
			a.lend(w, j)
		}
	}
}

func (j *job) standInLine(w *peer) {
	if j.demand.heldUntil = w.lentAt.Add(quickTurn); j.demand.inLineUntil.Before(j.demand.heldUntil) {
		j.demand.heldUntil = j.demand.inLineUntil
	}
}

func (a *App) lend(w *peer, j *job) {
	a.free, w.lentAt = slices.DeleteFunc(a.free, func(other *peer) bool { return other == w }), a.now
	if w.inMaster {
		a.moveLine(w, j)
	}
	if j.borrow(w); !w.inMaster {
		j.reportCapacity() // the worker was not one of those that it had starting
	}
}

// moveLine gives the job whose turn has come its head start.
func (a *App) moveLine(w *peer, next *job) {
	for _, j := range a.jobs {
		switch {
		case !a.now.Before(j.demand.inLineUntil):
		case j == next:
			j.demand.heldUntil, j.demand.inLineUntil = a.now.Add(j.Settings.HeadStart(j.Splits)), time.Time{}
		case a.now.Before(j.demand.heldUntil):
			j.standInLine(w)
		}
	}
}

func (a *App) borrowerOf(w *peer) *job {
	promised := w.promised
	if w.promised = nil; promised != nil && promised.canUse(w) {
		return promised
	}
	return cmp.Or(a.neediest(func(j *job) bool { return j.wantsNow(w) }), a.neediest(func(j *job) bool { return j.canUse(w) }))
}

// lendFreeWorkers keeps a container that nobody can use only for jobs that are yet to come, and not while others
// wait for its room.
func (a *App) lendFreeWorkers() {
	for i := 0; i < len(a.free); {
		w := a.free[i]
		if j := a.borrowerOf(w); j != nil {
			a.lend(w, j)
		} else if !w.inMaster && (w.leaving || !a.awaitsJobs() || a.now.Sub(w.freeSince) >= idleLimit || slices.ContainsFunc(a.jobs, (*job).asks)) {
			a.remove(w)
		} else {
			i++
		}
	}
}

// dismissWorkers takes a job's workers back. A container whose attempt still runs is given up, since
// its node may be the reason, unless it has until stopBy for its last words. One in the master is waited for.
func (a *App) dismissWorkers(j *job) {
	for _, w := range slices.Clone(a.all) {
		if w.job != j {
			continue
		}
		switch running := w.running; {
		case !w.up && a.awaitsJobs():
			w.job = nil
		case !w.up:
			a.remove(w)
		case running == nil:
			a.takeBack(w)
		default:
			a.kill(w, "the job has ended")
			if running.dismissed = true; !w.inMaster && !a.now.Before(j.stopBy) {
				j.stopped(w, running.last.Stderr, running.last.StderrBytes)
				a.remove(w)
			}
		}
	}
}

// stopped journals an attempt that was running when its job ended.
func (j *job) stopped(w *peer, stderr string, size int64) {
	j.ledger.stderrKept = 0 // its stderr is kept, however much the others have had
	j.ledger.add(j.conclude(w, stat.Attempt{Outcome: stat.AttemptKilled, Stderr: stderr, StderrBytes: size}))
}

// forget has the workers that are left drop what they hold of a job.
func (a *App) forget(j *job) {
	for _, w := range a.all {
		delete(w.told, j)
		w.spurnedBy = slices.DeleteFunc(w.spurnedBy, func(other *job) bool { return other == j })
		if w.up && a.config.Inbox != nil {
			a.emit(Send{w.ID, control.Order{Job: j.id, Forget: true}})
			delete(j.nodes, w.Node)
		}
	}
	for node := range j.nodes {
		a.litter[node] = append(a.litter[node], j.id)
	}
}

// sweep has a new worker delete the map output that ended jobs have left on its node.
func (a *App) sweep(w *peer) {
	for _, id := range a.litter[w.Node] {
		a.emit(Send{w.ID, control.Order{Job: id, Forget: true}})
	}
	delete(a.litter, w.Node)
}
