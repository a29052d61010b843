package sched

import (
	"slices"
	"time"

	"bobbin/job/ids"
)

type simAttempt struct {
	id       ids.Attempt
	worker   *simWorker
	over     bool
	killed   bool
	corrupt  bool // its output cannot be fetched
	shuffled bool
}

// ledger is the simulation's own record, against which each action is checked.
type ledger struct {
	started   map[ids.Attempt]bool
	running   [2]int
	settled   map[ids.Task]bool // accepted, recovered or abandoned
	abandoned [2]int
	succeeded *simAttempt // the attempt whose success is being reported
	ready     map[int]*simAttempt
	corrupt   []*simAttempt // among ready
	finish    *Finish
}

func newLedger(c Config) ledger {
	l := ledger{started: map[ids.Attempt]bool{}, settled: map[ids.Task]bool{}, ready: map[int]*simAttempt{}}
	for _, earlier := range c.Recovered {
		l.settled[earlier.Attempt.Task] = true
	}
	return l
}

func (s *simulation) carryOut(action Action) {
	must := func(ok bool, rule string) {
		if !ok {
			s.t.Fatalf("%s: %s", describe(action), rule)
		}
	}
	must(s.finish == nil, "nothing follows Finish")
	switch a := action.(type) {
	case Start:
		w, k := s.workers[a.Worker], a.Attempt.Task.Kind
		must(w != nil && w.attempt == nil, "the worker is up and idle")
		must([2]bool{w.Maps, w.Reduces}[k], "the worker can run that kind")
		must(!w.node.avoided, "the node is not avoided")
		must(!s.started[a.Attempt] && a.Attempt.Number >= s.config.FirstAttempt, "attempt IDs are new")
		must(!s.settled[a.Attempt.Task], "the task is not over")
		s.started[a.Attempt] = true
		s.running[k]++
		limit := [2]int{s.config.Map.RunningLimit, s.config.Reduce.RunningLimit}[k]
		must(limit == 0 || s.running[k] <= limit, "the running limit holds")
		w.attempt = &simAttempt{id: a.Attempt, worker: w}
		s.begin(w.attempt)
	case Kill:
		w := s.workers[a.Worker]
		if w == nil { // on a node that is being lost
			return
		}
		victim := w.attempt
		must(victim != nil && victim.id == a.Attempt && !victim.killed, "the attempt runs there and is killed once")
		victim.killed = true
		s.then(victim, time.Second, func() { s.end(victim, Killed) })
	case TaskAbandoned:
		task := a.Last.Task
		must(!s.settled[task], "the task is not over")
		must(task.Kind == ids.Reduce || s.ready[task.Index] == nil, "the map is not on offer")
		s.settled[task] = true
		s.abandoned[task.Kind]++
	case Accept:
		if a.Attempt.Task.Kind == ids.Reduce || s.config.Reduces == 0 {
			must(s.succeeded.id == a.Attempt && !s.settled[a.Attempt.Task], "one attempt of each task is accepted")
			s.settled[a.Attempt.Task] = true
			return
		}
		must(s.succeeded.id == a.Attempt && s.ready[a.Attempt.Task.Index] == nil, "a map has one output at a time")
		s.ready[a.Attempt.Task.Index] = s.succeeded
		if s.succeeded.corrupt {
			s.corrupt = append(s.corrupt, s.succeeded)
		}
	case MapLost:
		output := s.ready[a.Attempt.Task.Index]
		must(output != nil && output.id == a.Attempt, "the output was on offer")
		delete(s.ready, a.Attempt.Task.Index)
		s.corrupt = without(s.corrupt, output)
	case Release:
		w := s.workers[a.Worker]
		must(w != nil && w.attempt == nil && !w.InMaster, "the worker is an idle container")
		s.remove(w)
	case Want:
		must(!s.config.Fixed && a.Maps <= len(s.config.Maps) && a.Reduces <= s.config.Reduces, "the containers could be used")
		s.want = [2]int{a.Maps, a.Reduces}
	case AvoidNode:
		s.cluster[slices.IndexFunc(s.cluster, func(n *simNode) bool { return n.name == a.Node })].avoided = a.Avoid
		must(slices.ContainsFunc(s.cluster, func(n *simNode) bool { return !n.avoided }), "some node is left")
	case Finish:
		s.finish = &a
	}
}

// then schedules an attempt's next move, which it makes only if it is still there.
func (s *simulation) then(a *simAttempt, d time.Duration, do func()) {
	s.after(d, func() {
		if !a.over {
			do()
		}
	})
}

func (s *simulation) begin(a *simAttempt) {
	switch {
	case a.worker.node.broken:
		s.then(a, time.Second, func() { s.end(a, Failed) })
	case a.id.Task.Kind == ids.Reduce:
		s.then(a, time.Second, func() { s.shuffle(a) })
	default:
		s.work(a)
	}
}

func (s *simulation) shuffle(a *simAttempt) {
	if len(s.corrupt) == 0 && len(s.ready)+s.abandoned[ids.Map] == len(s.config.Maps) {
		a.shuffled = true
		s.tell(Progressed{a.id, 0.33, true})
		s.work(a)
		return
	}
	s.then(a, 8*time.Second, func() { s.shuffle(a) })
	for _, output := range slices.Clone(s.corrupt) {
		s.tell(FetchFailed{a.id, output.id, "corrupt"})
	}
}

func (s *simulation) work(a *simAttempt) {
	half := 10 * time.Second
	if s.mishap() {
		half *= 10
	}
	s.then(a, half, func() {
		s.tell(Progressed{a.id, 0.5, a.shuffled})
		s.then(a, half, func() { s.conclude(a) })
	})
}

// conclude ends an attempt in any of the ways that it can end.
func (s *simulation) conclude(a *simAttempt) {
	switch {
	case s.mishap() && !a.worker.InMaster:
		s.remove(a.worker)
		s.tell(WorkerLost{a.worker.ID, s.rand.IntN(2) == 0})
		s.tell(AttemptEnded{Attempt: a.id, Outcome: Succeeded}) // a report that was still in the network
	case s.mishap():
		s.end(a, Failed)
	default:
		a.corrupt = s.mishap()
		s.succeeded = a
		s.end(a, Succeeded)
	}
}

func (s *simulation) end(a *simAttempt, outcome Outcome) {
	s.close(a)
	s.tell(AttemptEnded{Attempt: a.id, Outcome: outcome})
}

func (s *simulation) close(a *simAttempt) {
	a.over, a.worker.attempt = true, nil
	s.running[a.id.Task.Kind]--
}

func (s *simulation) checkEnd() {
	for _, w := range s.workers {
		if w.attempt != nil && !w.attempt.killed {
			s.t.Fatalf("%v outlives the job", w.attempt.id)
		}
	}
	if !s.finish.Success {
		if s.faults == 0 {
			s.t.Fatalf("failed without a fault: %s", s.finish.Reason)
		}
		return
	}
	final, tasks := ids.Reduce, [2]int{len(s.config.Maps), s.config.Reduces}
	if s.config.Reduces == 0 {
		final = ids.Map
	}
	for i := range tasks[final] {
		if !s.settled[ids.Task{Kind: final, Index: i}] {
			s.t.Fatalf("succeeded without %v", ids.Task{Kind: final, Index: i})
		}
	}
	for k, p := range []Phase{s.config.Map, s.config.Reduce} {
		if s.abandoned[k]*100 > p.MaxFailedPercent*tasks[k] {
			s.t.Fatalf("succeeded without %d of %d %vs", s.abandoned[k], tasks[k], ids.Kind(k))
		}
	}
}
