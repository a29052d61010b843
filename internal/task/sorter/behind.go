package sorter

// behind is a Buffer's spill in the background. A map that has filled its memory once goes on in halves of it,
// so that its program need not stand still while one is sorted and written.
type behind struct {
	half []byte     // the one that is not being filled; nil while the arena is whole
	done chan error // nil unless it is being spilled, which takes the Buffer's spills, bounds, ends and count
	err  error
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
	if b.behind.half != nil && !b.combinesSpills() {
		full := b.arena // a copy, so that the two cores write to no common cache line
		b.arena, b.behind.half, b.behind.done = newArena(b.behind.half), full.bytes, make(chan error, 1)
		go func(done chan<- error) { done <- b.spillArena(&full, false) }(b.behind.done)
	} else {
		if err := b.spill(); err != nil {
			return err
		}
		b.arena, b.behind.half = newArena(b.memory.Bytes), nil
		if !b.combinesSpills() { // a combiner's records need the job's functions, as Add does
			half := len(b.memory.Bytes) / 2 &^ (entrySize - 1)
			b.arena, b.behind.half = newArena(b.memory.Bytes[:half:half]), b.memory.Bytes[half:]
		}
	}
	b.repeats.records = b.arena.bytes
	b.repeats.forget()
	return nil
}
