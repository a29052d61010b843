// Package javafmt prints numbers and strings as Java 8 to 17 print them, since
// those bytes end up in a job's output.
package javafmt

import (
	"bytes"
	"math"
	"strconv"
)

// AppendDouble appends Double.toString(v).
func AppendDouble(dst []byte, v float64) []byte { return appendFloat(dst, v, double) }

// AppendFloat appends Float.toString(v).
func AppendFloat(dst []byte, v float32) []byte { return appendFloat(dst, float64(v), single) }

type precision struct {
	size      int // in bits
	mantissa  int // significant bits of a normal number
	minNormal float64
}

var (
	single = precision{32, 24, 0x1p-126}
	double = precision{64, 53, 0x1p-1022}
)

func appendFloat(dst []byte, v float64, p precision) []byte {
	if math.IsNaN(v) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(v) {
		dst, v = append(dst, '-'), -v
	}
	switch {
	case math.IsInf(v, 0):
		return append(dst, "Infinity"...)
	case v == 0:
		return append(dst, "0.0"...)
	}
	var scratch [32]byte
	digits, point := decimal(scratch[:0], v, p)
	digits = bytes.TrimRight(digits, "0")
	switch {
	case point < -2 || point > 7:
		dst = appendFraction(append(dst, digits[0]), digits[1:])
		return strconv.AppendInt(append(dst, 'E'), int64(point-1), 10)
	case point <= 0:
		return append(append(dst, "0.00"[:2-point]...), digits...)
	case point >= len(digits):
		return appendFraction(append(append(dst, digits...), "000000"[:point-len(digits)]...), nil)
	}
	return appendFraction(append(dst, digits[:point]...), digits[point:])
}

func appendFraction(dst, digits []byte) []byte {
	if len(digits) == 0 {
		return append(dst, ".0"...)
	}
	return append(append(dst, '.'), digits...)
}

// decimal gives the digits of a positive v, which is 0.digits times 10^point.
// They are the shortest that identify v, but for large numbers, subnormal
// numbers and powers of two, where Java before 19 often prints more.
func decimal(dst []byte, v float64, p precision) (digits []byte, point int) {
	fraction, exponent := math.Frexp(v)
	switch {
	case v < 0x1p63 && v == math.Trunc(v):
		return integerDigits(dst, uint64(v), exponent-p.mantissa-2)
	case exponent > p.mantissa || fraction == 0.5 || v < p.minNormal:
		return generatedDigits(dst, v, p)
	}
	text := strconv.AppendFloat(dst, v, 'e', -1, p.size)
	e := bytes.IndexByte(text, 'e')
	power, _ := strconv.Atoi(string(text[e+1:]))
	if e == 1 {
		return text[:1], power + 1
	}
	text[1] = text[0]
	return text[1:e], power + 1
}

// integerDigits rounds away only those decimal places that spareBits cover.
func integerDigits(dst []byte, n uint64, spareBits int) (digits []byte, point int) {
	unit := uint64(1)
	for spareBits > 0 && unit*10 <= 1<<spareBits {
		unit *= 10
	}
	digits = strconv.AppendUint(dst, (n+unit/2)/unit*unit, 10)
	return digits, len(digits)
}
