package keyfield

import (
	"encoding/binary"

	"bobbin/internal/hadoop/writable"
	"bobbin/internal/sys/vector"
)

// A sort key is the encoding of each part in turn. No encoding is a prefix of another, so reversing
// a part's order is inverting its bytes.
//
//	missing     00 00
//	backwards   00 01 length:4       the end lies before the beginning; Hadoop compares the lengths
//	text        bytes 00 02          with each 00 in bytes written as 00 03
//	number      see number.go; it never starts with 00
const (
	escape    = 0
	missing   = 0
	backwards = 1
	endOfText = 2
	zeroByte  = 3
)

// AppendSortKey appends bytes that compare as KeyFieldBasedComparator compares key.
func (s *Spec) AppendSortKey(dst, key []byte) []byte {
	for i := range s.parts {
		p, start := &s.parts[i], len(dst)
		begin, end, found := s.locate(key, p)
		text := key
		if begin < 0 {
			// Hadoop reads the byte before the key, which is the end of its serialized length.
			text = append(writable.AppendVInt(nil, int64(len(key))), key...)
			text, begin, end = text[len(text)-len(key)-1:], 0, end+1
		}
		switch {
		case !found:
			dst = append(dst, escape, missing)
		case p.numeric:
			dst = appendNumber(dst, text[begin:max(begin, end)], text[begin])
		case end < begin:
			dst = binary.BigEndian.AppendUint32(append(dst, escape, backwards), uint32(end-begin))
		default:
			dst = appendText(dst, text[begin:end])
		}
		if p.reverse {
			invert(dst[start:])
		}
	}
	return dst
}

func appendText(dst, text []byte) []byte {
	for {
		zero := vector.IndexByte(text, 0)
		if zero < 0 {
			return append(vector.Append(dst, text), escape, endOfText)
		}
		dst = append(append(dst, text[:zero]...), escape, zeroByte)
		text = text[zero+1:]
	}
}

func invert(encoded []byte) {
	for ; len(encoded) >= 4; encoded = encoded[4:] {
		binary.LittleEndian.PutUint32(encoded, ^binary.LittleEndian.Uint32(encoded))
	}
	for i := range encoded {
		encoded[i] = ^encoded[i]
	}
}
