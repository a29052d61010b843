package sequence

import (
	"bytes"
	"errors"
	"io"

	"bobbin/conf"
	"bobbin/internal/format/codec"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/javafmt"
	"bobbin/internal/hadoop/typedbytes"
	"bobbin/internal/hadoop/writable"
)

// sequenceRecords matches SequenceFileRecordReader. A record belongs to the part
// that holds the start of the last sync before it, or else the header's end.
type sequenceRecords struct {
	sequenceHeader
	src        *stream.Source
	fields     fieldReader
	limit      int64
	key, value writable.Kind
	raw        bool // give the serialized forms
	finished   bool

	buffers  [4][]byte // the sections of a block; the first also serves a compressed value
	sections [4][]byte // what is left of them
	left     int64     // records in the block
}

func (in input) Open(src *stream.Source) (_ stream.Records, err error) {
	s := &sequenceRecords{
		src: src, fields: fieldReader{Window: &src.Window}, limit: in.Limit,
		key: writable.Bytes, value: writable.Bytes, raw: in.raw,
	}
	if err := src.SeekTo(0); err != nil {
		return nil, err
	}
	if s.sequenceHeader, err = readSequenceHeader(&src.Window, in.Codecs); err != nil {
		return nil, err
	}
	if !s.raw {
		if s.key, err = kindOf(s.keyClass); err != nil {
			return nil, err
		}
		if s.value, err = kindOf(s.valueClass); err != nil {
			return nil, err
		}
	}
	if src.Start > src.Position() {
		err = s.seekSync()
	}
	if s.finished = errors.Is(err, io.EOF) || src.Position() >= src.End; s.finished && errors.Is(err, io.EOF) {
		return s, nil
	}
	return s, err
}

func kindOf(class string) (writable.Kind, error) {
	kind, known := writable.KindOf(class)
	if !known {
		return 0, &conf.NeedsJavaError{Reason: "the class " + class + " is not built in (SequenceFileAsBinaryInputFormat gives its bytes)"}
	}
	return kind, nil
}

func (s *sequenceRecords) seekSync() error {
	err := s.src.SeekTo(s.src.Start)
	for ; err == nil && s.src.Position() < s.src.End; err = s.src.More() {
		data := s.src.Data()
		if i := bytes.Index(data, s.sync[:]); i >= 0 {
			s.src.Skip(i)
			return nil
		}
		s.src.Skip(max(0, len(data)-syncSize+1))
	}
	return err
}

func (s *sequenceRecords) Kinds() (key, value writable.Kind) { return s.key, s.value }

func (s *sequenceRecords) Next() (key, value []byte, err error) {
	if s.inBlocks {
		key, value, err = s.nextInBlock()
	} else {
		key, value, err = s.nextRecord()
	}
	if err != nil || s.raw {
		return key, value, err
	}
	if key, err = payloadOf(s.key, key); err == nil {
		value, err = payloadOf(s.value, value)
	}
	if err != nil {
		return nil, nil, corruptSequence("%w", err)
	}
	return key, value, nil
}

func payloadOf(kind writable.Kind, serialized []byte) ([]byte, error) {
	payload, err := kind.Payload(serialized)
	if err == nil && kind == writable.TypedBytes {
		_, err = typedbytes.Size(payload)
	}
	return payload, err
}

// passSyncs steps to the next record or block, or gives io.EOF if that is not this part's.
func (s *sequenceRecords) passSyncs() (seen bool, err error) {
	for !s.finished {
		if err := s.src.Need(len(syncEscape)); err != nil {
			if errors.Is(err, io.EOF) && len(s.src.Data()) > 0 {
				err = errTruncated
			}
			return false, err
		}
		if string(s.src.Data()[:len(syncEscape)]) != syncEscape {
			return seen, nil
		}
		s.finished, seen = s.src.Position() >= s.src.End, true
		if sync := s.fields.bytes(syncSize, syncSize); s.fields.err != nil {
			return false, s.fields.err
		} else if !bytes.Equal(sync, s.sync[:]) {
			return false, corruptSequence("a sync marker differs from the header's")
		}
		if s.inBlocks && !s.finished {
			return true, nil
		}
	}
	return false, io.EOF
}

