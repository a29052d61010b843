package keyfield

import (
	"bytes"

	"bobbin/internal/hadoop/writable"
	"bobbin/internal/sys/vector"
)

// locate returns the bounds of a part in key, as KeyFieldHelper finds them. The end may lie before
// the beginning, and "-k1.0" begins at -1.
func (s *Spec) locate(key []byte, p *part) (begin, end int, found bool) {
	if p.whole {
		return locateWhole(key, s.separator[0], p)
	}
	// KeyFieldHelper resumes its search one byte into a separator but also skips the separator's
	// whole length, so with a longer separator each field drifts further to the right.
	drift := len(s.separator) - 1
	begin, end = 0, len(key)
	for field, from := 1, 0; ; field++ {
		start := from + (field-1)*drift
		if field == p.beginField {
			if p.beginChar > len(key)-start {
				return 0, 0, false
			}
			begin = start + p.beginChar - 1
			if field > p.endField {
				return begin, end, true
			}
		}
		length := bytes.Index(key[from:], s.separator)
		isLast := length < 0
		if isLast {
			length = len(key) - from
		}
		if field == p.endField {
			taken := length
			if p.endChar > 0 {
				taken = min(p.endChar, len(key))
			}
			end = min(start+taken, len(key))
		}
		if isLast || field >= p.beginField && field >= p.endField {
			return begin, end, field >= p.beginField
		}
		from += length + 1
	}
}

// locateWhole is locate for the usual part, which is whole fields between single bytes.
func locateWhole(key []byte, separator byte, p *part) (begin, end int, found bool) {
	for field := 1; ; field++ {
		if field == p.beginField {
			if begin = end; begin == len(key) {
				return 0, 0, false
			} else if p.endField == 0 {
				return begin, len(key), true
			}
		}
		length := vector.IndexByte(key[end:], separator)
		if length < 0 {
			return begin, len(key), field >= p.beginField
		}
		if end += length; field == p.endField {
			return begin, end, true
		}
		end++
	}
}

// AppendParts appends the parts of key that Hash reads, with separators between.
func (s *Spec) AppendParts(dst, key []byte) []byte {
	for i := range s.parts {
		if i > 0 {
			dst = append(dst, s.separator...)
		}
		if begin, end, found := s.locate(key, &s.parts[i]); found && begin >= 0 && end >= begin {
			dst = append(dst, key[begin:end]...)
		}
	}
	return dst
}

// Hash returns KeyFieldBasedPartitioner's hash of the parts of key.
func (s *Spec) Hash(key []byte) int32 {
	var hash int32
	for i := range s.parts {
		begin, end, found := s.locate(key, &s.parts[i])
		if !found || begin < 0 || end < begin {
			continue
		}
		hash = writable.HashOn(hash, key[begin:end])
	}
	return hash
}
