package master

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"bobbin/executor"
	"bobbin/internal/app/control"
	"bobbin/internal/app/sched"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// exitStatusWait is how long YARN gets to say why a worker hung up. Only the container's exit
// status tells preemption, which is free, from a memory kill, which is not.
const exitStatusWait = 10 * time.Second

// peer is the master's view of a worker.
type peer struct {
	Inside
	inMaster bool
	slot     int            // among those in the master
	granted  yarn.Container // zero for those
	shape    shape

	launchedAt time.Time
	up         bool
	leaving    bool      // it is to start no further attempt
	deadline   time.Time // when its silence becomes its loss; zero in the master
	// job is the one that it is lent to or, until it is up, the one that asked for it.
	job               *job
	running           *attempt
	told              map[*job]int // for each job that it knows, how much of the map output log it has
	spurnedBy         []*job       // those that have given it back since it last worked
	promised          *job         // has the first call on it once it is free
	lentAt, freeSince time.Time
	holds             map[string]bool // the shipped files that it was started with or has fetched, by CopyName
}

// attempt is one that has been started.
type attempt struct {
	id         ids.Attempt
	started    time.Time
	last       control.Progress
	killReason string
	dismissed  bool // its job has ended, and only waits for it to stop
}

func (a *App) add(w *peer) {
	w.told, w.holds = map[*job]int{}, map[string]bool{}
	a.workers[w.ID], a.all = w, append(a.all, w)
}

// remove forgets a worker and gives its container back, which also stops it.
func (a *App) remove(w *peer) {
	isIt := func(other *peer) bool { return other == w }
	delete(a.workers, w.ID)
	a.all, a.free = slices.DeleteFunc(a.all, isIt), slices.DeleteFunc(a.free, isIt)
	if w.up {
		a.emit(Drop{w.ID})
	} else if w.job != nil {
		w.job.demand.starting[w.shape.kind]--
	}
	a.beat.release(a.now, w.granted.ID)
}

func (a *App) joined(id string) {
	w := a.workers[id]
	if w == nil || w.up {
		a.emit(Drop{id})
		return
	}
	w.up, w.deadline = true, a.now.Add(a.config.Patience)
	delete(a.awaySince, w.Node)
	a.sweep(w)
	if j := w.job; j != nil {
		j.demand.starting[w.shape.kind]--
		j.borrow(w)
	} else {
		a.takeBack(w)
	}
}

func (a *App) reported(e Reported) {
	w, report := a.workers[e.Worker], e.Report
	if w == nil {
		return
	}
	if !w.inMaster {
		w.deadline = a.now.Add(a.config.Patience)
	}
	if w.running != nil {
		w.job.hear(w, report)
	}
	switch j := w.job; {
	case w.running == nil:
	case report.Progress != nil && report.Progress.Attempt == w.running.id:
		w.running.last = *report.Progress
		j.step(sched.Progressed{Attempt: w.running.id, Fraction: report.Progress.Fraction, Shuffled: report.Progress.Shuffled})
	case report.FetchFailed != nil:
		j.step(sched.FetchFailed(*report.FetchFailed))
	case report.Ended == nil || report.Ended.ID != w.running.id:
	case w.running.dismissed:
		j.stopped(w, report.Ended.Stderr, report.Ended.StderrBytes)
		a.takeBack(w)
	case report.Ended.Outcome == stat.AttemptLost: // it outgrew the master's container
		j.ledger.add(j.conclude(w, *report.Ended))
		a.takeBack(w)
		j.endHeadStart()
		j.step(sched.WorkerLost{ID: w.ID})
	default:
		j.takeTurns(w)
		j.makeWay(w)
		j.attemptEnded(j.conclude(w, *report.Ended), report.Search)
	}
}

func (j *job) attemptEnded(ended stat.Attempt, search executor.Search) {
	fatal := j.inquire(&ended, search)
	outcome := sched.Killed
	switch ended.Outcome {
	case stat.AttemptSucceeded:
		outcome = sched.Succeeded
	case stat.AttemptFailed:
		outcome = sched.Failed
		j.endHeadStart() // the retry is to go to another node
	}
	actions := j.schedule.Step(j.app.now, sched.AttemptEnded{Attempt: ended.ID, Outcome: outcome, ByInput: ended.BadRecord != nil && search.DiedAt > 0 && !search.AtEnd, Fatal: fatal})
	ended.Accepted = slices.ContainsFunc(actions, func(action sched.Action) bool {
		_, accepts := action.(sched.Accept)
		return accepts
	})
	if j.ledger.add(ended); ended.Accepted && !j.ledger.writesFinalOutput(ended.ID.Task) {
		j.mapReady(ended)
	}
	j.carryOut(actions)
}

