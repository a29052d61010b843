package javaregex

import (
	"bytes"
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxMemo bounds the record of failed attempts, which takes one bit for each choice in the pattern
// and byte of the text.
const maxMemo = 32 << 20

// A Matcher finds the successive matches in a text, as java.util.regex.Matcher.find does. It
// backtracks, but never tries a choice twice at one place, so its time is linear in the text.
// It is not safe for concurrent use.
type Matcher struct {
	prog      *syntax.Prog
	prefix    []byte // what every match starts with
	multiline bool
	choice    []int // each branching instruction's bit in a place's memo
	stride    int   // bytes of memo for each place

	text   []byte
	from   int
	bounds []int // of each group
	memo   []byte
	stack  []step
}

// step is a branch to come back to or, if restore is set, a group bound to put back.
type step struct {
	at      int
	index   uint32
	restore bool
}

func newMatcher(prog *syntax.Prog, groups int, multiline bool) *Matcher {
	prefix, _ := prog.Prefix()
	m := &Matcher{prog: prog, prefix: []byte(prefix), multiline: multiline}
	m.bounds, m.choice = make([]int, 2*groups+2), make([]int, len(prog.Inst))
	choices := 0
	for pc, inst := range prog.Inst {
		if inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch {
			m.choice[pc] = choices
			choices++
		}
	}
	m.stride = (choices + 7) / 8
	return m
}

// Groups returns the number of capturing groups.
func (m *Matcher) Groups() int { return len(m.bounds)/2 - 1 }

// Reset starts on a new text, which must be valid UTF-8.
func (m *Matcher) Reset(text []byte) error {
	if m.stride > 0 && len(text) >= maxMemo/m.stride {
		return fmt.Errorf("a record of %d bytes is over the limit of %d for this regular expression", len(text), maxMemo/m.stride)
	}
	size := (len(text) + 1) * m.stride
	m.text, m.from, m.memo = text, 0, slices.Grow(m.memo[:0], size)[:size]
	clear(m.memo)
	return nil
}

// Group returns the bounds of a group in the last match, or -1 and -1 if it took no part.
func (m *Matcher) Group(n int) (start, end int) { return m.bounds[2*n], m.bounds[2*n+1] }

// Find moves to the next match, and reports whether there is one.
func (m *Matcher) Find() bool {
	for i := range m.bounds {
		m.bounds[i] = -1
	}
	for ; m.from <= len(m.text); m.advance() {
		if len(m.prefix) > 0 {
			skip := bytes.Index(m.text[m.from:], m.prefix)
			if skip < 0 {
				return false
			}
			m.from += skip
		}
		end := m.matchAt(m.from)
		if end < 0 {
			continue
		}
		m.bounds[0], m.bounds[1] = m.from, end
		clear(m.memo[end*m.stride:][:m.stride]) // the choices made here led to a match
		if end > m.from {
			m.from = end
		} else {
			m.advance()
		}
		return true
	}
	return false
}

func (m *Matcher) advance() {
	_, size := utf8.DecodeRune(m.text[m.from:])
	m.from += max(1, size)
}

// matchAt returns the end of the match that starts at a place, or -1.
func (m *Matcher) matchAt(start int) int {
	m.stack = append(m.stack[:0], step{at: start, index: uint32(m.prog.Start)})
	for len(m.stack) > 0 {
		s := m.stack[len(m.stack)-1]
		m.stack = m.stack[:len(m.stack)-1]
		if s.restore {
			m.bounds[s.index] = s.at
		} else if end := m.follow(s.index, s.at); end >= 0 {
			return end
		}
	}
	return -1
}

// follow takes the preferred branch at each choice, up to a match's end or a failure.
func (m *Matcher) follow(pc uint32, at int) int {
	for {
		inst := &m.prog.Inst[pc]
		switch inst.Op {
		case syntax.InstMatch:
			return at
		case syntax.InstFail:
			return -1
		case syntax.InstNop:
		case syntax.InstAlt, syntax.InstAltMatch:
			tried, bit := &m.memo[at*m.stride+m.choice[pc]>>3], byte(1)<<(m.choice[pc]&7)
			if *tried&bit != 0 {
				return -1
			}
			*tried |= bit
			m.stack = append(m.stack, step{at: at, index: inst.Arg})
		case syntax.InstCapture:
			m.stack = append(m.stack, step{at: m.bounds[inst.Arg], index: inst.Arg, restore: true})
			m.bounds[inst.Arg] = at
		case syntax.InstEmptyWidth:
			if !m.holds(syntax.EmptyOp(inst.Arg), at) {
				return -1
			}
		default:
			r, size := utf8.DecodeRune(m.text[at:])
			if size == 0 || !inst.MatchRune(r) {
				return -1
			}
			at += size
		}
		pc = inst.Out
	}
}

func (m *Matcher) holds(assertion syntax.EmptyOp, at int) bool {
	before, after := m.text[:at], m.text[at:]
	previous, _ := utf8.DecodeLastRune(before)
	next, size := utf8.DecodeRune(after)
	insideCRLF := previous == '\r' && next == '\n'
	switch assertion {
	case syntax.EmptyBeginText:
		return at == 0
	case syntax.EmptyEndText:
		return size == 0
	case syntax.EmptyBeginLine:
		return size > 0 && (at == 0 || endsLine(previous) && !insideCRLF)
	case syntax.EmptyEndLine:
		isFinal := size == len(after) || string(after) == "\r\n"
		return size == 0 || endsLine(next) && !insideCRLF && (m.multiline || isFinal)
	}
	boundary := endsInWord(before) != (size > 0 && endsInWord(m.text[:at+size]))
	return boundary == (assertion == syntax.EmptyWordBoundary)
}

func endsLine(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

// endsInWord follows \b up to Java 18: any letter or digit counts, with the accents on it.
func endsInWord(text []byte) bool {
	r, size := utf8.DecodeLastRune(text)
	if r == '_' {
		return true
	}
	for r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) {
		text = text[:len(text)-size]
		r, size = utf8.DecodeLastRune(text)
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}
