package sched

import (
	"slices"
	"time"

	"bobbin/job/ids"
)

// linger is how long an idle container is kept for work that cannot start yet.
// It is about what a new container costs.
const linger = 5 * time.Second

type worker struct {
	id, host  string
	node      *node
	runs      [2]bool // by Kind
	permanent bool
	retiring  bool

	attempt   *attempt
	idleSince time.Time
	newlyIdle bool // became idle in this Step
}

func (s *State) workerUp(e WorkerUp) {
	if s.workers[e.ID] != nil {
		return
	}
	w := &worker{
		id: e.ID, host: hostKey(e.Host), node: s.node(e.Node),
		runs: [2]bool{e.Maps, e.Reduces}, permanent: e.InMaster || s.config.Fixed,
	}
	s.workers[w.id], s.hadWorker = w, true
	w.node.workers = append(w.node.workers, w)
	if !e.InMaster {
		s.launchFailures = 0
		s.capacity.Starting[e.AskedFor] = max(0, s.capacity.Starting[e.AskedFor]-1)
	}
	s.becomeIdle(w)
}

func (s *State) workerLost(e WorkerLost) {
	w := s.workers[e.ID]
	if w == nil {
		return
	}
	s.forget(w)
	switch {
	case w.attempt == nil:
	case e.Charged:
		s.end(w.attempt, Failed)
	default:
		s.end(w.attempt, Killed)
	}
}

func (s *State) retire(id string) {
	if w := s.workers[id]; w != nil {
		if w.retiring = true; w.attempt == nil {
			s.release(w)
		}
	}
}

func (s *State) becomeIdle(w *worker) {
	w.idleSince, w.newlyIdle = s.now, true
	s.idle = append(s.idle, w)
}

func (s *State) forget(w *worker) {
	delete(s.workers, w.id)
	w.node.workers = without(w.node.workers, w)
	s.idle = without(s.idle, w)
}

// releaseNewlyIdle judges only the worker that this Step has freed, if it is
// still idle. The others wait for a Tick.
func (s *State) releaseNewlyIdle() {
	if len(s.idle) == 0 {
		return
	}
	if w := s.idle[len(s.idle)-1]; w.newlyIdle {
		w.newlyIdle = false
		s.releaseUnlessUseful(w)
	}
}

func (s *State) releaseIdle() {
	for _, w := range slices.Clone(s.idle) {
		s.releaseUnlessUseful(w)
	}
}

func (s *State) releaseUnlessUseful(w *worker) {
	if !w.permanent && !s.usefulSoon(w) {
		s.release(w)
	}
}

func (s *State) release(w *worker) {
	s.forget(w)
	s.queueFull = false
	s.emit(Release{w.id})
}

func (s *State) usefulSoon(w *worker) bool {
	if w.node.avoided || s.now.Sub(w.idleSince) >= linger {
		return false
	}
	if !w.runs[ids.Map] && s.mapsPressing() > 0 {
		return false // its room is better spent on a map
	}
	tasks := 0
	if w.runs[ids.Map] && s.mapsNeeded() {
		tasks += s.maps.waiting + s.maps.backups
	}
	if w.runs[ids.Reduce] {
		tasks += s.reduces.waiting + s.reduces.backups
	}
	return tasks >= len(s.idle)
}
