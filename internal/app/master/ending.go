package master

import (
	"errors"
	"fmt"

	"bobbin/internal/app/sched"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// briefMoves is the size of a verdict that is as quick to read as an end. Where jobs follow one another, it stands for that.
const briefMoves = 100

// proceed takes a job on from a chore that has succeeded, or has failed for good.
func (j *job) proceed(e Done) {
	a := j.app
	switch j.phase {
	case claiming:
		if e.Err != nil {
			j.ledger.status.OutputTaken = errors.As(e.Err, new(*commit.ExistsError))
			j.stop(stat.Failed, e.Err.Error())
		}
		if e.Verdict != nil {
			if j.verdict, j.phase = *e.Verdict, draining; j.verdict.Commit != nil {
				j.verdict.Status.Notices = append(j.verdict.Status.Notices, fmt.Sprintf("the master was lost while it committed the job; master %d finished that", a.config.Master))
			}
		} else if j.failure != nil {
			j.propose(nil)
		} else {
			j.start(e.Earlier)
		}
	case preparing:
		if e.Err != nil {
			j.stop(stat.Failed, e.Err.Error())
		}
		j.propose(e.Manifest)
	case deciding:
		if e.Err != nil {
			a.exit(Exit{Err: fmt.Errorf("the result of %s is unknown, since its record cannot be written: %w", j.id, e.Err)})
		} else if j.phase = draining; e.Verdict.Commit != nil || j.verdict.Commit != nil {
			j.verdict = *e.Verdict
			j.record.Output.Brief = a.config.Inbox != nil && j.verdict.Commit != nil && len(j.verdict.Commit.Moves) <= briefMoves
		} else {
			j.obey(*e.Verdict)
		}
	case settling:
		end, err := commit.Noted(e.End, e.Err)
		if err != nil {
			a.exit(Exit{Err: fmt.Errorf("%s is unfinished: %w", j.id, err)})
			return
		}
		if a.note(end); j.Archive != nil {
			a.emit(Archive{j.Archive})
		}
		if j.phase, a.inbox.activeAt = over, a.now; j.Settings.Notify.Wanted() {
			j.phase = notifying
			a.begin(&j.main, Volunteer{j.record, end})
		}
	case notifying:
		if j.phase = over; e.End.State.Final() {
			a.emit(Notify{j.Settings.Notify, j.id, e.End.State})
		}
	}
}

// finish follows the last task.
func (j *job) finish(finish sched.Finish) {
	if finish.Success && j.ledger.overLimit == nil {
		j.stopTasks()
		j.phase = preparing
		j.app.begin(&j.main, Prepare{j.record, j.app.config.Master, j.Settings.Marker, j.ledger.files()})
		return
	}
	if finish.Attempt != nil {
		j.ledger.status.Culprit = *finish.Attempt
	} else if last := j.demand.lastLaunchFailure; last != "" {
		finish.Reason += ". The last container that did not start: " + last
	}
	if !finish.Success {
		j.stop(stat.Failed, finish.Reason)
	}
}

// stop gives up a job, unless its verdict has been proposed. A chore that is under way ends first.
func (j *job) stop(state stat.State, diagnostics string) {
	if j.failure != nil || j.phase > preparing {
		return
	}
	if j.failure = (&failure{state, diagnostics}); j.phase == running {
		j.stopTasks()
		j.propose(nil)
	}
}

func (j *job) stopTasks() {
	j.phase = preparing
	j.ledger.status.MapProgress, j.ledger.status.ReduceProgress = j.schedule.Progress()
	j.countAttempts()
	j.app.dismissWorkers(j)
	j.hurry()
}

// propose waits for a heartbeat, so that a master which YARN has replaced does not end a healthy job.
func (j *job) propose(manifest *history.Manifest) {
	a := j.app
	if j.failure != nil {
		j.verdict = history.Verdict{Status: j.ledger.close().Ended(j.failure.state, a.now, j.failure.diagnostics)}
	} else {
		j.ledger.noteRejected()
		if clashes := j.Output.Clashes(manifest); clashes != "" {
			j.ledger.caveat(clashes)
		}
		j.verdict = history.Verdict{Status: j.ledger.close().Ended(stat.Succeeded, a.now, ""), Commit: manifest}
	}
	j.phase, j.confirmBy = confirming, a.beat.askForFresh()
}

// obey takes a verdict that may be someone else's. A client's knows nothing of the job's counters, and has the rest
// only as it was last published.
func (j *job) obey(verdict history.Verdict) {
	if status := &verdict.Status; verdict.Commit == nil && status.Counters == nil {
		own := j.ledger.status
		status.Counters, status.Started, status.MapProgress, status.ReduceProgress = j.ledger.totals, own.Started, own.MapProgress, own.ReduceProgress
		status.Queue, status.Masters, status.Failures, status.FailureCount = own.Queue, own.Masters, own.Failures, own.FailureCount
	}
	j.verdict, j.phase = verdict, draining
}

// countAttempts fills in the Job Counters group.
func (j *job) countAttempts() {
	add := func(name string, n int64) {
		if n > 0 {
			j.ledger.totals.Add(counters.Job, name, n)
		}
	}
	for kind, names := range [][6]string{
		ids.Map:    {counters.LaunchedMaps, counters.FailedMaps, counters.KilledMaps, counters.MapMillis, counters.MapVcoreMillis, counters.MapMBMillis},
		ids.Reduce: {counters.LaunchedReduces, counters.FailedReduces, counters.KilledReduces, counters.ReduceMillis, counters.ReduceVcoreMillis, counters.ReduceMBMillis},
	} {
		counts, needs := j.schedule.Counts(ids.Kind(kind)), j.Settings.Phases[kind].Needs
		for _, w := range j.busy() {
			// The scheduler has counted those of a job that it has finished itself.
			if counts.Running > 0 && w.running.id.Task.Kind == ids.Kind(kind) {
				counts.Killed, counts.Time = counts.Killed+1, counts.Time+j.app.now.Sub(w.running.started)
			}
		}
		millis := counts.Time.Milliseconds()
		for i, n := range []int64{int64(counts.Launched), int64(counts.Failed), int64(counts.Killed), millis, millis * int64(needs.Cores), millis * int64(needs.MemoryMB)} {
			add(names[i], n)
		}
	}
	if maps := j.schedule.Counts(ids.Map); !j.app.config.Local {
		add(counters.DataLocalMaps, int64(maps.DataLocal))
		add(counters.OtherLocalMaps, int64(maps.Launched-maps.DataLocal))
	}
}
