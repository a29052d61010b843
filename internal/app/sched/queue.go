package sched

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"bobbin/job/ids"
)

// How long a further attempt waits for a node that its task has not failed or
// been slow on, before any node will do.
const (
	retryPatience    = 3 * time.Second
	extendedPatience = 15 * time.Second // for a backup, or while a container is starting
)

// queue holds tasks for their first attempt. A map is in several queues, and
// leaves the others only when it comes to their front.
type queue []*task

func (q *queue) front() *task {
	for len(*q) > 0 && (*q)[0].launched > 0 {
		*q = (*q)[1:]
	}
	if len(*q) == 0 {
		return nil
	}
	return (*q)[0]
}

// host holds the maps whose input is on one machine.
type host struct {
	first   queue
	waiting int
}

func hostKey(name string) string { return strings.ToLower(name) }

func (s *State) queueFirstAttempts() {
	for k := range s.phases {
		p := &s.phases[k]
		for i := range p.tasks {
			if t := &p.tasks[i]; !t.done {
				t.wants = anAttempt
				p.first = append(p.first, t)
			}
		}
		p.waiting = len(p.first)
	}
	// The largest go first, so that the phase does not end on a long one.
	slices.SortStableFunc(s.maps.first, func(a, b *task) int { return cmp.Compare(s.inputBytes(b), s.inputBytes(a)) })
	for _, t := range s.maps.first {
		for _, name := range s.inputHosts(t) {
			h := s.host(name)
			h.first = append(h.first, t)
			h.waiting++
		}
	}
}

func (s *State) host(name string) *host {
	h := s.hosts[hostKey(name)]
	if h == nil {
		h = &host{}
		s.hosts[hostKey(name)] = h
	}
	return h
}

func (s *State) enqueue(t *task, w wish) {
	t.wants, t.queuedAt = w, s.now
	p := s.phaseOf(t)
	p.again = append(p.again, t)
	s.countWish(t, 1)
}

func (s *State) dequeue(t *task) {
	if t.wants == nothing {
		return
	}
	if p := s.phaseOf(t); !t.queuedAt.IsZero() {
		p.again = without(p.again, t)
	}
	s.countWish(t, -1)
	t.wants = nothing
}

func (s *State) countWish(t *task, n int) {
	if p := s.phaseOf(t); t.wants == aBackup {
		p.backups += n
	} else {
		p.waiting += n
	}
	for _, name := range s.inputHosts(t) {
		s.host(name).waiting += n
	}
}

// next returns the best task of a phase for a worker, or nil. Retries go first,
// so that a job that must fail does so early.
func (s *State) next(p *phase, w *worker) *task {
	var backup *task
	for _, t := range p.again {
		switch {
		case s.holdsOut(t, w.node):
		case t.wants == anAttempt:
			return t
		case backup == nil:
			backup = t
		}
	}
	if h := s.hosts[w.host]; h != nil && p == s.maps {
		if t := h.first.front(); t != nil {
			return t
		}
	}
	return cmp.Or(p.first.front(), backup)
}

// holdsOut reports whether a task would rather wait for another node than run on n.
func (s *State) holdsOut(t *task, n *node) bool {
	patience := retryPatience
	if t.wants == aBackup || s.capacity.Starting[t.id.Kind] > 0 {
		patience = extendedPatience
	}
	if s.config.Fixed || s.now.Sub(t.queuedAt) >= patience {
		return false
	}
	shunned := t.failedOn
	if t.wants == aBackup {
		shunned = []*node{t.attempts[0].node}
	}
	others := s.clusterSize() - len(s.avoided)
	for _, bad := range shunned {
		if !bad.avoided && !bad.lost {
			others--
		}
	}
	return others > 0 && slices.Contains(shunned, n)
}

func (s *State) isLocal(t *task, w *worker) bool {
	return slices.ContainsFunc(s.inputHosts(t), func(name string) bool { return hostKey(name) == w.host })
}

func (s *State) inputHosts(t *task) []string {
	if t.id.Kind == ids.Reduce {
		return nil
	}
	return s.config.Maps[t.id.Index].Hosts
}

func (s *State) inputBytes(t *task) int64 {
	if t.id.Kind == ids.Reduce {
		return 0
	}
	return s.config.Maps[t.id.Index].Bytes
}
