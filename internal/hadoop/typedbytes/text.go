package typedbytes

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"

	"bobbin/internal/hadoop/javafmt"
)

// AppendText appends what TypedBytesWritable.toString gives for a value:
// [a, b] for a vector or list, {k=v} in key order for a map, and hex for bytes.
// Data that is no value is shown as hex.
func AppendText(dst, value []byte) []byte {
	if _, err := Size(value); err != nil {
		return hex.AppendEncode(dst, value)
	}
	dst, _ = appendText(dst, value)
	return dst
}

// appendText prints the checked value at the start of data.
func appendText(dst, data []byte) (out, rest []byte) {
	body := data[1:]
	switch data[0] {
	case Byte:
		return strconv.AppendInt(dst, int64(int8(body[0])), 10), body[1:]
	case Bool:
		return strconv.AppendBool(dst, body[0] != 0), body[1:]
	case Int:
		return strconv.AppendInt(dst, int64(int32(binary.BigEndian.Uint32(body))), 10), body[4:]
	case Long:
		return strconv.AppendInt(dst, int64(binary.BigEndian.Uint64(body)), 10), body[8:]
	case Float:
		return javafmt.AppendFloat(dst, math.Float32frombits(binary.BigEndian.Uint32(body))), body[4:]
	case Double:
		return javafmt.AppendDouble(dst, math.Float64frombits(binary.BigEndian.Uint64(body))), body[8:]
	case List:
		dst, rest = appendItems(dst, body, math.MaxInt)
		return dst, rest[1:]
	}
	n, body := int(binary.BigEndian.Uint32(body)), body[4:]
	switch data[0] {
	case Vector:
		return appendItems(dst, body, n)
	case Map:
		return appendMap(dst, body, n)
	case String:
		return javafmt.AppendString(dst, body[:n]), body[n:]
	}
	return hex.AppendEncode(dst, body[:n]), body[n:]
}

func appendItems(dst, data []byte, count int) (out, rest []byte) {
	dst = append(dst, '[')
	for i := 0; i < count && data[0] != endOfList; i++ {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst, data = appendText(dst, data)
	}
	return append(dst, ']'), data
}

func appendMap(dst, data []byte, count int) (out, rest []byte) {
	type entry struct{ key, value []byte }
	entries := make([]entry, count)
	for i := range entries {
		keySize, _ := Size(data)
		valueSize, _ := Size(data[keySize:])
		entries[i], data = entry{data[:keySize], data[keySize:]}, data[keySize+valueSize:]
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return compare(a.key, b.key) })
	dst = append(dst, '{')
	for i, e := range entries {
		last := i == len(entries)-1
		if !last && compare(e.key, entries[i+1].key) == 0 {
			continue // as in a TreeMap, the later value wins
		}
		dst, _ = appendText(dst, e.key)
		dst, _ = appendText(append(dst, '='), e.value)
		if !last {
			dst = append(dst, ", "...)
		}
	}
	return append(dst, '}'), data
}

// compare is Java's natural order. Keys that Java cannot compare go by type
// code and then by their bytes.
func compare(a, b []byte) int {
	code := objectType(a[0])
	if other := objectType(b[0]); code != other {
		return cmp.Compare(code, other)
	}
	switch code {
	case Byte, Int, Long:
		return cmp.Or(cmp.Compare(int8(a[1]), int8(b[1])), bytes.Compare(a, b))
	case Float, Double:
		if a[1]&b[1] >= 0x80 {
			return bytes.Compare(b, a)
		}
		return cmp.Or(cmp.Compare(int8(a[1]), int8(b[1])), bytes.Compare(a, b))
	case String:
		return slices.Compare(utf16.Encode(bytes.Runes(a[5:])), utf16.Encode(bytes.Runes(b[5:])))
	case Bytes:
		return bytes.Compare(a[5:], b[5:])
	}
	return bytes.Compare(a, b)
}

func objectType(code byte) byte {
	if code >= Writable {
		return Bytes
	}
	return code
}
