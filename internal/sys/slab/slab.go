// Package slab provides large byte buffers outside the Go heap. A page costs
// memory only once it is touched and is returned the moment the slab is freed,
// so a task's peak does not depend on when the garbage collector runs.
package slab

import "fmt"

// hugePage is the usual size of a transparent huge page.
const hugePage = 2 << 20

// Slab is one buffer. The zero Slab is empty. No slice of Bytes may be used
// after Free or Grow.
type Slab struct {
	Bytes []byte
}

// Grow makes Bytes at least size long and preserves its first keep bytes.
func (s *Slab) Grow(size, keep int) error {
	if size <= len(s.Bytes) {
		return nil
	}
	larger, err := allocate(size)
	if err != nil {
		return fmt.Errorf("cannot get %d MB of memory: %w", size>>20, err)
	}
	preferHugePages(larger)
	copy(larger, s.Bytes[:keep])
	s.Free()
	s.Bytes = larger
	return nil
}

// Release lets the system take back the pages from an offset on. They then have any content.
func (s *Slab) Release(from int) {
	if from = (from + hugePage - 1) &^ (hugePage - 1); from < len(s.Bytes) {
		dropPages(s.Bytes[from:])
	}
}

// Free gives the memory back and leaves the slab empty.
func (s *Slab) Free() {
	if s.Bytes != nil {
		release(s.Bytes)
		s.Bytes = nil
	}
}
