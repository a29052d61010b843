package sequence

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"math"

	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

// sequenceWriter matches SequenceFile's three writers.
type sequenceWriter struct {
	stream.Sink
	header     sequenceHeader
	key, value writable.Kind
	raw        bool // payloads are the serialized forms already
	blockSize  int
	sinceSync  int

	head, valuePrefix, encoded []byte

	sections [4][]byte // of the block being gathered
	gathered int64
}

func (out output) Open(file stream.Sink, key, value writable.Kind) stream.FileWriter {
	w := &sequenceWriter{
		Sink: file, key: key, value: value, raw: out.raw, blockSize: out.blockSize,
		header: sequenceHeader{
			keyClass: cmp.Or(out.keyClass, key.Class()), valueClass: cmp.Or(out.valueClass, value.Class()),
			codec: out.codec, inBlocks: out.inBlocks,
		},
	}
	_, _ = rand.Read(w.header.sync[copy(w.header.sync[:], syncEscape):]) // never fails
	return w
}

func (w *sequenceWriter) Create() error {
	if w.Buf == nil && w.Sink.Create() == nil {
		header := w.header.appendTo(nil)
		w.Put(header)
		w.sinceSync = len(header)
	}
	return w.Err
}

func (w *sequenceWriter) appendPrefix(dst []byte, kind writable.Kind, payload []byte) []byte {
	if w.raw {
		return dst
	}
	return kind.AppendPrefix(dst, len(payload))
}

func (w *sequenceWriter) Write(key, value []byte) error {
	if w.Create() != nil {
		return w.Err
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
	return w.Err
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
		w.Fail(errors.New("a SequenceFile cannot hold a record of 2 GiB"))
	}
	binary.BigEndian.PutUint32(w.head, uint32(length))
	binary.BigEndian.PutUint32(w.head[4:], uint32(keyLength))
	if w.sinceSync >= syncInterval {
		w.Put(w.header.sync[:])
		w.sinceSync = 0
	}
	w.Put(w.head)
	w.Put(key)
	w.Put(w.valuePrefix)
	w.Put(value)
	w.sinceSync += 8 + length
}

func (w *sequenceWriter) encode(prefix, data []byte) []byte {
	var err error
	w.encoded, err = w.header.codec.AppendEncoded(w.encoded[:0], prefix, data)
	w.Fail(err)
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
	w.Put(w.header.sync[:])
	w.putVInt(w.gathered)
	for i, section := range w.sections {
		encoded := w.encode(nil, section)
		w.putVInt(int64(len(encoded)))
		w.Put(encoded)
		w.sections[i] = section[:0]
	}
	w.gathered = 0
}

func (w *sequenceWriter) putVInt(v int64) {
	w.head = writable.AppendVInt(w.head[:0], v)
	w.Put(w.head)
}

func (w *sequenceWriter) Close() error {
	if w.gathered > 0 && w.Err == nil {
		w.putBlock()
	}
	return w.Sink.Close()
}
