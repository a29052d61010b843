package sched

import "fmt"

// mapsNeeded reports whether running a map would serve anyone. Once every
// reducer has its input, lost maps wait in case a reducer has to start over.
func (s *State) mapsNeeded() bool {
	return s.config.Reduces == 0 || s.reduces.waiting > 0 || s.shuffling > 0
}

func (s *State) stopNeedlessMaps() {
	if !s.mapsNeeded() {
		for _, a := range s.maps.running {
			s.kill(a, "no reducer needs its output any more")
		}
	}
}

// withdraw takes back a finished map whose output is gone.
func (s *State) withdraw(a *attempt, reason string) {
	a.task.output, a.task.done = nil, false
	s.maps.done--
	s.emit(MapLost{a.id, reason})
	s.retry(a)
}

// fetchFailed follows JobImpl: enough reports fail the map attempt after the fact.
func (s *State) fetchFailed(e FetchFailed) {
	reducer, t := s.attempt(e.Reduce), s.task(e.Map.Task)
	if reducer == nil || reducer.killed || !reducer.shuffling || t == nil || t.output == nil || t.output.id != e.Map {
		return
	}
	a := t.output
	a.fetchFailures++
	if a.fetchFailures < s.config.FetchFailures || float64(a.fetchFailures) < s.config.FetchFailureShare*float64(s.shuffling) {
		return
	}
	if t.accuser == reducer {
		// One reducer that can reach nothing must not use up every map's attempts.
		a.fetchFailures, reducer.guilty = 0, true
		s.kill(reducer, fmt.Sprintf("it could not fetch the output of %v from two attempts in a row", t.id))
		return
	}
	t.accuser = reducer
	s.charge(a)
	s.withdraw(a, fmt.Sprintf("its output could not be fetched from node %s: %s", a.node.id, e.Cause))
}
