package keyfield

import (
	"bytes"
	"encoding/binary"
)

// A number is encoded as its magnitude, inverted if it is negative:
//
//	count    80+n for n whole digits after the leading zeros, or FE n:4 for a long run
//	digits   two to a byte
//	tail     FF fraction 00, or else one byte that ranks what follows the digits
//
// KeyFieldBasedComparator's -n is not a consistent order on every mixture of spellings: it has
// 01 < 1, yet both equal to 1.0. Where it contradicts itself, its strict verdicts are kept and
// its ties are broken.
const (
	shortCount  = 0x80
	longCount   = 0xFE
	hasFraction = 0xFF
	notADigit   = 1
)

// appendNumber encodes a field. first is the byte at which the field starts, even if it is empty.
func appendNumber(dst, field []byte, first byte) []byte {
	if first != '-' {
		return appendMagnitude(dst, field, first)
	}
	if len(field) <= 1 {
		return appendMagnitude(dst, nil, '0')
	}
	if isZero(field[1:]) {
		return appendMagnitude(dst, field[1:], '0')
	}
	start := len(dst)
	dst = appendMagnitude(dst, field[1:], first)
	invert(dst[start:])
	return dst
}

func isZero(text []byte) bool {
	rest := skipZeros(text)
	if len(rest) > 0 && rest[0] == '.' {
		rest = skipZeros(rest[1:])
	}
	return len(rest) < len(text) && countDigits(rest) == 0
}

func appendMagnitude(dst, text []byte, first byte) []byte {
	text = skipZeros(text)
	n := countDigits(text)
	if n < longCount-shortCount {
		dst = append(dst, byte(shortCount+n))
	} else {
		dst = binary.BigEndian.AppendUint32(append(dst, longCount), uint32(n))
	}
	i := 0
	for ; i+8 <= n; i += 8 {
		digits := binary.LittleEndian.Uint64(text[i:])
		digits = (digits&0x000f000f000f000f<<4 | digits>>8&0x000f000f000f000f)
		digits = (digits | digits>>8) & 0x0000ffff0000ffff
		dst = binary.LittleEndian.AppendUint32(dst, uint32(digits|digits>>16))
	}
	for ; i+1 < n; i += 2 {
		dst = append(dst, text[i]<<4|text[i+1]&0xF)
	}
	if n%2 == 1 {
		dst = append(dst, text[n-1])
	}

	// Hadoop parts equal digits by the byte after them or, if there is none, by the field's first.
	next, rest := first, text[n:]
	if len(rest) > 0 && rest[0] != '.' {
		next = rest[0]
	} else if fraction := significant(rest); len(fraction) > 0 {
		return appendFraction(dst, fraction)
	}
	return append(dst, rank(next))
}

// significant returns what counts after the decimal point that text starts with. Hadoop reads on
// past other characters, so it orders 1.2.3 before 1.2.4.
func significant(text []byte) []byte {
	if len(text) == 0 {
		return nil
	}
	text = bytes.TrimRight(text[1:], "0")
	for len(text) > 0 && !isDigit(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func appendFraction(dst, fraction []byte) []byte {
	dst = append(dst, hasFraction)
	for _, b := range fraction {
		if !isDigit(b) {
			b = notADigit
		}
		dst = append(dst, b)
	}
	return append(dst, 0)
}

// rank orders bytes as Java's signed ones. A bare decimal point ranks as 0, which frees the top value.
func rank(b byte) byte {
	if b == '.' {
		b = '0'
	}
	if int8(b) > '.' {
		b--
	}
	return b ^ 0x80
}

func skipZeros(text []byte) []byte {
	for len(text) > 0 && text[0] == '0' {
		text = text[1:]
	}
	return text
}

func countDigits(text []byte) int {
	const highHalves, threes, sixes = 0xf0f0f0f0f0f0f0f0, 0x3030303030303030, 0x0606060606060606
	n := 0
	for ; n+8 <= len(text); n += 8 {
		if word := binary.LittleEndian.Uint64(text[n:]); word&highHalves != threes || (word+sixes)&highHalves != threes {
			break
		}
	}
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func isDigit(b byte) bool { return b-'0' < 10 }
