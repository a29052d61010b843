package text

import (
	"bytes"
	"errors"
	"io"
	"math"

	"bobbin/internal/format/stream"
)

// A LineScanner cuts a stream as Hadoop's LineReader does: a line ends at LF,
// CR or CRLF, and the last one needs no end. It must be closed.
type LineScanner struct {
	own   stream.Window
	lines lineCutter
}

// NewLineScanner returns a scanner that gives a *stream.TooLongError for a line of more than limit bytes.
func NewLineScanner(src io.Reader, limit int64) *LineScanner {
	s := new(LineScanner)
	s.own.Reset(src, 0)
	s.lines = lineCutter{Window: &s.own, limit: limit}
	return s
}

// Next returns a line without its end, or io.EOF. Its memory must not be
// touched once the next call to Next, NextLines or Close has begun.
func (s *LineScanner) Next() ([]byte, error) {
	length, size, err := s.lines.measure(math.MaxInt)
	if err != nil {
		return nil, err
	}
	return s.own.Take(size)[:length:length], nil
}

// NextLines returns all the whole lines at hand, each ending in one \n, with Next's lifetime.
func (s *LineScanner) NextLines() (block []byte, lines int, err error) {
	never := int64(stream.Unknown)
	return s.lines.block(&never)
}

// Offset returns how many bytes have been consumed.
func (s *LineScanner) Offset() int64 { return s.own.Position() }

// Close releases the buffer and leaves the stream open.
func (s *LineScanner) Close() error {
	s.own.Release()
	return nil
}

// A lineCutter finds records in a window by their ends.
type lineCutter struct {
	*stream.Window
	delimiter []byte // nil for LF, CR and CRLF
	limit     int64
	verbatim  bool  // the last block is as it was in the stream
	noCRUntil int64 // saves a second search of every line
}

// measure brings the next record into the window and returns its length without
// and with its end. If there is no end within enough bytes, it stops early and
// returns a length that is safe to skip, with the size 0.
func (c *lineCutter) measure(enough int) (length, size int, err error) {
	for {
		data := c.Data()
		if c.delimiter == nil {
			length, size = c.findLineEnd(data, length)
		} else if i := bytes.Index(data[length:], c.delimiter); i >= 0 {
			length, size = length+i, length+i+len(c.delimiter)
		} else {
			length = max(0, len(data)-len(c.delimiter)+1)
		}
		if size == 0 && length < enough && int64(length) <= c.limit {
			if err = c.More(); err == nil {
				continue
			}
			if size = len(c.Data()); !errors.Is(err, io.EOF) || size == 0 {
				return 0, 0, err
			}
			if c.delimiter != nil {
				length = size
			}
		}
		if int64(min(length, enough)) > c.limit {
			return 0, 0, &stream.TooLongError{Limit: c.limit}
		}
		return length, size, nil
	}
}

// findLineEnd resumes a search. Without a size, the length is how far it got.
func (c *lineCutter) findLineEnd(data []byte, from int) (length, size int) {
	cr := max(from, int(c.noCRUntil-c.Position()))
	if cr < len(data) && data[cr] != '\r' {
		if i := bytes.IndexByte(data[cr:], '\r'); i >= 0 {
			cr += i
		} else {
			cr = len(data)
		}
		c.noCRUntil = c.Position() + int64(cr)
	}
	switch i := bytes.IndexByte(data[from:cr], '\n'); {
	case i >= 0:
		return from + i, from + i + 1
	case cr+1 >= len(data):
		return cr, 0
	case data[cr+1] == '\n':
		return cr, cr + 2
	}
	return cr, cr + 1
}

// discard passes over a record without keeping it. It gives up with io.EOF once
// the record is known to end at or after *stop.
func (c *lineCutter) discard(stop *int64) error {
	limit := c.limit
	c.limit = math.MaxInt64
	defer func() { c.limit = limit }()
	for begun := false; ; begun = true {
		length, size, err := c.measure(1)
		if errors.Is(err, io.EOF) && begun {
			return nil
		}
		if c.Skip(max(length, size)); err != nil || size > 0 {
			return err
		}
		if c.Position() >= *stop {
			return io.EOF
		}
	}
}

// block consumes the next line and all that follow it in the window and end by *stop.
func (c *lineCutter) block(stop *int64) (block []byte, lines int, err error) {
	length, size, err := c.measure(math.MaxInt)
	if err != nil {
		return nil, 0, err
	}
	data := c.Data()
	span := int(min(int64(len(data)), c.limit, *stop-c.Position()))
	if span == len(data) && data[span-1] == '\r' {
		span-- // its LF may be yet to come
	}
	if span > size {
		if end := size + bytes.LastIndexAny(data[size:span], "\r\n") + 1; end > size {
			if data[end-1] == '\r' && data[end] == '\n' {
				end++
			}
			size, length = end, end
		}
	}
	clean := c.noCRUntil >= c.Position()+int64(size)
	c.Skip(size)
	switch {
	case length < size || data[size-1] != '\n' && data[size-1] != '\r':
		return append(data[:length], '\n'), 1, nil
	case clean:
		block, c.verbatim = data[:size], true
	default:
		block = unifyLineEnds(data[:size])
	}
	return block, bytes.Count(block, []byte{'\n'}), nil
}

// unifyLineEnds turns CR and CRLF into LF, in place.
func unifyLineEnds(text []byte) []byte {
	out := text[:0]
	for {
		cr := bytes.IndexByte(text, '\r')
		if cr < 0 {
			return append(out, text...)
		}
		out, text = append(append(out, text[:cr]...), '\n'), text[cr+1:]
		if len(text) > 0 && text[0] == '\n' {
			text = text[1:]
		}
	}
}