// conclude ends a worker's attempt, and completes its record with what only the master knows.
func (j *job) conclude(w *peer, ended stat.Attempt) stat.Attempt {
	id := w.running.id
	ended.ID, ended.Host, ended.Node, ended.Container = id, w.Host, w.Node, w.Container
	ended.Started, ended.Finished = w.running.started, j.app.now
	if ended.Outcome == stat.AttemptKilled {
		ended.Cause = cmp.Or(w.running.killReason, ended.Cause)
	}
	if ended.Command == "" && ended.Outcome != stat.AttemptSucceeded {
		ended.Command = j.Settings.Phases[id.Task.Kind].Program
	}
	if ended.Input == "" && id.Task.Kind == ids.Map {
		ended.Input = j.Splits[id.Task.Index].String()
	}
	w.running = nil
	return ended
}

func (j *job) startAttempt(w *peer, id ids.Attempt) {
	w.running, w.spurnedBy = &attempt{id: id, started: j.app.now}, nil
	if _, knows := w.told[j]; !knows {
		w.told[j], j.nodes[w.Node] = 0, true
		w.hold(j)
		j.app.emit(Send{w.ID, control.Order{Job: j.id, Spec: j.Spec, Key: j.Key}})
	}
	start := control.Start{Attempt: id, Relay: j.audience.relay}
	if id.Task.Kind == ids.Reduce {
		start.Maps = len(j.Splits)
		j.catchUp(w)
	} else {
		start.Split = j.Splits[id.Task.Index]
	}
	j.brief(&start)
	j.app.emit(Send{w.ID, control.Order{Job: j.id, Start: &start}})
}

func (a *App) kill(w *peer, reason string) {
	if w.running != nil && w.running.killReason == "" {
		w.running.killReason = reason
		a.emit(Send{w.ID, control.Order{Job: w.running.id.Job, Kill: new(w.running.id)}})
	}
}

// lose handles a worker that went without being released. ended explains it.
func (a *App) lose(w *peer, ended stat.Attempt) {
	j := w.job
	if w.running != nil {
		ended.Stderr, ended.PeakRSS = w.running.last.Stderr, max(ended.PeakRSS, w.running.last.PeakRSS)
		ended.StderrBytes = w.running.last.StderrBytes
		if known := j.ledger.inquiries[w.running.id.Task]; known != nil && ended.Outcome == stat.AttemptFailed {
			ended.BadRecord = known.record
		}
		j.ledger.add(j.conclude(w, ended))
	}
	switch a.remove(w); {
	case j == nil:
	case w.up:
		j.step(sched.WorkerLost{ID: w.ID, Charged: ended.Outcome == stat.AttemptFailed})
	default:
		j.demand.lastLaunchFailure = strings.TrimSpace(fmt.Sprintf("%s on %s: %s %s", w.ID, w.Node, ended.Ended, ended.Cause))
		if ended.Outcome == stat.AttemptFailed {
			j.ledger.notice("a container did not start: " + j.demand.lastLaunchFailure)
			j.step(sched.LaunchFailed{Node: w.Node})
		}
		j.reportCapacity()
	}
}

// loseAll may itself end a job, and so remove workers that it has yet to come to.
func (a *App) loseAll(why func(*peer) (stat.Attempt, bool)) {
	for _, w := range slices.Clone(a.all) {
		if ended, lost := why(w); lost && !w.inMaster && a.workers[w.ID] == w {
			a.lose(w, ended)
		}
	}
}

func (a *App) hungUp(id string) {
	if w := a.workers[id]; w != nil && !w.inMaster {
		w.deadline = a.now.Add(min(exitStatusWait, a.config.Patience))
		a.beat.hurry(a.now)
	}
}

func (a *App) dropSilentWorkers() {
	a.loseAll(func(w *peer) (stat.Attempt, bool) {
		switch {
		case a.now.Before(w.deadline):
			return stat.Attempt{}, false
		case w.up:
			return stat.Attempt{Outcome: stat.AttemptLost, Cause: "the master lost contact with the worker"}, true
		}
		return stat.Attempt{Outcome: stat.AttemptFailed, Cause: "its worker never reached the master at " + a.config.Address +
			": if a firewall lies between the nodes, set " + portsSetting + " to ports that it lets through"}, true
	})
}
