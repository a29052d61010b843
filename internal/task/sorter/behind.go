package sorter

// behind is a Buffer's spill in the background. A map that has filled its memory once goes on in halves of it,
// so that its program need not stand still while one is sorted and written.
type behind struct {
	arena arena      // the half that is not being filled; none before the first spill
	done  chan error // nil unless it is being spilled, which takes the Buffer's spills, bounds, ends and count
	err   error
}

func (s *behind) await() error {
	if s.done != nil {
		s.err, s.done = <-s.done, nil
	}
	return s.err
}

// makeRoom leaves the Buffer an empty arena.
func (b *Buffer) makeRoom() error {
	if err := b.behind.await(); err != nil {
		return err
	}
	switch {
	case b.behind.arena.bytes == nil:
		if err := b.spill(); err != nil {
			return err
		}
		half := len(b.memory.Bytes) / 2 &^ (entrySize - 1)
		b.arena, b.behind.arena = newArena(b.memory.Bytes[:half:half]), newArena(b.memory.Bytes[half:])
	case b.combinesSpills() || b.arena.entries == 0: // a combiner's records need the job's functions, as Add does
		return b.spill()
	default:
		b.arena, b.behind.arena = b.behind.arena, b.arena
		b.behind.done = make(chan error, 1)
		go func(done chan<- error) { done <- b.spillArena(&b.behind.arena, false) }(b.behind.done)
	}
	b.repeats.records = b.arena.bytes
	b.repeats.forget()
	return nil
}
