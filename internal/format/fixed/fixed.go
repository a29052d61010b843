// Package fixed reads records that all have one length.
package fixed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"bobbin/conf"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

const recordLengthProperty = "fixedlengthinputformat.record.length"

type input struct {
	stream.Settings
	recordLength int
}

// NewInput returns the format.
func NewInput(r *conf.Reader, s stream.Settings) stream.Input {
	in := input{s, r.Int(recordLengthProperty, 0)}
	if in.recordLength < 1 || int64(in.recordLength) > s.Limit {
		r.Reject(recordLengthProperty, fmt.Sprintf("the size of a record, from 1 to %d (%s)", s.Limit, stream.LimitProperty))
	}
	return in
}

func (input) Traits() stream.Traits {
	return stream.Traits{Key: writable.Long, Value: writable.Bytes, Cuts: stream.PlainOnly}
}

// fixedRecords matches FixedLengthRecordReader. A record belongs to the part in which it starts.
type fixedRecords struct {
	src    *stream.Source
	length int
	key    [8]byte
}

func (in input) Open(src *stream.Source) (_ stream.Records, err error) {
	if src.Codec, err = in.Codecs.ForFile(src.Part.Path); err != nil {
		return nil, err
	}
	length := int64(in.recordLength)
	first := (src.Part.Offset + length - 1) / length * length
	// Beyond the part may be beyond the file, where HDFS does not seek.
	return &fixedRecords{src: src, length: in.recordLength}, src.SeekTo(min(first, src.Part.Offset+src.Part.Length))
}

func (*fixedRecords) Kinds() (key, value writable.Kind) { return writable.Long, writable.Bytes }

func (f *fixedRecords) Next() (key, value []byte, err error) {
	if f.src.Position() >= f.src.End {
		return nil, nil, io.EOF
	}
	if err := f.src.Need(f.length); err != nil {
		if left := len(f.src.Data()); errors.Is(err, io.EOF) && left > 0 {
			err = fmt.Errorf("the file ends with a partial record of %d bytes; it is truncated, or %s=%d is wrong", left, recordLengthProperty, f.length)
		}
		return nil, nil, err
	}
	binary.BigEndian.PutUint64(f.key[:], uint64(f.src.Position()))
	return f.key[:], f.src.Take(f.length), nil
}
