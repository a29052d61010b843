package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"bobbin/internal/hadoop/writable"
)

const byteOrderMark = "\xef\xbb\xbf"

// textRecords matches LineRecordReader. A record belongs to the part in which
// the end of the record before it begins; the first one belongs to the first part.
type textRecords struct {
	src       *source
	lines     lineCutter
	endSize   int64 // a lower bound on the size of a record's end
	maxLength int   // a record of this size or more, with its end, is skipped
	pieceSize int   // nextLines holds no longer part of a line
	atFirst   bool  // the next record is the file's first
	finished  bool
	key       [8]byte
}

func (in *Input) openText(src *source) (records, error) {
	err := in.identify(src)
	if err != nil {
		return nil, err
	}
	t := in.newText(src)
	if overlapsItself(in.delimiter) {
		err = src.seekBack(4*t.endSize, t.align)
	} else {
		err = src.seek(src.part.Offset)
	}
	return t, t.skipToStart(err)
}

func (in *Input) newText(src *source) *textRecords {
	return &textRecords{
		src:       src,
		lines:     lineCutter{window: &src.window, delimiter: in.delimiter, limit: in.limit},
		endSize:   int64(max(len(in.delimiter), 1)),
		maxLength: in.maxLineLength,
		pieceSize: blockSize / 4,
		atFirst:   src.part.Offset == 0,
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
	for ; t.src.position() <= t.src.start; t.src.skip(1) {
		if err := t.src.need(2 * reach); err != nil {
			return false, err
		}
		if !bytes.Contains(t.src.data()[:2*reach], t.lines.delimiter) {
			t.src.skip(reach)
			return true, nil
		}
	}
	return false, nil
}

// skipToStart passes over the records of earlier parts, given how the seek went.
func (t *textRecords) skipToStart(err error) error {
	for err == nil && !t.atFirst && t.src.position()-t.endSize < t.src.start {
		err = t.lines.discard(&t.src.end)
	}
	if t.finished = errors.Is(err, io.EOF); t.finished {
		return nil
	}
	return err
}

func (t *textRecords) kinds() (key, value writable.Kind) { return writable.Long, writable.Text }

// plain reports whether nextLines may be used.
func (t *textRecords) plain() bool { return t.lines.delimiter == nil && t.maxLength == math.MaxInt }

// begin reports whether the next record is this part's, and steps over a byte order mark.
func (t *textRecords) begin() error {
	if t.finished || t.src.position()-t.endSize >= t.src.end {
		return io.EOF
	}
	if t.atFirst {
		t.atFirst = false
		if t.src.need(len(byteOrderMark)) == nil && bytes.HasPrefix(t.src.data(), []byte(byteOrderMark)) {
			t.src.skip(len(byteOrderMark))
		}
	}
	return nil
}

func (t *textRecords) next() (key, value []byte, err error) {
	for {
		binary.BigEndian.PutUint64(t.key[:], uint64(t.src.offset()))
		if err := t.begin(); err != nil {
			return nil, nil, err
		}
		length, size, err := t.lines.measure(t.maxLength)
		if err != nil {
			return nil, nil, err
		}
		if size > 0 && size < t.maxLength {
			return t.key[:], t.src.take(size)[:length:length], nil
		}
		t.src.skipped++
		if err := t.lines.discard(&t.src.end); err != nil {
			return nil, nil, err
		}
	}
}

func (t *textRecords) nextLines() (block []byte, records int, err error) {
	t.lines.verbatim = false
	if t.src.given == 0 {
		if err := t.begin(); err != nil {
			return nil, 0, err
		}
	}
	length, size, err := t.lines.measure(t.pieceSize)
	switch {
	case errors.Is(err, io.EOF) && t.src.given > 0:
		t.src.given = 0
		return []byte{'\n'}, 1, nil
	case err != nil:
		return nil, 0, err
	case t.src.given+int64(length) > t.lines.limit:
		return nil, 0, &TooLongError{t.lines.limit}
	case size == 0:
		t.src.given += int64(length)
		return t.src.take(length), 0, nil
	}
	t.src.given = 0
	return t.lines.block(&t.src.end)
}

// keyValueRecords matches KeyValueLineRecordReader.
type keyValueRecords struct {
	lines     records
	separator byte
}

func (in *Input) openKeyValue(src *source) (records, error) {
	lines, err := in.openText(src)
	return keyValueRecords{lines, in.separator}, err
}

func (keyValueRecords) kinds() (key, value writable.Kind) { return writable.Text, writable.Text }

func (r keyValueRecords) next() (key, value []byte, err error) {
	_, line, err := r.lines.next()
	if i := bytes.IndexByte(line, r.separator); i >= 0 {
		return line[:i:i], line[i+1:], err
	}
	return line, nil, err
}
