// Package master runs an application: it owns the containers and their workers, lends them to its
// jobs, and takes each job from its claim to its end. A plain job is an application with one job.
//
// [App] decides everything and does nothing: it has no socket, file, timer or lock. A thin loop tells
// it what happened and carries out what it says. Local mode and YARN differ only in where workers come
// from, and package sim puts models in the loop's place.
package master

import (
	"fmt"
	"slices"
	"time"

	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// tick is how often time is passed to the schedulers and progress is looked at.
const tick = 250 * time.Millisecond

// Config describes an application to its master.
type Config struct {
	Master int // 1 for its first
	// Local means that no container can be had, so that the workers Inside are all that there are.
	Local    bool
	Inside   []Inside
	Queue    string
	Largest  yarn.Size     // container, when the master registered; zero if that is unknown
	Address  string        // where workers find the master
	Patience time.Duration // how long one may be silent before it counts as lost
	Manager
	// Inbox is set if further jobs may join.
	Inbox *Inbox
	// Localized are the shipped files that the master's container was started with.
	Localized []staging.Resource
	// Elsewhere is set if the application's job is run by another program, which sends Outside.
	Elsewhere bool
}

// Inside is a worker in the master's own process.
type Inside struct{ ID, Node, Host, Container string }

// App is the state of one master. It keeps slices wherever order could reach an action, so that the
// same events always give the same actions.
type App struct {
	config Config
	jobs   []*job // that have not ended, oldest first

	workers   map[string]*peer
	all       []*peer
	free      []*peer // up, and lent to no job
	shapes    []shape
	beat      heartbeat
	turnover  turnover
	awaySince map[string]time.Time // nodes whose NodeManagers have not answered since
	lostNodes map[string]bool      // for a job that has yet to recover its maps
	litter    map[string][]ids.Job // by node, the jobs that ended while no worker was there to clean up
	inbox     inbox
	outside   Outside

	end              End
	shown            ids.Job
	ended, succeeded int // jobs
	exited           bool
	nextTick         time.Time

	now     time.Time // of the current Step
	actions []Action  // of the current Step
}

// New returns a master that has no job yet. Its first event is JobAdded, unless that job runs Elsewhere.
func New(config Config) *App {
	a := &App{
		config: config, workers: map[string]*peer{}, awaySince: map[string]time.Time{}, lostNodes: map[string]bool{}, litter: map[string][]ids.Job{},
		beat: heartbeat{interval: config.HeartbeatInterval}, end: End{Result: yarn.FinalSucceeded},
	}
	for i, inside := range config.Inside {
		w := &peer{Inside: inside, slot: i, inMaster: true, up: true}
		a.add(w)
		for _, resource := range config.Localized {
			w.holds[resource.CopyName()] = true
		}
		a.free = append(a.free, w)
	}
	return a
}

// Step takes one event and returns what to do about it, in order.
func (a *App) Step(now time.Time, event Event) []Action {
	if a.exited {
		return nil
	}
	a.now, a.actions = now, nil
	if a.nextTick.IsZero() {
		a.nextTick, a.inbox.activeAt, a.beat.answeredAt, a.turnover.givenAt = now.Add(tick), now, now, now
	}
	switch e := event.(type) {
	case JobAdded:
		a.addJob(e.Job)
	case Allocated:
		a.allocated(e)
	case LaunchFailed:
		a.launchFailed(e)
	case Joined:
		a.joined(e.Worker)
	case Reported:
		a.reported(e)
	case HungUp:
		a.hungUp(e.Worker)
	case Done:
		a.done(e)
	case Interrupted:
		a.inbox.closed = true
		for _, j := range a.jobs {
			j.stop(stat.Killed, "the job was killed: "+e.Cause)
		}
	case Outside:
		if a.outside = e; e.End != nil {
			a.note(*e.End)
		}
	}
	if !now.Before(a.nextTick) {
		a.onTick()
	}
	a.settle()
	return a.actions
}

// Wake says when a Tick is due, unless another event comes first.
func (a *App) Wake() time.Time {
	wake := a.nextTick
	for _, due := range []time.Time{a.beat.wake(), a.inboxWake()} {
		if !due.IsZero() && due.Before(wake) {
			wake = due
		}
	}
	return wake
}

func (a *App) onTick() {
	a.nextTick = a.now.Add(tick)
	a.dropSilentWorkers()
	a.nextRoundIfDue()
	for _, j := range a.jobs {
		j.onTick()
	}
}

// settle draws the consequences of whatever an event has changed.
func (a *App) settle() {
	a.lendFreeWorkers()
	for _, j := range a.jobs {
		j.advance()
	}
	a.jobs = slices.DeleteFunc(a.jobs, func(j *job) bool { return j.phase == over })
	a.pollInbox()
	switch {
	case len(a.jobs) == 0 && !a.awaitsJobs() && (!a.config.Elsewhere || a.outside.End != nil):
		a.exit(Exit{End: a.result(), Shown: a.shown})
	case a.beat.isDue(a.now):
		a.emit(Ask{a.request()})
	}
}

func (a *App) emit(action Action) {
	if !a.exited {
		a.actions = append(a.actions, action)
	}
}

func (a *App) exit(exit Exit) {
	a.emit(exit)
	a.exited = true
}

// note makes the application's result that of the first job that does not succeed, or else of the last.
func (a *App) note(end stat.Status) {
	if a.ended++; end.State == stat.Succeeded {
		a.succeeded++
	}
	if a.end.Result == yarn.FinalSucceeded {
		a.shown = end.JobID
	}
	if a.end.Result != yarn.FinalSucceeded || end.State == stat.Succeeded {
		return
	}
	if a.end = (End{yarn.FinalFailed, end.Public()}); end.State == stat.Killed {
		a.end.Result = yarn.FinalKilled
	}
}

func (a *App) result() End {
	end := a.end
	if a.ended > 1 && a.succeeded < a.ended {
		end.Diagnostics = fmt.Sprintf("%d of its %d jobs did not succeed, the first of them %s. %s", a.ended-a.succeeded, a.ended, a.shown, end.Diagnostics)
	}
	return end
}

func (a *App) job(id ids.Job) *job {
	for _, j := range a.jobs {
		if j.id == id {
			return j
		}
	}
	return nil
}

func (a *App) done(e Done) {
	if _, ours := e.Chore.(ReadInbox); ours {
		a.inboxRead(e)
	} else if j := a.job(e.Job); j != nil {
		j.done(e)
	}
}
