package format

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"bobbin/internal/hadoop/writable"
)

const recordLengthProperty = "fixedlengthinputformat.record.length"

// fixedRecords matches FixedLengthRecordReader. A record belongs to the part in which it starts.
type fixedRecords struct {
	src    *source
	length int
	key    [8]byte
}

func (in *Input) openFixed(src *source) (_ records, err error) {
	if src.codec, err = in.codecs.ForFile(src.part.Path); err != nil {
		return nil, err
	}
	length := int64(in.recordLength)
	first := (src.part.Offset + length - 1) / length * length
	// Beyond the part may be beyond the file, where HDFS does not seek.
	return &fixedRecords{src: src, length: in.recordLength}, src.seek(min(first, src.part.Offset+src.part.Length))
}

func (*fixedRecords) kinds() (key, value writable.Kind) { return writable.Long, writable.Bytes }

func (f *fixedRecords) next() (key, value []byte, err error) {
	if f.src.position() >= f.src.end {
		return nil, nil, io.EOF
	}
	if err := f.src.need(f.length); err != nil {
		if left := len(f.src.data()); errors.Is(err, io.EOF) && left > 0 {
			err = fmt.Errorf("the file ends with a partial record of %d bytes; it is truncated, or %s=%d is wrong", left, recordLengthProperty, f.length)
		}
		return nil, nil, err
	}
	binary.BigEndian.PutUint64(f.key[:], uint64(f.src.position()))
	return f.key[:], f.src.take(f.length), nil
}
