package sched

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"bobbin/job/ids"
)

// scenario is a job, a cluster and how often things go wrong on it.
type scenario struct {
	config       Config
	nodes, slots int     // slots per node
	faults       float64 // the chance of each kind of mishap
	oneSize      bool    // any container can run either kind
	lyingQueue   bool    // the headroom is never 0
}

// simulation plays the master, the workers and YARN, in simulated time.
type simulation struct {
	scenario
	t     testing.TB
	rand  *rand.Rand
	state *State

	now    time.Time
	agenda agenda
	queued int

	cluster  []*simNode
	workers  map[string]*simWorker
	serial   int
	want     [2]int
	starting [2]int

	ledger
	steps, decisions int
	inStep           time.Duration
}

type simNode struct {
	name    string
	used    int
	avoided bool
	broken  bool // fails every attempt
	workers []*simWorker
}

type simWorker struct {
	WorkerUp
	node    *simNode
	attempt *simAttempt
	gone    bool
}

type appointment struct {
	at    time.Time
	order int
	do    func()
}

type agenda []appointment

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a agenda) Less(i, j int) bool {
	return a[i].at.Before(a[j].at) || a[i].at.Equal(a[j].at) && a[i].order < a[j].order
}
func (a *agenda) Push(x any) { *a = append(*a, x.(appointment)) }
func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

func simulate(t testing.TB, sc scenario, r *rand.Rand) *simulation {
	start := time.Unix(1e9, 0)
	s := &simulation{scenario: sc, t: t, rand: r, state: New(sc.config), now: start, workers: map[string]*simWorker{}, ledger: newLedger(sc.config)}
	for i := range sc.nodes {
		s.cluster = append(s.cluster, &simNode{name: fmt.Sprint("n", i), broken: i > 0 && s.mishap()})
	}
	s.after(0, s.heartbeat)
	if sc.config.Fixed {
		for range sc.slots {
			s.workerUp(s.newWorker(s.cluster[0], ids.Map, true))
		}
	} else if s.rand.IntN(2) == 0 {
		s.workerUp(s.newWorker(s.cluster[0], ids.Map, true))
	}
	for s.finish == nil {
		next := heap.Pop(&s.agenda).(appointment)
		s.now = next.at
		next.do()
		if s.now.Sub(start) > 12*time.Hour {
			t.Fatalf("the job does not end: maps %+v, reduces %+v", s.state.Counts(ids.Map), s.state.Counts(ids.Reduce))
		}
	}
	s.checkEnd()
	return s
}

func (s *simulation) mishap() bool { return s.rand.Float64() < s.faults }

// after schedules something for a random moment within d.
func (s *simulation) after(d time.Duration, do func()) {
	s.queued++
	heap.Push(&s.agenda, appointment{s.now.Add(d/2 + time.Duration(s.rand.Int64N(int64(d/2)+1))), s.queued, do})
}

func (s *simulation) tell(e Event) {
	began := time.Now()
	actions := s.state.Step(s.now, e)
	s.inStep += time.Since(began)
	s.steps++
	s.decisions += len(actions)
	for _, a := range actions {
		s.carryOut(a)
	}
}

func (s *simulation) heartbeat() {
	s.after(1400*time.Millisecond, s.heartbeat)
	s.tell(Tick{})
	if s.config.Fixed {
		return
	}
	if s.rand.Float64() < s.faults/20 {
		s.loseNode(s.rand.IntN(s.nodes))
	}
	asks, free := s.want, 0
	for _, i := range s.rand.Perm(s.nodes) {
		n := s.cluster[i]
		// Reducers are served first, which is the worst order for the maps.
		for _, k := range []ids.Kind{ids.Reduce, ids.Map} {
			for ; asks[k] > 0 && n.used < s.slots && !n.avoided; asks[k]-- {
				s.launch(n, k)
			}
		}
		if !n.avoided {
			free += max(0, s.slots-n.used)
		}
	}
	if s.lyingQueue {
		free++
	}
	s.tell(Capacity{Headroom: [2]int{free, free}, Starting: s.starting, Nodes: s.nodes})
}

func (s *simulation) newWorker(n *simNode, k ids.Kind, inMaster bool) *simWorker {
	s.serial++
	both := s.oneSize || inMaster
	w := &simWorker{node: n, WorkerUp: WorkerUp{
		ID: fmt.Sprint("w", s.serial), Node: n.name, Host: n.name,
		Maps: both || k == ids.Map, Reduces: both || k == ids.Reduce, AskedFor: k, InMaster: inMaster,
	}}
	n.used++
	n.workers = append(n.workers, w)
	return w
}

func (s *simulation) launch(n *simNode, k ids.Kind) {
	w := s.newWorker(n, k, false)
	s.starting[k]++
	s.after(3*time.Second, func() {
		s.starting[k]--
		switch {
		case w.gone:
		case s.mishap():
			s.remove(w)
			s.tell(LaunchFailed{n.name})
		default:
			s.workerUp(w)
		}
	})
}

func (s *simulation) workerUp(w *simWorker) {
	s.workers[w.ID] = w
	s.tell(w.WorkerUp)
}

func (s *simulation) remove(w *simWorker) {
	w.gone = true
	w.node.used--
	w.node.workers = without(w.node.workers, w)
	delete(s.workers, w.ID)
	if w.attempt != nil {
		s.close(w.attempt)
	}
}

// loseNode spares the master's node, and brings the other back empty.
func (s *simulation) loseNode(i int) {
	if i == 0 {
		return
	}
	n := s.cluster[i]
	for _, w := range slices.Clone(n.workers) {
		s.remove(w)
	}
	s.tell(NodeLost{n.name})
	for index, output := range s.ready {
		if output.worker.node == n && s.finish == nil {
			s.t.Fatalf("map %d is still offered from the lost node %s", index, n.name)
		}
	}
}
