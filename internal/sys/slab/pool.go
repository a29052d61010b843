package slab

import "sync"

// Pool keeps slabs between attempts, so that their pages are faulted in once.
// It never holds more slabs than were in use at one time.
type Pool struct {
	mu   sync.Mutex
	idle []Slab
}

// Get returns a slab of exactly size bytes, with any content.
func (p *Pool) Get(size int) (Slab, error) {
	var s Slab
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		s, p.idle = p.idle[last], p.idle[:last]
	}
	p.mu.Unlock()
	if len(s.Bytes) != size {
		s.Free()
	}
	err := s.Grow(size, 0)
	return s, err
}

// Put takes s over and leaves it empty.
func (p *Pool) Put(s *Slab) {
	if s.Bytes == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, *s)
	s.Bytes = nil
}
