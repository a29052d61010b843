package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// The steps of one run that may be at work at once. Each local job uses every core.
	maxStepsOnYARN = 16
	maxLocalSteps  = 4
	// maxIdleRuns bounds the runs that hold their outputs only to wait.
	maxIdleRuns = 100
)

// A phase is how far a step has come.
type phase int

const (
	pending  phase = iota
	awaiting       // its inputs
	ready          // for a job, once there is room
	working
	made // its result waits for its turn to be published
	delivering
	ended
)

// schedule belongs to one goroutine, which opens and closes the runs and starts their steps. A step's
// goroutine touches no other step but those that it needs, whose results are whole.
type schedule struct {
	unopened, opened, aside []*run
	active                  int  // goroutines that are yet to report
	warm                    bool // the cluster may be keeping containers

	reports        chan func()
	poked, overdue chan struct{}
}

func newSchedule() schedule {
	return schedule{reports: make(chan func()), poked: make(chan struct{}, 1), overdue: make(chan struct{}, 1)}
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (s *schedule) poke()   { signal(s.poked) }
func (s *schedule) giveUp() { signal(s.overdue) }

func (b *batch) loop() {
	b.unopened = b.runs
	for {
		for b.advance() {
		}
		if r := b.nextRun(); r != nil {
			b.begin(r)
			select {
			case take := <-b.reports:
				take()
			default:
			}
			continue
		}
		if b.active == 0 {
			return
		}
		if b.warm && b.runsAtWork() == 0 {
			b.warm = false
			b.Cluster.Rest()
		}
		select {
		case take := <-b.reports:
			take()
		case <-b.poked:
		}
	}
}

func (b *batch) runsAtWork() (n int) {
	for _, r := range b.opened {
		n += min(r.jobs, 1)
	}
	return n
}

func (b *batch) hasRoom() bool { return b.runsAtWork() < max(b.Parallel, 1) }

// nextRun returns one that is to be opened now, or nil. Those that found an output busy come when all else stands still.
func (b *batch) nextRun() (r *run) {
	switch {
	case len(b.unopened) > 0 && b.hasRoom() && (b.active == 0 || len(b.opened) < b.Parallel+maxIdleRuns):
		r, b.unopened = b.unopened[0], b.unopened[1:]
	case len(b.aside) > 0 && len(b.unopened) == 0 && b.runsAtWork() == 0:
		r, b.aside = b.aside[0], b.aside[1:]
	}
	return r
}

func (b *batch) begin(r *run) {
	switch err := r.open(); {
	case err == nil:
		b.opened = append(b.opened, r)
	case errors.As(err, new(*BusyError)) && len(b.runs) > 1 && !b.DryRun && !r.putAside:
		r.stop()
		r.putAside, b.aside = true, append(b.aside, r)
	default:
		r.close(err)
	}
}

// advance takes each step as far as it can go now, earlier runs first, and reports whether any has moved.
func (b *batch) advance() (moved bool) {
	for _, r := range slices.Clone(b.opened) {
		for _, s := range r.steps {
			for before := ended; s.phase != before; moved = moved || s.phase != before {
				before = s.phase
				r.move(s)
			}
		}
		if allEnded(r.steps) {
			b.opened = slices.DeleteFunc(b.opened, func(other *run) bool { return other == r })
			r.close(nil)
		}
	}
	return moved
}

func allEnded(steps []*step) bool {
	return !slices.ContainsFunc(steps, func(s *step) bool { return s.phase != ended })
}

// hasTurn reports whether all earlier runs are done with the step's output.
func (s *step) hasTurn() bool {
	s.turnCame = s.turnCame || len(s.turn) == 0 || allEnded(s.turn) && s.turn[0].hasTurn()
	return s.turnCame
}

func (s *step) isUsable() bool {
	return s.phase == ended && s.hasTurn() || s.phase == delivering && s.output == ""
}

func (r *run) move(s *step) {
	switch {
	case s.phase == awaiting, s.phase == working, s.phase == delivering, s.phase == ended:
	case s.phase == made && s.hasTurn():
		r.launch(s, delivering, func() (phase, error) { return ended, r.deliver(s) })
	case r.ctx.Err() != nil:
		s.end(NotRun, context.Cause(r.ctx))
	case s.phase == pending:
		r.admit(s)
	case s.phase == ready && r.jobs < s.mostAtOnce() && (r.jobs > 0 || r.hasRoom()):
		r.warm = true
		r.launch(s, working, func() (phase, error) { return made, r.make(s) })
	}
}

func (s *step) mostAtOnce() int {
	if s.template.OnYARN {
		return maxStepsOnYARN
	}
	return maxLocalSteps
}

// admit decides about a step once those that it needs have ended.
func (r *run) admit(s *step) {
	needs := s.after
	if s.needed {
		needs = slices.Concat(s.after, s.reads)
	}
	failed := slices.IndexFunc(needs, func(other *step) bool { return other.phase == ended && !other.report.Outcome.isGood() })
	switch {
	case s.err != nil:
		s.end(Failed, s.err)
	case failed >= 0:
		s.end(NotRun, fmt.Errorf("%w %s, which has not succeeded", errBlocked, needs[failed].seenFrom(r)))
		s.explain(s.err.Error())
	case slices.ContainsFunc(needs, func(other *step) bool { return !other.isUsable() }):
	case !s.needed:
		s.skip(s.why)
		s.end(Skipped, nil)
	case r.DryRun:
		s.end(r.foresee(s), nil)
	default:
		r.awaitInputs(s)
	}
}

func (r *run) awaitInputs(s *step) {
	missing, err := r.missingInputs(s)
	if err != nil {
		s.end(Failed, err)
	} else if s.phase = ready; missing != nil {
		s.phase = awaiting
		r.beside(s, func() (phase, error) { return ready, r.wait(s, missing) }, func() {})
	}
}

func (r *run) launch(s *step, meanwhile phase, work func() (phase, error)) {
	s.phase = meanwhile
	r.jobs++
	r.beside(s, work, func() { r.jobs-- })
}

// beside does a part of a step's work in a goroutine, which returns the phase that follows.
func (r *run) beside(s *step, work func() (phase, error), after func()) {
	r.active++
	go func() {
		started := time.Now()
		next, err := work()
		r.reports <- func() {
			r.active--
			after()
			s.report.Seconds += time.Since(started).Seconds()
			switch s.phase = next; {
			case err != nil && r.ctx.Err() != nil:
				s.end(Failed, context.Cause(r.ctx))
			case err != nil:
				s.end(Failed, err)
			case next == ended:
				s.end(s.outcome, nil)
			}
		}
	}()
}