func (s *sequenceRecords) nextRecord() (key, value []byte, err error) {
	if _, err := s.passSyncs(); err != nil {
		return nil, nil, err
	}
	length, keyLength := s.fields.int32(), s.fields.int32()
	record := s.fields.bytes(length, s.limit)
	if s.fields.err != nil {
		return nil, nil, s.fields.err
	}
	if keyLength < 0 || keyLength > length {
		return nil, nil, corruptSequence("a record of %d bytes has a key of %d", length, keyLength)
	}
	if key, value = record[:keyLength:keyLength], record[keyLength:]; s.codec == nil {
		return key, value, nil
	}
	err = s.decode(0, value, s.limit)
	return key, s.sections[0], err
}

func (s *sequenceRecords) decode(section int, encoded []byte, limit int64) (err error) {
	s.buffers[section], err = s.codec.AppendDecoded(s.buffers[section][:0], encoded, limit)
	s.sections[section] = s.buffers[section]
	if errors.Is(err, codec.ErrTooLarge) {
		return &stream.TooLongError{Limit: s.limit}
	}
	return err
}

func (s *sequenceRecords) nextInBlock() (key, value []byte, err error) {
	for s.left == 0 {
		if err := s.readBlock(); err != nil {
			return nil, nil, err
		}
	}
	s.left--
	if key, err = s.cutDatum(0); err == nil {
		value, err = s.cutDatum(2)
	}
	if err == nil && int64(len(key)+len(value)) > s.limit {
		err = &stream.TooLongError{Limit: s.limit}
	}
	return key, value, err
}

func (s *sequenceRecords) readBlock() error {
	for _, section := range s.sections {
		if len(section) > 0 {
			return corruptSequence("a block holds more than its count of records")
		}
	}
	if seen, err := s.passSyncs(); err != nil {
		return err
	} else if !seen {
		return corruptSequence("a block does not start with a sync marker")
	}
	if s.left = s.fields.vint(); s.left < 0 {
		return corruptSequence("a block has %d records", s.left)
	}
	limit := max(s.limit, stream.DefaultLimit) // a block holds many records
	for i := range s.sections {
		encoded := s.fields.bytes(s.fields.vint(), limit)
		if s.fields.err != nil {
			return s.fields.err
		}
		if err := s.decode(i, encoded, limit); err != nil {
			return err
		}
	}
	return nil
}

// cutDatum takes a length from one section and that many bytes from the next.
func (s *sequenceRecords) cutDatum(lengths int) ([]byte, error) {
	n, size := writable.VIntAt(s.sections[lengths])
	data := s.sections[lengths+1]
	if size == 0 || n < 0 || n > int64(len(data)) {
		return nil, corruptSequence("a block's lengths do not fit its data")
	}
	s.sections[lengths], s.sections[lengths+1] = s.sections[lengths][size:], data[n:]
	return data[:n:n], nil
}

// textualRecords matches SequenceFileAsTextRecordReader.
type textualRecords struct {
	inner      stream.Records
	key, value []byte
}

func (in textualInput) Open(src *stream.Source) (stream.Records, error) {
	inner, err := in.input.Open(src)
	return &textualRecords{inner: inner}, err
}

func (*textualRecords) Kinds() (key, value writable.Kind) { return writable.Text, writable.Text }

func (t *textualRecords) Next() (key, value []byte, err error) {
	if key, value, err = t.inner.Next(); err != nil {
		return nil, nil, err
	}
	keyKind, valueKind := t.inner.Kinds()
	return javaString(&t.key, keyKind, key), javaString(&t.value, valueKind, value), nil
}

func javaString(scratch *[]byte, kind writable.Kind, payload []byte) []byte {
	if kind == writable.Text {
		*scratch = javafmt.AppendString((*scratch)[:0], payload)
	} else {
		*scratch = kind.AppendText((*scratch)[:0], payload)
	}
	return *scratch
}
