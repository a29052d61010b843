package sched

import "bobbin/job/ids"

// dispatch gives idle workers something to do.
func (s *State) dispatch() {
	for i := 0; i < len(s.idle) && !s.finished; {
		if s.room(s.maps) == 0 && s.room(s.reduces) == 0 {
			return
		}
		w := s.idle[i]
		t := s.choose(w)
		if t == nil {
			i++
			continue
		}
		s.idle = without(s.idle, w)
		s.start(t, w)
		if t.id.Kind == ids.Map && s.mapsPressing() == 0 {
			i = 0 // workers that were passed over may now start reducers
		}
	}
}

func (s *State) choose(w *worker) *task {
	if w.node.avoided {
		return nil
	}
	order := [2]*phase{s.maps, s.reduces}
	if s.mapsPressing() > 0 && len(s.maps.again) == 0 {
		// Reducers would otherwise never get their share; room keeps them to it.
		order = [2]*phase{s.reduces, s.maps}
	}
	for _, p := range order {
		if w.runs[p.kind] && s.room(p) > 0 {
			if t := s.next(p, w); t != nil {
				return t
			}
		}
	}
	return nil
}

// room returns how many attempts of a phase would start now if there were workers for them.
func (s *State) room(p *phase) int {
	n := p.withinLimit(p.waiting + p.backups)
	switch {
	case p == s.maps && !s.mapsNeeded():
		return 0
	case p == s.maps:
		return n
	case !s.reducersMayStart, s.config.Fixed && s.maps.waiting > 0:
		return 0
	case s.mapsPressing() == 0:
		return n
	case len(s.maps.running) == 0:
		return 0
	}
	// A reducer that starts early mostly waits, so their share grows with the finished maps.
	share := s.config.ReduceShare * float64(s.maps.done) / float64(len(s.maps.tasks))
	return max(0, min(n, int(share*float64(len(s.workers)))-len(p.running)))
}

func (p *phase) withinLimit(attempts int) int {
	if p.RunningLimit > 0 {
		return max(0, min(attempts, p.RunningLimit-len(p.running)))
	}
	return attempts
}

// mapsPressing returns how many maps lack nothing but a worker.
func (s *State) mapsPressing() int {
	if !s.mapsNeeded() {
		return 0
	}
	return s.maps.withinLimit(s.maps.waiting)
}

// ask keeps the request for containers at what could be used at once.
func (s *State) ask() {
	if s.config.Fixed {
		return
	}
	var want [2]int
	for k := range want {
		want[k] = max(0, s.room(&s.phases[k])-s.capacity.Starting[k])
	}
	if want == s.asked {
		return
	}
	s.asked = want
	action := Want{Maps: want[ids.Map], Reduces: want[ids.Reduce]}
	if action.Maps > 0 {
		action.Hosts = s.countHosts()
	}
	s.emit(action)
}

func (s *State) countHosts() map[string]int {
	if s.hostCounts == nil {
		s.hostCounts = map[string]int{}
		for name, h := range s.hosts {
			if h.waiting > 0 {
				s.hostCounts[name] = h.waiting
			}
		}
	}
	return s.hostCounts
}
