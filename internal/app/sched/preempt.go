package sched

import (
	"cmp"
	"slices"
	"time"

	"bobbin/job/ids"
)

const (
	// starvingBacklog is how many maps may wait for each one that runs before reducers make way.
	starvingBacklog = 10
	// preemptPause lets the room made by one round of kills show up before the next.
	preemptPause = 3 * time.Second
)

// preempt kills reducers that hold the containers needed by the maps that they wait for.
func (s *State) preempt() {
	n := s.reducersInTheWay()
	if n == 0 {
		s.starvedSince = time.Time{}
		return
	}
	if s.starvedSince.IsZero() {
		s.starvedSince = s.now
	}
	waited := s.now.Sub(s.starvedSince)
	full := (s.config.Fixed || s.queueFull) && waited >= s.config.PreemptDelay
	overdue := s.config.ForcedPreemptDelay > 0 && waited >= s.config.ForcedPreemptDelay
	if !full && !overdue || s.now.Sub(s.preemptedAt) < preemptPause {
		return
	}
	s.preemptedAt = s.now
	victims := s.victims()
	for _, a := range victims[:min(n, len(victims))] {
		s.kill(a, "its container is needed for a map")
	}
}

func (s *State) reducersInTheWay() int {
	pressing := s.mapsPressing()
	if s.shuffling == 0 || s.capacity.Starting[ids.Map] > 0 || pressing <= starvingBacklog*len(s.maps.running) {
		return 0
	}
	if slices.ContainsFunc(s.idle, func(w *worker) bool { return w.runs[ids.Map] && !w.node.avoided }) {
		return 0 // the maps only hold out for a better node
	}
	excess := len(s.reduces.running) - int(s.config.ReduceShare*float64(len(s.workers)))
	if len(s.maps.running) == 0 {
		excess = max(excess, 1)
	}
	return max(0, min(pressing, excess))
}

// victims lists the reducers whose end would make room, those with least to
// lose first. It is empty while an earlier victim is still on its way out.
func (s *State) victims() []*attempt {
	var victims []*attempt
	for _, a := range s.reduces.running {
		w := a.worker
		if !a.shuffling || w.permanent && (w.retiring || !w.runs[ids.Map] || w.node.avoided) {
			continue
		}
		if a.killed {
			return nil
		}
		victims = append(victims, a)
	}
	slices.SortFunc(victims, func(a, b *attempt) int {
		return cmp.Or(cmp.Compare(a.fraction, b.fraction), b.started.Compare(a.started), b.id.Task.Index-a.id.Task.Index)
	})
	return victims
}
