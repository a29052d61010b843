package master

import (
	"fmt"
	"time"

	"bobbin/internal/app/sched"
	"bobbin/internal/outcome/history"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// attemptsPerMaster keeps attempt IDs apart, as MRAppMaster does: the shuffle service caches by ID.
const attemptsPerMaster = 1000

const (
	pollEvery = time.Second
	// lastWords is how long the attempts of a job that someone has killed get to report the end of their stderr.
	lastWords = time.Second
)

// A job goes through its phases in order, though it may skip some.
type phase int

const (
	claiming   phase = iota
	running          // its tasks
	preparing        // its commit
	confirming       // by a fresh heartbeat, that this master has not been replaced
	deciding
	draining // its journal, and the attempts in this process
	settling
	notifying
	over
)

// job is one job's part of the App.
type job struct {
	Job
	app    *App
	id     ids.Job
	record onRecord
	phase  phase
	ledger *ledger

	schedule *sched.State // nil until it runs
	outputs  mapOutputs
	demand   demand
	copies   map[string]int64 // the size of each thing that it ships, by CopyName
	nodes    map[string]bool  // on which it has run

	failure   *failure
	stopBy    time.Time
	verdict   history.Verdict // proposed until it is draining, and then the one that stands
	confirmBy int             // the number of the heartbeat

	main, journal, progress, poll, show lane
	audience                            audience
	pace                                history.Pace
	polledAt                            time.Time
}

// failure is why a job will not commit.
type failure struct {
	state       stat.State
	diagnostics string
}

func (a *App) addJob(given Job) {
	j := &job{Job: given, app: a, id: given.Status.JobID, record: onRecord{given.Output, given.Secrets}, polledAt: a.now}
	j.copies, j.nodes = map[string]int64{}, map[string]bool{}
	for _, resource := range given.Shipped {
		j.copies[resource.CopyName()] = resource.Size
	}
	j.ledger, j.pace.Gap = newLedger(given, a.now), time.Second
	if a.config.Local {
		j.pace.Gap = 0
	}
	a.jobs, a.beat.saved = append(a.jobs, j), firstBeats
	a.begin(&j.main, Claim{j.record, a.config.Master})
}

func (j *job) done(e Done) {
	a := j.app
	switch chore := e.Chore.(type) {
	case Publish:
		if j.progress = (lane{}); e.Err != nil {
			j.pace = history.Pace{Gap: j.pace.Gap}
		}
	case Show:
		j.shown(chore, e.Err)
	case Poll:
		j.marked(chore.Marks)
		if j.poll, j.polledAt = (lane{}), a.now; e.Verdict != nil && j.phase == running {
			j.stopBy = a.now.Add(lastWords)
			j.stopTasks()
			j.obey(*e.Verdict)
		}
	case Journal:
		// While the job runs no batch is given up, since a later master needs every one before the last.
		if j.phase == running && e.Err != nil {
			j.journal.retryAt = a.now.Add(time.Second)
		} else if !a.again(&j.journal, e.Err, 0) && e.Err != nil {
			j.ledger.unwritten = nil
		}
	default:
		var patience time.Duration
		// An output that could not even be claimed, as for lack of keys, is left to the client at once.
		unclaimed := j.phase == settling && j.schedule == nil && j.verdict.Commit == nil
		if j.phase >= deciding && !a.config.Local && !unclaimed {
			patience = storePatience
		}
		if !a.again(&j.main, e.Err, patience) {
			j.proceed(e)
		}
	}
}

func (j *job) start(earlier Earlier) {
	a := j.app
	config := sched.Config{
		Settings: j.Settings.Schedule, Job: j.id, Maps: make([]sched.Split, len(j.Splits)),
		Fixed: a.config.Local, FirstAttempt: (a.config.Master - 1) * attemptsPerMaster,
	}
	for i, split := range j.Splits {
		config.Maps[i] = sched.Split{Hosts: split.Hosts, Bytes: split.Length()}
	}
	if a.config.Master > 1 {
		config.Recovered = j.recover(earlier)
		j.ledger.notice(fmt.Sprintf("the master was lost; master %d keeps the %d task(s) that had finished", a.config.Master, len(config.Recovered)))
	}
	j.phase, j.schedule, j.demand.busyAt = running, sched.New(config), a.now
	j.audience.since = a.now
	j.audience.relay = j.relay()
	a.lendInside(j)
	j.step(sched.Tick{})
}

// step tells the scheduler of one event and does what it says.
func (j *job) step(event sched.Event) {
	if j.phase == running {
		j.carryOut(j.schedule.Step(j.app.now, event))
	}
}

func (j *job) carryOut(actions []sched.Action) {
	a := j.app
	for _, action := range actions {
		switch action := action.(type) {
		case sched.Start:
			j.startAttempt(a.workers[action.Worker], action.Attempt)
		case sched.Kill:
			a.kill(a.workers[action.Worker], action.Reason)
		case sched.Release:
			a.takeBack(a.workers[action.Worker])
		case sched.Want:
			pressing := action.Maps > j.demand.want.Maps || action.Reduces > j.demand.want.Reduces || action.Maps+action.Reduces == 0
			if j.demand.want = action; pressing {
				j.hurry()
			}
		case sched.AvoidNode:
			j.avoid(action)
		case sched.MapLost:
			j.mapLost(action)
		case sched.TaskAbandoned:
			j.abandon(action.Last)
		case sched.Finish:
			j.finish(action)
		}
	}
	if j.ledger.overLimit != nil {
		j.stop(stat.Failed, j.ledger.overLimit.Error())
	}
}

func (j *job) onTick() {
	a := j.app
	if j.step(sched.Tick{}); j.phase == running {
		if held := j.demand.heldUntil; !held.IsZero() && !a.now.Before(held) {
			j.endHeadStart()
		}
		j.announceMapOutputs()
		status := &j.ledger.status
		status.MapProgress, status.ReduceProgress = j.schedule.Progress()
		status.Waiting = j.waitingFor()
		j.lookForOutliers()
		if j.progress.chore == nil && a.now.Sub(status.Started) >= tick && j.pace.Due(a.now, *status) {
			a.begin(&j.progress, Publish{j.record, *status})
		}
		if j.poll.chore == nil && (a.config.Local || a.now.Sub(j.polledAt) >= pollEvery) {
			a.begin(&j.poll, Poll{onRecord: j.record})
		}
	}
	if !j.stopBy.IsZero() && j.phase == draining {
		a.dismissWorkers(j)
	}
	j.serveAudience()
	a.retryIfDue(&j.main)
	a.retryIfDue(&j.journal)
}

// advance does what has become possible.
func (j *job) advance() {
	a := j.app
	if j.phase == running && j.schedule.Counts(ids.Map).Waiting == 0 {
		j.announceMapOutputs() // the reducers wait for these alone
	}
	crowded := j.isWatched() && len(j.ledger.unwritten) > mostUnjournalled && a.now.Sub(j.ledger.batchedAt) >= showEvery
	if j.journal.chore == nil && j.ledger.journalIsDue(a.now, j.phase > running || crowded) {
		number, attempts := j.ledger.takeBatch(a.now)
		a.begin(&j.journal, Journal{j.record, a.config.Master, number, attempts})
	}
	switch {
	case j.phase == confirming && a.beat.answered >= j.confirmBy:
		j.phase = deciding
		a.begin(&j.main, Decide{j.record, j.verdict})
	case j.phase == draining && len(j.busy()) == 0 && j.showLast() && j.journal.chore == nil:
		j.phase = settling
		a.forget(j)
		a.begin(&j.main, Settle{j.record, j.verdict})
	}
}
