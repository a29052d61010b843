package sorter

import (
	"cmp"
	"fmt"
	"io"
)

// combineSpillsAbove is the size of a map's spills from which the combiner
// runs on each further spill, to save disk. Below it the combiner runs once,
// on the final merge, and so sees the same records whatever the budget.
const combineSpillsAbove = 1 << 30

// segmentSink takes segments, one for each partition in turn.
type segmentSink interface {
	Begin()
	io.Writer
	End() error
}

// Output takes a map's segments.
type Output interface {
	segmentSink
	// Retract hands back each segment that was written, and starts again from none.
	Retract(take func(segment io.Reader) error) error
}

// Finish writes everything that was added to out.
func (b *Buffer) Finish(out Output) error {
	if err := b.writeAll(out); err != nil || b.strays.writer == nil {
		return err
	}
	if err := b.startOver(out); err != nil {
		return err
	}
	return b.writeAll(out)
}

func (b *Buffer) writeAll(out segmentSink) error {
	if err := b.behind.await(); err != nil {
		return err
	}
	if b.job.Sketch != nil {
		b.job.Sketch.reset(b.job.Partitions)
	}
	counted := &countedOutput{segmentSink: out, bytes: &b.stats.OutputBytes}
	if b.spills.size == 0 {
		return b.writeArena(&b.arena, counted, b.job.Combine != nil)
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
		err = b.writeSegment(counted, partition, merge, b.job.Combine != nil && merge.total > 0)
		b.stats.SpilledRecords += merge.Spilled()
		merge.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Buffer) combinesSpills() bool {
	return b.job.Combine != nil && b.spills.size > combineSpillsAbove
}

func (b *Buffer) spill() error {
	defer b.repeats.forget()
	return b.spillArena(&b.arena, b.combinesSpills())
}

func (b *Buffer) spillArena(a *arena, combine bool) error {
	if a.entries == 0 {
		return nil
	}
	defer a.reset()
	if err := b.spills.begin(int64(a.used)); err != nil {
		return err
	}
	return b.writeArena(a, spillOutput{b}, combine)
}

// spillAlone writes a record that is larger than the arena as a spill of its
// own, straight from where it is.
func (b *Buffer) spillAlone(partition int, r *Record) error {
	if size := max(len(r.SortKey), len(r.Key), len(r.Value)); size > maxField {
		return fmt.Errorf("a key or value has %d bytes, and the limit is %d", size, maxField)
	}
	if err := b.behind.await(); err != nil {
		return err
	}
	if err := b.spills.begin(int64(len(r.Key) + len(r.Value))); err != nil {
		return err
	}
	for p := range b.job.Partitions {
		var records oneRecord
		if p == partition {
			records.record = r
		}
		if err := b.writeSegment(spillOutput{b}, p, &records, false); err != nil {
			return err
		}
	}
	return nil
}

func (b *Buffer) writeArena(a *arena, out segmentSink, combine bool) error {
	ownSortKeys := b.job.AppendSortKey != nil
	index, sorted := a.indexes()
	byPartition(sorted, index, b.ends)
	sorter := radixSorter{arena: a, ownSortKeys: ownSortKeys}
	records := &arenaIterator{arena: a, record: Record{ownSortKey: ownSortKeys, joined: true}}
	records.reach = min(a.used/max(a.entries, 1), 128)
	start := 0
	for partition, end := range b.ends {
		records.index = sorted[start:end]
		sorter.sort(records.index, index[:end-start], 0)
		if err := b.writeSegment(out, partition, records, combine && end > start); err != nil {
			return err
		}
		start = end
	}
	return nil
}

func (b *Buffer) writeSegment(out segmentSink, partition int, records Iterator, combine bool) (err error) {
	out.Begin()
	w := newSegmentWriter(out, &b.options)
	defer w.release()
	if _, final := out.(*countedOutput); final && b.job.Sketch != nil {
		w.sketch, w.sampleAt = b.job.Sketch, b.job.Sketch.due()
	}
	if combine {
		err = b.writeCombined(w, partition, records)
	} else {
		err = w.writeAll(records)
	}
	if err != nil {
		return err
	}
	if b.stats.SpilledRecords += w.records; w.sketch != nil {
		w.sketch.endPartition(w.records)
	}
	return out.End()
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

func (s spillOutput) copySegment(segment io.Reader) error {
	if _, err := io.Copy(s, segment); err != nil {
		return err
	}
	return cmp.Or(s.End(), s.b.options.Tick())
}

// countedOutput is the map's final one.
type countedOutput struct {
	segmentSink
	bytes *int64
}

func (c *countedOutput) Write(p []byte) (int, error) {
	n, err := c.segmentSink.Write(p)
	*c.bytes += int64(n)
	return n, err
}
