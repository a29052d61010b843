package builtin

import (
	"unicode/utf16"
	"unicode/utf8"

	"bobbin/internal/hadoop/writable"
)

// stringer gives data as a class that calls toString sees them: Text.toString replaces each
// malformed sequence by U+FFFD.
type stringer struct{ formatted, mended []byte }

// of returns valid UTF-8, which is good until the next call.
func (s *stringer) of(kind writable.Kind, payload []byte) []byte {
	if kind != writable.Text {
		s.formatted = kind.AppendText(s.formatted[:0], payload)
		payload = s.formatted
	}
	if utf8.Valid(payload) {
		return payload
	}
	s.mended = s.mended[:0]
	for len(payload) > 0 {
		r, size := utf8.DecodeRune(payload)
		if r == utf8.RuneError && size == 1 {
			size = malformedSize(payload)
		}
		s.mended, payload = utf8.AppendRune(s.mended, r), payload[size:]
	}
	return s.mended
}

// malformedSize returns how many bytes Java's decoder takes as one error: the start of a sequence
// that breaks off, or a whole encoded surrogate.
func malformedSize(text []byte) int {
	size := 1
	if text[0] == 0xED {
		for size < min(3, len(text)) && !utf8.RuneStart(text[size]) {
			size++
		}
		return size
	}
	for size < len(text) && !utf8.FullRune(text[:size+1]) {
		size++
	}
	return size
}

// stringHash is String.hashCode.
func stringHash(text []byte) int32 {
	var hash int32
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r > 0xFFFF {
			var high rune
			high, r = utf16.EncodeRune(r)
			hash = 31*hash + high
		}
		hash, text = 31*hash+r, text[size:]
	}
	return hash
}

// compareStrings is the sign of String.compareTo, which orders UTF-16 units: U+E000 to U+FFFF,
// whose first bytes are EE and EF, come after the characters that need a surrogate pair.
func compareStrings(a, b []byte) int {
	rank := func(c byte) int {
		if c == 0xEE || c == 0xEF {
			return int(c) + 0x10
		}
		return int(c)
	}
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return rank(a[i]) - rank(b[i])
		}
	}
	return len(a) - len(b)
}
