package sorter

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"

	"bobbin/internal/sys/vector"
)

// Merge is the Iterator over several segments. Of records with equal sort
// keys, those of an earlier segment come first.
type Merge struct {
	options *Options
	files   openFiles
	cursors []cursor
	// A tournament: losers[n] lost the match at node n, and cursor i is the
	// leaf len(cursors)+i.
	losers  []head
	winner  int
	started bool

	read, total int64
	passes      spillFile // what earlier passes wrote
	spilled     int64
}

// head is the start of a cursor's sort key, which settles most matches without a look at the key: headBytes of
// it padded with zeros, and its length up to headBytes+1, which stands for "more".
type head struct {
	high, low uint64
	cursor    uint64
}

const (
	headBytes = 15
	// followedStreams is how many segments the processor reads ahead in by itself.
	followedStreams = 8
)

func (h head) keyGoesOn() bool { return byte(h.low) == headBytes+1 }
func (h head) ended() bool     { return h.low == math.MaxUint64 }

// newMerge merges neighbouring segments in passes until few enough are left
// for one last merge, which it returns. memory is for the read buffers.
func newMerge(segments []Segment, memory []byte, options *Options) (*Merge, error) {
	width := min(len(memory)/options.cursorMemory(), maxWidth)
	if options.Width > 0 {
		width = min(width, max(options.Width, 2))
	}
	segments = slices.DeleteFunc(segments, func(s Segment) bool { return s.Length == 0 })
	m := &Merge{options: options, files: openFiles{}, passes: spillFile{disks: options.Disks}}
	for next := 0; len(segments) > width; next++ {
		if len(segments)-next < 2 {
			next = 0
		}
		end := next + min(width, len(segments)-width+1, len(segments)-next)
		merged, err := m.pass(segments[next:end], memory)
		if err != nil {
			m.Close()
			return nil, err
		}
		segments = slices.Replace(segments, next, end, merged)
	}
	if err := m.open(segments, memory); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Merge) pass(segments []Segment, memory []byte) (Segment, error) {
	defer m.closeCursors()
	if err := m.open(segments, memory); err != nil {
		return Segment{}, err
	}
	if err := m.passes.begin(m.total); err != nil {
		return Segment{}, err
	}
	start := m.passes.size
	w := newSegmentWriter(&m.passes, m.options)
	defer w.release()
	err := w.writeAll(m)
	m.spilled += w.records
	return m.passes.segment(start, m.passes.size), err
}

func (m *Merge) open(segments []Segment, memory []byte) error {
	n := len(segments)
	m.cursors, m.losers, m.winner = make([]cursor, n), make([]head, n), -1
	m.read, m.total, m.started = 0, 0, false
	for i, segment := range segments {
		// Buffers are no larger than their segment needs, to touch few pages.
		stored := min(int(segment.Length), m.options.storedBlock()) + blockHeaderSize
		plain := memory[len(memory)-m.options.blockSize:]
		m.cursors[i] = cursor{record: Record{joined: true}, merge: m, segment: segment, stored: memory[:stored], plain: plain}
		memory = memory[stored : len(memory)-len(plain)]
		m.total += segment.Length
	}
	if n == 0 {
		return nil
	}
	first, err := m.play(1)
	if !first.ended() {
		m.winner = int(first.cursor)
	}
	return err
}

// play holds the matches under a node and returns their winner.
func (m *Merge) play(node int) (head, error) {
	if node >= len(m.cursors) {
		return m.advance(node - len(m.cursors))
	}
	a, err := m.play(2 * node)
	if err != nil {
		return a, err
	}
	b, err := m.play(2*node + 1)
	if m.before(b, a) {
		a, b = b, a
	}
	m.losers[node] = b
	return a, err
}

func (m *Merge) advance(i int) (head, error) {
	c := &m.cursors[i]
	if ok, err := c.advance(); !ok {
		return head{math.MaxUint64, math.MaxUint64, uint64(i)}, err
	}
	if len(m.cursors) > followedStreams {
		vector.Prefetch(c.rest, []uint32{vector.Width}, 2*vector.Width)
	}
	first, second := firstWords(c.record.SortKey)
	length := uint64(min(len(c.record.SortKey), headBytes+1))
	return head{bits.ReverseBytes64(first), bits.ReverseBytes64(second)&^0xff | length, uint64(i)}, nil
}

func (m *Merge) before(a, b head) bool {
	order := cmp.Or(cmp.Compare(a.high, b.high), cmp.Compare(a.low, b.low))
	if order == 0 && a.keyGoesOn() {
		order = bytes.Compare(m.cursors[a.cursor].record.SortKey[headBytes:], m.cursors[b.cursor].record.SortKey[headBytes:])
	}
	return order < 0 || order == 0 && a.cursor < b.cursor
}

// Next implements Iterator.
func (m *Merge) Next() (*Record, error) {
	if m.winner < 0 {
		return nil, nil
	}
	if !m.started {
		m.started = true
		return &m.cursors[m.winner].record, nil
	}
	w, err := m.advance(m.winner)
	if err != nil {
		return nil, err
	}
	for node := uint(len(m.losers)+m.winner) / 2; node > 0; node /= 2 {
		if w, node = climb(m.losers, w, node); node == 0 {
			break
		}
		if m.before(m.losers[node], w) {
			m.losers[node], w = w, m.losers[node]
		}
	}
	if w.ended() {
		m.winner = -1
		return nil, nil
	}
	m.winner = int(w.cursor)
	return &m.cursors[m.winner].record, nil
}

// climb plays w from a node up to the root, and returns the winner. It stops early at a match that the heads
// do not settle, and returns that node.
func climb(losers []head, w head, node uint) (head, uint) {
	for ; node > 0; node /= 2 {
		rival := &losers[node]
		high, low, cursor := rival.high^w.high, rival.low^w.low, rival.cursor^w.cursor
		if high|low|uint64(byte(w.low)^(headBytes+1)) == 0 {
			break
		}
		// Who wins is a coin toss to the processor, so there is no branch on it.
		_, rivalWins := bits.Sub64(rival.cursor, w.cursor, 0)
		_, rivalWins = bits.Sub64(rival.low, w.low, rivalWins)
		_, rivalWins = bits.Sub64(rival.high, w.high, rivalWins)
		high, low, cursor = high&-rivalWins, low&-rivalWins, cursor&-rivalWins
		*rival = head{rival.high ^ high, rival.low ^ low, rival.cursor ^ cursor}
		w = head{w.high ^ high, w.low ^ low, w.cursor ^ cursor}
	}
	return w, node
}

// Fraction says how much of the segments has been read, from 0 to 1.
func (m *Merge) Fraction() float64 { return float64(m.read) / float64(max(m.total, 1)) }

// Spilled returns how many records the earlier passes wrote.
func (m *Merge) Spilled() int64 { return m.spilled }

func (m *Merge) closeCursors() {
	for i := range m.cursors {
		m.cursors[i].large.Free()
	}
	m.files.close()
}

// Close frees the merge's files and memory.
func (m *Merge) Close() {
	m.closeCursors()
	m.passes.remove()
}
