package format

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"math"

	"bobbin/internal/hadoop/writable"
)

// sequenceWriter matches SequenceFile's three writers.
type sequenceWriter struct {
	sink
	header     sequenceHeader
	key, value writable.Kind
	raw        bool // payloads are the serialized forms already
	blockSize  int
	sinceSync  int

	head, valuePrefix, encoded []byte

	sections [4][]byte // of the block being gathered
	gathered int64
}

func newSequenceWriter(out *Output, file sink, target Target) *sequenceWriter {
	w := &sequenceWriter{
		sink: file, key: target.Key, value: target.Value, raw: out.container == rawSequenceFile, blockSize: out.blockSize,
		header: sequenceHeader{
			keyClass: cmp.Or(out.keyClass, target.Key.Class()), valueClass: cmp.Or(out.valueClass, target.Value.Class()),
			codec: out.codec, inBlocks: out.inBlocks,
		},
	}
	_, _ = rand.Read(w.header.sync[copy(w.header.sync[:], syncEscape):]) // never fails
	return w
}

func (w *sequenceWriter) create() error {
	if w.buf == nil && w.sink.create() == nil {
		header := w.header.appendTo(nil)
		w.put(header)
		w.sinceSync = len(header)
	}
	return w.err
}

func (w *sequenceWriter) appendPrefix(dst []byte, kind writable.Kind, payload []byte) []byte {
	if w.raw {
		return dst
	}
	return kind.AppendPrefix(dst, len(payload))
}

func (w *sequenceWriter) Write(key, value []byte) error {
	if w.create() != nil {
		return w.err
	}
	if w.header.inBlocks {
		w.gather(0, w.key, key)
		w.gather(2, w.value, value)
		if w.gathered++; len(w.sections[1])+len(w.sections[3]) >= w.blockSize {
			w.putBlock()
		}
	} else {
		w.putRecord(key, value)
	}
	return w.err
}

func (w *sequenceWriter) putRecord(key, value []byte) {
	w.valuePrefix = w.appendPrefix(w.valuePrefix[:0], w.value, value)
	if w.header.codec != nil {
		value, w.valuePrefix = w.encode(w.valuePrefix, value), w.valuePrefix[:0]
	}
	w.head = w.appendPrefix(append(w.head[:0], make([]byte, 8)...), w.key, key)
	keyLength := len(w.head) - 8 + len(key)
	length := keyLength + len(w.valuePrefix) + len(value)
	if length > math.MaxInt32 {
		w.fail(errors.New("a SequenceFile cannot hold a record of 2 GiB"))
	}
	binary.BigEndian.PutUint32(w.head, uint32(length))
	binary.BigEndian.PutUint32(w.head[4:], uint32(keyLength))
	if w.sinceSync >= syncInterval {
		w.put(w.header.sync[:])
		w.sinceSync = 0
	}
	w.put(w.head)
	w.put(key)
	w.put(w.valuePrefix)
	w.put(value)
	w.sinceSync += 8 + length
}

func (w *sequenceWriter) encode(prefix, data []byte) []byte {
	var err error
	w.encoded, err = w.header.codec.AppendEncoded(w.encoded[:0], prefix, data)
	w.fail(err)
	return w.encoded
}

// gather adds a datum's length to one section and its bytes to the next.
func (w *sequenceWriter) gather(lengths int, kind writable.Kind, payload []byte) {
	data := &w.sections[lengths+1]
	before := len(*data)
	*data = append(w.appendPrefix(*data, kind, payload), payload...)
	w.sections[lengths] = writable.AppendVInt(w.sections[lengths], int64(len(*data)-before))
}

func (w *sequenceWriter) putBlock() {
	w.put(w.header.sync[:])
	w.putVInt(w.gathered)
	for i, section := range w.sections {
		stream := w.encode(nil, section)
		w.putVInt(int64(len(stream)))
		w.put(stream)
		w.sections[i] = section[:0]
	}
	w.gathered = 0
}

func (w *sequenceWriter) putVInt(v int64) {
	w.head = writable.AppendVInt(w.head[:0], v)
	w.put(w.head)
}

func (w *sequenceWriter) Close() error {
	if w.gathered > 0 && w.err == nil {
		w.putBlock()
	}
	return w.sink.Close()
}
