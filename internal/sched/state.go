package sched

import "time"

// State is one job's schedule.
type State struct{ counts [2]Counts }

// Counts is one phase's part of the Job Counters group, and where its tasks stand.
type Counts struct {
	Launched, Failed, Killed int           // attempts
	DataLocal                int           // map attempts started on a host that holds their input
	Speculated               int           // attempts started beside a slow one
	Time                     time.Duration // spent by attempts that have ended

	Waiting, Running, Done int // tasks without an attempt; attempts; tasks finished or abandoned
}

// New returns the state of a job that has no workers yet.
func New(Config) *State { return &State{} }

// Step takes one event and returns what to do about it.
func (s *State) Step(now time.Time, e Event) []Action { return nil }

// Progress returns how far each phase has come, from 0 to 1.
func (s *State) Progress() (maps, reduces float64) { return 0, 0 }

// Counts returns the figures of one phase.
func (s *State) Counts(k Kind) Counts { return s.counts[k] }
