package sched

import (
	"time"

	"bobbin/job/ids"
)

// Counts is one phase's part of the Job Counters group, and where its tasks stand.
type Counts struct {
	Launched, Failed, Killed int           // attempts
	DataLocal                int           // map attempts started on a host that holds their input
	Speculated               int           // attempts started beside a slow one
	Time                     time.Duration // spent by attempts that have ended

	Waiting, Running, Done int // tasks without an attempt; attempts; tasks finished or abandoned
}

// Counts returns the figures of one phase.
func (s *State) Counts(k ids.Kind) Counts {
	p := &s.phases[k]
	c := p.counts
	c.Waiting, c.Running, c.Done = p.waiting, len(p.running), p.done
	if k == ids.Map && !s.mapsNeeded() {
		c.Waiting, c.Done = 0, len(p.tasks)
	}
	return c
}

// Progress returns how far each phase has come, from 0 to 1. A phase without
// tasks may stay at 0, as in Hadoop's "map 100% reduce 0%".
// It costs a pass over the running attempts.
func (s *State) Progress() (maps, reduces float64) {
	if !s.mapsNeeded() {
		return 1, s.reduces.progress()
	}
	return s.maps.progress(), s.reduces.progress()
}

func (p *phase) progress() float64 {
	if len(p.tasks) == 0 {
		return 0
	}
	sum := float64(p.done)
	for _, a := range p.running {
		if a == a.task.furthest() {
			sum += a.fraction
		}
	}
	return sum / float64(len(p.tasks))
}

// Retries returns how many attempts of a task may follow if the next to end fails.
func (s *State) Retries(id ids.Task) int {
	t := s.task(id)
	return max(0, s.phaseOf(t).MaxAttempts-t.failures-1)
}
