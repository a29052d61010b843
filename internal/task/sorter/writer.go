package sorter

import (
	"encoding/binary"
	"io"
	"math"
	"sync"

	"bobbin/internal/sys/vector"
)

const (
	hasCount   = 1
	hasSortKey = 2

	maxRecordHeader = 4 * binary.MaxVarintLen64
)

// segmentWriter encodes records into blocks.
type segmentWriter struct {
	out     io.Writer
	options *Options
	block   []byte // room for the header, then the payload so far
	limit   int    // the length of a full block
	spare   []byte
	records int64

	sketch   *Sketch // of a map's final output
	sampleAt int64   // the records that may be written before it looks at one
}

var segmentWriters = sync.Pool{New: func() any {
	return &segmentWriter{block: make([]byte, blockHeaderSize+defaultBlockSize+tagSize+saltSize)}
}}

func newSegmentWriter(out io.Writer, options *Options) *segmentWriter {
	w := segmentWriters.Get().(*segmentWriter)
	w.out, w.options, w.records, w.sampleAt = out, options, 0, math.MaxInt64
	w.block, w.limit = w.block[:blockHeaderSize], blockHeaderSize+options.blockSize
	return w
}

func (w *segmentWriter) release() {
	w.out, w.options, w.sketch = nil, nil, nil
	segmentWriters.Put(w)
}

func (w *segmentWriter) write(r *Record) error {
	if w.records += r.Count; w.records > w.sampleAt {
		w.sketch.sample(r, w.records)
		w.sampleAt = w.sketch.due()
	}
	size := maxRecordHeader + len(r.Key) + len(r.Value)
	tag := uint64(len(r.Key)) << 2
	if r.ownSortKey {
		size += len(r.SortKey)
		tag |= hasSortKey
	}
	if r.Count > 1 {
		tag |= hasCount
	}
	if len(w.block)+size > w.limit {
		if err := w.flush(); err != nil {
			return err
		}
	}
	block := binary.AppendUvarint(w.block, tag)
	block = binary.AppendUvarint(block, uint64(len(r.Value)))
	var sortKey []byte
	if r.ownSortKey {
		sortKey = r.SortKey
		block = binary.AppendUvarint(block, uint64(len(sortKey)))
	}
	if r.Count > 1 {
		block = binary.AppendUvarint(block, uint64(r.Count))
	}
	if size > w.options.blockSize {
		w.block = block
		return w.writeSpanning(sortKey, r.Key, r.Value)
	}
	if r.joined {
		w.block = vector.Append(block, r.SortKey[:size-maxRecordHeader])
	} else {
		w.block = append(append(append(block, sortKey...), r.Key...), r.Value...)
	}
	return nil
}

func (w *segmentWriter) writeSpanning(fields ...[]byte) error {
	for _, field := range fields {
		for len(field) > 0 {
			if len(w.block) == w.limit {
				if err := w.flush(); err != nil {
					return err
				}
			}
			n := min(len(field), w.limit-len(w.block))
			w.block, field = append(w.block, field[:n]...), field[n:]
		}
	}
	return nil
}

// writeAll writes what is left of records and ends the segment.
func (w *segmentWriter) writeAll(records Iterator) error {
	for {
		r, err := records.Next()
		if err != nil {
			return err
		}
		if r == nil {
			return w.flush()
		}
		if err := w.write(r); err != nil {
			return err
		}
	}
}

func (w *segmentWriter) flush() error {
	if len(w.block) == blockHeaderSize {
		return nil
	}
	_, err := w.out.Write(sealBlock(w.block, w.options.Compression, w.options.Key, &w.spare))
	w.block = w.block[:blockHeaderSize]
	if err != nil {
		return err
	}
	return w.options.Tick()
}
