package sorter

import (
	"sync"

	"golang.org/x/sys/cpu"
)

// behind is a Buffer's spill in the background. A map that has filled its memory once goes on in halves of it,
// so that its program need not stand still while one is sorted and written.
type behind struct {
	_     cpu.CacheLinePad // from the arena that the other core fills
	arena arena            // the half that is not being filled; none while the Buffer's is whole
	_     cpu.CacheLinePad

	spilling sync.WaitGroup // meanwhile it has the Buffer's spills, bounds, ends and count
	err      error
}

func (s *behind) await() error {
	s.spilling.Wait()
	return s.err
}

// makeRoom leaves the Buffer an empty arena.
func (b *Buffer) makeRoom() error {
	if err := b.behind.await(); err != nil {
		return err
	}
	if b.behind.arena.bytes != nil && !b.combinesSpills() {
		b.arena, b.behind.arena = b.behind.arena, b.arena
		b.behind.spilling.Add(1) // WaitGroup.Go would allocate more for each spill
		go b.spillBehind()
	} else {
		if err := b.spill(); err != nil {
			return err
		}
		b.arena, b.behind.arena = newArena(b.memory.Bytes), arena{}
		if !b.combinesSpills() { // a combiner's records need the job's functions, as Add does
			half := len(b.memory.Bytes) / 2 &^ (entrySize - 1)
			b.arena, b.behind.arena = newArena(b.memory.Bytes[:half:half]), newArena(b.memory.Bytes[half:])
		}
	}
	b.repeats.records = b.arena.bytes
	b.repeats.forget()
	return nil
}

func (b *Buffer) spillBehind() {
	defer b.behind.spilling.Done()
	b.behind.err = b.spillArena(&b.behind.arena, false)
}
