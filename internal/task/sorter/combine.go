package sorter

import "bytes"

// Hadoop's CombineOutputCollector leaves what a combiner emits in its partition and in its order, so
// a reducer may meet a key twice. Here a record that is in place is written at once, and the others,
// the strays, wait in a file until the arena is free to sort them.
type strays struct {
	file   spillFile
	writer *segmentWriter // nil until there is one
}

func (s *strays) add(r *Record, options *Options) error {
	if s.writer == nil {
		s.file.disks, s.writer = options.Disks, newSegmentWriter(&s.file, options)
	}
	return s.writer.write(r)
}

func (s *strays) close() {
	if s.writer != nil {
		s.writer.release()
		s.writer = nil
	}
	s.file.remove()
}

func (b *Buffer) writeCombined(w *segmentWriter, partition int, records Iterator) error {
	r := Record{Count: 1, ownSortKey: b.job.AppendSortKey != nil}
	var sortKey, previous []byte
	err := b.job.Combine(records, func(key, value []byte) (err error) {
		r.SortKey, r.Key, r.Value = key, key, value
		if r.ownSortKey {
			if sortKey, err = b.job.AppendSortKey(sortKey[:0], key); err != nil {
				return err
			}
			r.SortKey = sortKey
		}
		// Only the start of a long key is kept, so a tie there proves nothing.
		start := r.SortKey[:min(len(r.SortKey), defaultBlockSize)]
		order := bytes.Compare(start, previous)
		inPlace := order > 0 || order == 0 && len(start) < defaultBlockSize
		if inPlace && b.job.Partitions > 1 && !b.job.CombineKeepsKeys {
			belongs, err := b.job.Partition(key, b.job.Partitions)
			if err != nil {
				return err
			}
			inPlace = belongs == partition
		}
		if !inPlace {
			return b.strays.add(&r, &b.options)
		}
		previous = append(previous[:0], start...)
		return w.write(&r)
	})
	if err != nil {
		return err
	}
	return w.flush()
}

// startOver empties the buffer, and fills it with what the combiner emitted: out as the first
// spill, and then the strays.
func (b *Buffer) startOver(out Output) error {
	defer b.strays.close()
	added := b.stats.AddedBytes
	defer func() { b.stats.AddedBytes, b.stats.OutputBytes = added, 0 }()
	b.job.Combine, b.bounds = nil, b.bounds[:1]
	b.spills.remove()
	b.arena.reset()
	b.repeats.forget()
	if err := out.Retract(spillOutput{b}.copySegment); err != nil {
		return err
	}
	if err := b.strays.writer.flush(); err != nil {
		return err
	}
	// The merge of one segment gives its records as they lie.
	all := []Segment{b.strays.file.segment(0, b.strays.file.size)}
	records, err := newMerge(all, make([]byte, b.options.cursorMemory()), &b.options)
	if err != nil {
		return err
	}
	defer records.Close()
	for {
		r, err := records.Next()
		if r == nil {
			return err
		}
		if err := b.Add(r.Key, r.Value); err != nil {
			return err
		}
	}
}
