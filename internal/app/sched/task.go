package sched

import (
	"fmt"
	"slices"
	"time"

	"bobbin/job/ids"
)

// maxLosses bounds the attempts that a task may lose through no fault of its
// own. Hadoop has no such bound, and a job there can be preempted for ever.
const maxLosses = 100

// phase is all the tasks of one kind.
type phase struct {
	Phase
	kind    ids.Kind
	tasks   []task
	first   queue   // tasks that have had no attempt
	again   []*task // tasks that want a further attempt, oldest first
	running []*attempt

	waiting, backups int // tasks that want an attempt: with none live; beside a slow one
	done, abandoned  int // abandoned tasks are done too
	counts           Counts
	pace             pace
}

func newPhase(k ids.Kind, tasks int, settings Phase) phase {
	p := phase{Phase: settings, kind: k, tasks: make([]task, tasks)}
	for i := range p.tasks {
		p.tasks[i].id = ids.Task{Kind: k, Index: i}
	}
	return p
}

// wish is what a task is queued for.
type wish uint8

const (
	nothing wish = iota
	anAttempt
	aBackup
)

type task struct {
	id       ids.Task
	wants    wish
	done     bool
	queuedAt time.Time  // for a further attempt; zero until it wants one
	attempts []*attempt // on a worker now, killed ones included

	launched, failures, losses int
	failedOn                   []*node

	output  *attempt // the finished map attempt that reducers fetch from
	accuser *attempt // the reducer whose report last had this map run again
}

func (s *State) task(id ids.Task) *task {
	if id.Kind > ids.Reduce || id.Index < 0 || id.Index >= len(s.phases[id.Kind].tasks) {
		return nil
	}
	return &s.phases[id.Kind].tasks[id.Index]
}

func (s *State) phaseOf(t *task) *phase { return &s.phases[t.id.Kind] }

func (s *State) writesFinalOutput(t *task) bool {
	return t.id.Kind == ids.Reduce || s.config.Reduces == 0
}

// furthest returns the live attempt that has come furthest, or nil.
func (t *task) furthest() *attempt {
	var best *attempt
	for _, a := range t.attempts {
		if !a.killed && (best == nil || a.fraction > best.fraction) {
			best = a
		}
	}
	return best
}

func (s *State) markDone(t *task) {
	p := s.phaseOf(t)
	s.dequeue(t)
	t.done = true
	p.done++
	if p == s.maps && p.done == len(p.tasks) {
		s.mapsDoneAt = s.now
	}
}

// keep makes an attempt the one that counts for its task.
func (s *State) keep(a *attempt, node string) {
	if s.markDone(a.task); !s.writesFinalOutput(a.task) {
		a.task.output, a.node = a, s.node(node)
		a.node.outputs = append(a.node.outputs, a)
	}
}

func (s *State) succeed(a *attempt) {
	t := a.task
	s.keep(a, a.node.id)
	s.phaseOf(t).pace.add(s.now.Sub(s.workingSince(a)), s.inputBytes(t))
	s.emit(Accept{a.id})
	for _, other := range t.attempts {
		s.kill(other, fmt.Sprintf("%v finished first", a.id.Short()))
	}
}

// charge counts a failure against an attempt's task and node.
func (s *State) charge(a *attempt) {
	t := a.task
	s.phaseOf(t).counts.Failed++
	t.failures++
	if a.byInput {
		return
	}
	if !slices.Contains(t.failedOn, a.node) {
		t.failedOn = append(t.failedOn, a.node)
	}
	s.blame(a.node)
}

// retry decides what becomes of a task after last came to nothing. A live
// attempt is always left to finish, since it may yet succeed.
func (s *State) retry(last *attempt) {
	t := last.task
	if t.done || t.wants == anAttempt || t.furthest() != nil {
		return
	}
	s.dequeue(t)
	switch p := s.phaseOf(t); {
	case t.failures >= max(p.MaxAttempts, 1):
		s.abandon(last)
	case t.losses >= maxLosses:
		s.finish(Finish{Attempt: &last.id, Reason: fmt.Sprintf(
			"task %v was preempted or lost with its node %d times; try a queue or a time with more room", t.id, t.losses)})
	default:
		s.enqueue(t, anAttempt)
	}
}

// abandon applies the failure percentage as JobImpl does.
func (s *State) abandon(last *attempt) {
	t, p := last.task, s.phaseOf(last.task)
	p.abandoned++
	if p.abandoned*100 <= p.MaxFailedPercent*len(p.tasks) {
		s.markDone(t)
		s.emit(TaskAbandoned{last.id})
		return
	}
	reason := fmt.Sprintf("task %v failed %d times", t.id, t.failures)
	if t.failures == 1 {
		reason = fmt.Sprintf("task %v failed", t.id)
	}
	if p.MaxFailedPercent > 0 {
		reason += fmt.Sprintf(", so %d of %d %vs have failed, more than the %d%% allowed",
			p.abandoned, len(p.tasks), p.kind, p.MaxFailedPercent)
	}
	s.finish(Finish{Attempt: &last.id, Reason: reason})
}
