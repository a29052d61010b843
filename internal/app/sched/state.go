package sched

import (
	"math"
	"time"

	"bobbin/job/ids"
)

// State is one job's schedule. It keeps slices wherever order could reach an
// Action, so that the same events always give the same actions.
type State struct {
	config        Config
	phases        [2]phase
	maps, reduces *phase
	finished      bool

	reducersMayStart bool      // slow start has been met once
	shuffling        int       // live reduce attempts that still need map output
	mapsDoneAt       time.Time // when the last map finished

	workers   map[string]*worker
	idle      []*worker // longest idle first
	hadWorker bool

	nodes          map[string]*node
	avoided        []*node
	launchFailures int       // since a container last came up
	activeAt       time.Time // when an attempt was last seen running

	hosts      map[string]*host
	hostCounts map[string]int // for Want; nil when due to be recounted
	capacity   Capacity
	queueFull  bool
	asked      [2]int

	starvedSince, preemptedAt time.Time

	now     time.Time // of the current Step
	actions []Action  // of the current Step
}

// New returns the state of a job that has no workers yet.
func New(c Config) *State {
	s := &State{config: c, workers: map[string]*worker{}, nodes: map[string]*node{}, hosts: map[string]*host{}}
	s.phases = [2]phase{newPhase(ids.Map, len(c.Maps), c.Map), newPhase(ids.Reduce, c.Reduces, c.Reduce)}
	s.maps, s.reduces = &s.phases[ids.Map], &s.phases[ids.Reduce]
	for _, earlier := range c.Recovered {
		if t := s.task(earlier.Attempt.Task); t != nil && !t.done {
			s.keep(&attempt{id: earlier.Attempt, task: t}, earlier.Node)
		}
	}
	s.queueFirstAttempts()
	return s
}

// Step takes one event and returns what to do about it.
func (s *State) Step(now time.Time, e Event) []Action {
	if s.finished {
		return nil
	}
	s.now, s.actions = now, nil
	switch e := e.(type) {
	case WorkerUp:
		s.workerUp(e)
	case WorkerLost:
		s.workerLost(e)
	case Retire:
		s.retire(e.ID)
	case LaunchFailed:
		s.launchFailed(e.Node)
	case NodeLost:
		s.nodeLost(e.Node)
	case Progressed:
		if !s.progressed(e) {
			return nil
		}
	case AttemptEnded:
		s.attemptEnded(e)
	case FetchFailed:
		s.fetchFailed(e)
	case Capacity:
		s.capacity, s.queueFull = e, e.Headroom[ids.Map] <= 0
		s.limitAvoidance()
	case Tick:
		s.tick()
	}
	s.settle()
	return s.actions
}

// tick does what depends on time, and what costs a pass over the running attempts.
func (s *State) tick() {
	s.hostCounts = nil
	s.reconsiderAvoidance()
	s.speculate(s.maps)
	s.speculate(s.reduces)
	s.dispatch()
	s.releaseIdle()
	if s.config.Fixed && s.hadWorker && len(s.workers) == 0 {
		s.finish(Finish{Reason: "every worker was lost, and this job cannot ask for more"})
	}
}

// settle draws the consequences of whatever an event has changed.
func (s *State) settle() {
	final := s.reduces
	if s.config.Reduces == 0 {
		final = s.maps
	}
	if final.done == len(final.tasks) {
		s.finish(Finish{Success: true})
	}
	if s.finished {
		return
	}
	if float64(s.maps.done) >= math.Ceil(min(s.config.SlowStart, 1)*float64(len(s.maps.tasks))) {
		s.reducersMayStart = true
	}
	s.stopNeedlessMaps()
	s.dispatch()
	s.releaseNewlyIdle()
	s.preempt()
	s.ask()
	s.giveUpOnLaunches()
}

func (s *State) emit(a Action) {
	if !s.finished {
		s.actions = append(s.actions, a)
	}
}

func (s *State) finish(f Finish) {
	if s.finished {
		return
	}
	for k := range s.phases {
		p := &s.phases[k]
		for _, a := range p.running {
			s.kill(a, "the job has ended")
			p.counts.Killed++
			p.counts.Time += s.now.Sub(a.started)
		}
		p.running = nil
	}
	s.emit(f)
	s.finished = true
}

func (s *State) running() int { return len(s.maps.running) + len(s.reduces.running) }
