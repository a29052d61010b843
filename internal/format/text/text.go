// Package text reads and writes lines, as Hadoop's text formats do.
package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"bobbin/conf"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

const byteOrderMark = "\xef\xbb\xbf"

// The properties that messages name.
const (
	DelimiterProperty = "textinputformat.record.delimiter"
	maxLengthProperty = "mapreduce.input.linerecordreader.line.maxlength"
)

// input is TextInputFormat.
type input struct {
	stream.Settings
	delimiter     []byte
	maxLineLength int
}

func readLines(r *conf.Reader, s stream.Settings) input {
	in := input{Settings: s, maxLineLength: r.Int(maxLengthProperty, math.MaxInt32)}
	if in.maxLineLength < 1 {
		r.Reject(maxLengthProperty, "at least 1")
	} else if in.maxLineLength == math.MaxInt32 {
		in.maxLineLength = math.MaxInt
	}
	return in
}

// NewInput returns the format whose records are an offset and a line.
func NewInput(r *conf.Reader, s stream.Settings) stream.Input {
	in := readLines(r, s)
	if delimiter := r.Raw(DelimiterProperty, ""); delimiter != "" {
		in.delimiter = []byte(delimiter)
	}
	return in
}

func (input) Traits() stream.Traits {
	return stream.Traits{Key: writable.Long, Value: writable.Text, Text: true, Delimited: true}
}

// SkipNotice words a count of skipped lines for the user.
func (in input) SkipNotice(count int64) string {
	return fmt.Sprintf("%d line(s) of %d bytes or more were skipped, as in Hadoop (%s)", count, in.maxLineLength, maxLengthProperty)
}

// textRecords matches LineRecordReader. A record belongs to the part in which
// the end of the record before it begins; the first one belongs to the first part.
type textRecords struct {
	src       *stream.Source
	lines     lineCutter
	endSize   int64 // a lower bound on the size of a record's end
	maxLength int   // a record of this size or more, with its end, is skipped
	pieceSize int   // NextLines holds no longer part of a line
	atFirst   bool  // the next record is the file's first
	keepMark  bool  // a byte order mark is data
	finished  bool
	key       [8]byte
}

func (in input) Open(src *stream.Source) (stream.Records, error) { return in.open(src) }

func (in input) open(src *stream.Source) (*textRecords, error) {
	err := in.Identify(src)
	if err != nil {
		return nil, err
	}
	t := in.newText(src)
	if overlapsItself(in.delimiter) {
		err = src.SeekBack(4*t.endSize, t.align)
	} else {
		err = src.SeekTo(src.Part.Offset)
	}
	return t, t.skipToStart(err)
}

func (in input) newText(src *stream.Source) *textRecords {
	return &textRecords{
		src:       src,
		lines:     lineCutter{Window: &src.Window, delimiter: in.delimiter, limit: in.Limit},
		endSize:   int64(max(len(in.delimiter), 1)),
		maxLength: in.maxLineLength,
		pieceSize: stream.BlockSize / 4,
		atFirst:   src.Part.Offset == 0,
	}
}

// overlapsItself reports whether one occurrence of a delimiter can begin inside
// another, as in \n\n\n. Then which of them counts depends on what came before.
func overlapsItself(delimiter []byte) bool {
	for i := 1; i < len(delimiter); i++ {
		if bytes.HasPrefix(delimiter, delimiter[i:]) {
			return true
		}
	}
	return false
}

// align moves to a position that no occurrence of the delimiter straddles.
func (t *textRecords) align() (bool, error) {
	reach := len(t.lines.delimiter) - 1
	for ; t.src.Position() <= t.src.Start; t.src.Skip(1) {
		if err := t.src.Need(2 * reach); err != nil {
			return false, err
		}
		if !bytes.Contains(t.src.Data()[:2*reach], t.lines.delimiter) {
			t.src.Skip(reach)
			return true, nil
		}
	}
	return false, nil
}

// skipToStart passes over the records of earlier parts, given how the seek went.
func (t *textRecords) skipToStart(err error) error {
	for err == nil && !t.atFirst && t.src.Position()-t.endSize < t.src.Start {
		err = t.lines.discard(&t.src.End)
	}
	if t.finished = errors.Is(err, io.EOF); t.finished {
		return nil
	}
	return err
}

func (t *textRecords) Kinds() (key, value writable.Kind) { return writable.Long, writable.Text }

func (t *textRecords) Plain() bool { return t.lines.delimiter == nil && t.maxLength == math.MaxInt }

// begin reports whether the next record is this part's, and steps over a byte order mark.
func (t *textRecords) begin() error {
	if t.finished || t.src.Position()-t.endSize >= t.src.End {
		return io.EOF
	}
	if t.atFirst {
		t.atFirst = false
		if !t.keepMark && t.src.Need(len(byteOrderMark)) == nil && bytes.HasPrefix(t.src.Data(), []byte(byteOrderMark)) {
			t.src.Skip(len(byteOrderMark))
		}
	}
	return nil
}

func (t *textRecords) Next() (key, value []byte, err error) {
	for {
		binary.BigEndian.PutUint64(t.key[:], uint64(t.src.Offset()))
		if err := t.begin(); err != nil {
			return nil, nil, err
		}
		length, size, err := t.lines.measure(t.maxLength)
		if err != nil {
			return nil, nil, err
		}
		if size > 0 && size < t.maxLength {
			return t.key[:], t.src.Take(size)[:length:length], nil
		}
		t.src.Skipped++
		if err := t.lines.discard(&t.src.End); err != nil {
			return nil, nil, err
		}
	}
}

func (t *textRecords) Verbatim() bool { return t.lines.verbatim }

func (t *textRecords) NextLines() (block []byte, records int, err error) {
	t.lines.verbatim = false
	if t.src.Given == 0 {
		if err := t.begin(); err != nil {
			return nil, 0, err
		}
		if block, records = t.src.LinesInPlace(t.lines.limit); records > 0 {
			t.lines.verbatim = true
			return block, records, nil
		}
	}
	length, size, err := t.lines.measure(t.pieceSize)
	switch {
	case errors.Is(err, io.EOF) && t.src.Given > 0:
		t.src.Given = 0
		return []byte{'\n'}, 1, nil
	case err != nil:
		return nil, 0, err
	case t.src.Given+int64(length) > t.lines.limit:
		return nil, 0, &stream.TooLongError{Limit: t.lines.limit}
	case size == 0:
		t.src.Given += int64(length)
		return t.src.Take(length), 0, nil
	}
	t.src.Given = 0
	return t.lines.block(&t.src.End)
}
