package sched

import (
	"slices"
	"time"

	"bobbin/job/ids"
)

type attempt struct {
	id     ids.Attempt
	task   *task
	worker *worker // nil once it has ended
	node   *node
	slot   int // in phase.running

	started, advanced time.Time // advanced: when fraction last grew
	fraction          float64
	fetchFailures     int

	backup    bool
	shuffling bool // counted in State.shuffling
	killed    bool // told to stop; nothing that it reports counts any more
	byInput   bool // it failed, and its node is not to blame
	guilty    bool // killed for a fault of its own
}

// attempt finds an attempt that is on a worker.
func (s *State) attempt(id ids.Attempt) *attempt {
	if t := s.task(id.Task); t != nil {
		for _, a := range t.attempts {
			if a.id == id {
				return a
			}
		}
	}
	return nil
}

func (s *State) start(t *task, w *worker) {
	p := s.phaseOf(t)
	a := &attempt{
		id:   ids.Attempt{Job: s.config.Job, Task: t.id, Number: s.config.FirstAttempt + t.launched},
		task: t, worker: w, node: w.node, slot: len(p.running),
		started: s.now, advanced: s.now, backup: t.wants == aBackup,
	}
	s.dequeue(t)
	t.launched++
	t.attempts = append(t.attempts, a)
	p.running = append(p.running, a)
	w.attempt = a

	p.counts.Launched++
	if a.backup {
		p.counts.Speculated++
	}
	if p == s.reduces {
		a.shuffling = true
		s.shuffling++
	} else if s.isLocal(t, w) {
		p.counts.DataLocal++
	}
	s.emit(Start{w.id, a.id, a.backup})
}

func (s *State) kill(a *attempt, reason string) {
	if a.killed {
		return
	}
	a.killed = true
	s.emit(Kill{a.worker.id, a.id, reason})
}

// progressed reports whether the news can change a decision.
func (s *State) progressed(e Progressed) bool {
	a := s.attempt(e.Attempt)
	if a == nil || a.killed {
		return false
	}
	if fraction := min(e.Fraction, 1); fraction > a.fraction {
		a.fraction, a.advanced = fraction, s.now
	}
	if !e.Shuffled || !a.shuffling {
		return false
	}
	s.endShuffle(a)
	return true
}

func (s *State) endShuffle(a *attempt) {
	if a.shuffling {
		a.shuffling = false
		s.shuffling--
	}
}

func (s *State) attemptEnded(e AttemptEnded) {
	a := s.attempt(e.Attempt)
	if a == nil {
		return
	}
	if a.worker.retiring {
		s.release(a.worker)
	} else {
		s.becomeIdle(a.worker)
	}
	a.byInput = e.ByInput
	if e.Fatal != "" && !a.killed {
		s.detach(a)
		s.phaseOf(a.task).counts.Failed++
		s.finish(Finish{Attempt: &a.id, Reason: e.Fatal})
		return
	}
	s.end(a, e.Outcome)
}

func (s *State) end(a *attempt, outcome Outcome) {
	t, p := a.task, s.phaseOf(a.task)
	switch {
	case a.guilty:
		outcome = Failed
	case a.killed:
		outcome = Killed
	}
	s.detach(a)
	switch outcome {
	case Succeeded:
		s.succeed(a)
		return
	case Failed:
		s.charge(a)
	case Killed:
		p.counts.Killed++
		if !a.killed {
			t.losses++
		}
	}
	s.retry(a)
}

// detach takes an attempt off its worker, task and phase.
func (s *State) detach(a *attempt) {
	t, p := a.task, s.phaseOf(a.task)
	s.endShuffle(a)
	p.counts.Time += s.now.Sub(a.started)

	last := p.running[len(p.running)-1]
	p.running[a.slot], last.slot = last, a.slot
	p.running = p.running[:len(p.running)-1]

	t.attempts = without(t.attempts, a)
	a.worker.attempt, a.worker = nil, nil
}

// without removes one item and keeps the order. The first item goes in constant time.
func without[T comparable](items []T, item T) []T {
	switch i := slices.Index(items, item); {
	case i < 0:
		return items
	case len(items) == 1:
		return nil
	case i == 0:
		return items[1:]
	default:
		return slices.Delete(items, i, i+1)
	}
}
