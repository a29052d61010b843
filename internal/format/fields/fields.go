// Package fields cuts a program's lines into keys and values, as TextOutputReader does: the key ends at the
// nth separator, and with too few of them it is the whole line.
package fields

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sync"

	"bobbin/internal/sys/vector"
)

const (
	// MaxSpans is the most lines that are cut at once.
	MaxSpans = 1024
	// stretch is the most text that is cut at once, unless one line is longer. It stays in the nearest cache.
	stretch = 8 << 10
	// sureBits is what a word of marks has left after a shift to any bit of its first byte.
	sureBits = 57
)

// Span is where a line's key and value lie in a text. With no separator, all but Start are the line's end.
type Span struct{ Start, KeyEnd, ValueStart, End uint32 }

// Key returns the line's key.
func (s Span) Key(text []byte) []byte { return text[s.Start:s.KeyEnd] }

// Value returns the line's value.
func (s Span) Value(text []byte) []byte { return text[s.ValueStart:s.End] }

// Cut cuts one line.
func Cut(line, separator []byte, keyFields int) (key, value []byte, cut bool) {
	for at := 0; ; {
		i := bytes.Index(line[at:], separator)
		if i < 0 {
			return line, nil, false
		}
		at += i + len(separator)
		if keyFields--; keyFields <= 0 {
			return line[:at-len(separator)], line[at:], true
		}
	}
}

type cutter struct {
	spans [MaxSpans]Span
	marks [stretch/8 + 8]byte
}

var cutters = sync.Pool{New: func() any { return new(cutter) }}

// CutAll cuts a block of lines that each end in LF, and hands them on in batches. The spans of a batch count
// from the start of its text, which runs to the end of the block. With no separator each line is a key.
func CutAll(block, separator []byte, keyFields int, take func(text []byte, lines []Span) error) error {
	c := cutters.Get().(*cutter)
	defer cutters.Put(c)
	for len(block) > 0 {
		lines := c.findLines(block)
		end := int(lines[len(lines)-1].End)
		if len(separator) > 0 && bytes.IndexByte(block[:end], separator[0]) >= 0 {
			c.findKeys(lines, block[:end], separator, keyFields)
		}
		if err := take(block, lines); err != nil {
			return err
		}
		block = block[min(end+1, len(block)):]
	}
	return nil
}

// findLines returns at least one.
func (c *cutter) findLines(block []byte) []Span {
	text := block[:min(len(block), stretch)]
	vector.Mark(c.marks[:], text, '\n')
	var n, start uint32
	for at := uint32(0); at < uint32(len(text)) && n <= MaxSpans-vector.Width; at += vector.Width {
		for ends := binary.LittleEndian.Uint64(c.marks[at/8:]); ends != 0; ends &= ends - 1 {
			end := at + uint32(bits.TrailingZeros64(ends))
			c.spans[n%MaxSpans] = Span{start, end, end, end}
			n, start = n+1, end+1
		}
	}
	if n == 0 {
		line, _, _ := bytes.Cut(block, []byte{'\n'})
		end := uint32(len(line))
		n, c.spans[0] = 1, Span{0, end, end, end}
	}
	return c.spans[:n]
}

func (c *cutter) findKeys(lines []Span, text, separator []byte, keyFields int) {
	if len(separator) > 1 || len(text) > stretch || keyFields > sureBits {
		for i := range lines {
			lines[i].search(text, separator, keyFields)
		}
		return
	}
	// Marks that lie beyond the text are stale, and beyond every line's end too.
	vector.Mark(c.marks[:], text, separator[0])
	for i := range lines {
		line := &lines[i]
		ahead := binary.LittleEndian.Uint64(c.marks[line.Start/8:]) >> (line.Start % 8)
		for n := keyFields; n > 1; n-- {
			ahead &= ahead - 1
		}
		if ahead == 0 {
			if line.End-line.Start > sureBits {
				line.search(text, separator, keyFields)
			}
			continue
		}
		at := line.Start + uint32(bits.TrailingZeros64(ahead))
		line.KeyEnd, line.ValueStart = min(at, line.End), min(at+1, line.End)
	}
}

func (s *Span) search(text, separator []byte, keyFields int) {
	key, value, _ := Cut(text[s.Start:s.End], separator, keyFields)
	s.KeyEnd, s.ValueStart = s.Start+uint32(len(key)), s.End-uint32(len(value))
}
