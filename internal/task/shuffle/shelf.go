package shuffle

import (
	"sync"
	"unsafe"
)

// shelfSize is the most that a Shelf holds, indexes included.
const shelfSize = 16 << 20

// Shelf keeps small map outputs in memory, where a folder and two files would cost more than the
// map did. It suits a process that runs all of its job's reducers itself. A nil Shelf keeps nothing.
type Shelf struct {
	mu    sync.RWMutex
	byDir map[string]shelved
	used  int
}

// shelved is what the two files would hold.
type shelved struct {
	data  []byte
	index sparseIndex
}

// put copies an output, and reports false if there is no room for it.
func (s *Shelf) put(dir string, data []byte, extents []extent) bool {
	if s == nil {
		return false
	}
	index := newSparseIndex(extents)
	size := len(dir) + len(data) + cap(index.filled)*int(unsafe.Sizeof(filledPartition{}))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used+size > shelfSize {
		return false
	}
	if s.byDir == nil {
		s.byDir = map[string]shelved{}
	}
	s.byDir[dir] = shelved{append([]byte(nil), data...), index}
	s.used += size
	return true
}

func (s *Shelf) get(dir string) (output shelved, ok bool) {
	if s != nil {
		s.mu.RLock()
		defer s.mu.RUnlock()
		output, ok = s.byDir[dir]
	}
	return output, ok
}
