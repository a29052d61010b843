package sorter

import (
	"bytes"
	"fmt"
	"io"
)

// combineSpillsAbove is the size of a map's spills from which the combiner
// runs on each further spill, to save disk. Below it the combiner runs once,
// on the final merge, and so sees the same records whatever the budget.
const combineSpillsAbove = 1 << 30

// Output takes a map's segments, one for each partition in turn.
type Output interface {
	Begin()
	io.Writer
	End() error
}

// Finish writes everything that was added to out.
func (b *Buffer) Finish(out Output) error {
	counted := &countedOutput{Output: out, bytes: &b.stats.OutputBytes}
	if b.spills.size == 0 {
		return b.writeArena(counted, b.job.Combine != nil)
	}
	if err := b.spill(); err != nil {
		return err
	}
	var segments []Segment
	for partition := range b.job.Partitions {
		segments = segments[:0]
		for i := partition; i+1 < len(b.bounds); i += b.job.Partitions {
			segments = append(segments, b.spills.segment(b.bounds[i], b.bounds[i+1]))
		}
		merge, err := newMerge(segments, b.memory.Bytes, &b.options)
		if err != nil {
			return err
		}
		err = b.writeSegment(counted, merge, b.job.Combine != nil && merge.total > 0)
		b.stats.SpilledRecords += merge.Spilled()
		merge.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Buffer) spill() error {
	if b.arena.entries == 0 {
		return nil
	}
	err := b.writeArena(spillOutput{b}, b.job.Combine != nil && b.spills.size > combineSpillsAbove)
	b.arena.reset()
	b.repeats.forget()
	return err
}

// spillAlone writes a record that is larger than the arena as a spill of its
// own, straight from where it is.
func (b *Buffer) spillAlone(partition int, r *Record) error {
	if size := max(len(r.SortKey), len(r.Key), len(r.Value)); size > maxField {
		return fmt.Errorf("a key or value has %d bytes, and the limit is %d", size, maxField)
	}
	for p := range b.job.Partitions {
		var records oneRecord
		if p == partition {
			records.record = r
		}
		if err := b.writeSegment(spillOutput{b}, &records, false); err != nil {
			return err
		}
	}
	return nil
}

func (b *Buffer) writeArena(out Output, combine bool) error {
	ownSortKeys := b.job.AppendSortKey != nil
	index, sorted := b.arena.indexes()
	byPartition(sorted, index, b.ends)
	sorter := radixSorter{arena: &b.arena, ownSortKeys: ownSortKeys}
	records := &arenaIterator{arena: &b.arena, record: Record{ownSortKey: ownSortKeys}}
	records.reach = min(b.arena.used/max(b.arena.entries, 1), 128)
	start := 0
	for _, end := range b.ends {
		records.index = sorted[start:end]
		sorter.sort(records.index, index[:end-start], 0)
		if err := b.writeSegment(out, records, combine && end > start); err != nil {
			return err
		}
		start = end
	}
	return nil
}

func (b *Buffer) writeSegment(out Output, records Iterator, combine bool) (err error) {
	out.Begin()
	w := newSegmentWriter(out, &b.options)
	defer w.release()
	if combine {
		err = b.writeCombined(w, records)
	} else {
		err = w.writeAll(records)
	}
	if err != nil {
		return err
	}
	b.stats.SpilledRecords += w.records
	return out.End()
}

// As in Hadoop's CombineOutputCollector, what a combiner emits stays in its
// partition and is not sorted again.
func (b *Buffer) writeCombined(w *segmentWriter, records Iterator) error {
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
		start := r.SortKey[:min(len(r.SortKey), defaultBlockSize)]
		if bytes.Compare(start, previous) < 0 {
			b.stats.Unsorted++
		}
		previous = append(previous[:0], start...)
		return w.write(&r)
	})
	if err != nil {
		return err
	}
	return w.flush()
}

type oneRecord struct{ record *Record }

func (o *oneRecord) Next() (*Record, error) {
	r := o.record
	o.record = nil
	return r, nil
}

type spillOutput struct{ b *Buffer }

func (spillOutput) Begin()                        {}
func (s spillOutput) Write(p []byte) (int, error) { return s.b.spills.Write(p) }

func (s spillOutput) End() error {
	s.b.bounds = append(s.b.bounds, s.b.spills.size)
	return nil
}

type countedOutput struct {
	Output
	bytes *int64
}

func (c *countedOutput) Write(p []byte) (int, error) {
	n, err := c.Output.Write(p)
	*c.bytes += int64(n)
	return n, err
}
