package writable

import (
	"encoding/binary"
	"math"
)

// HashBytes is WritableComparator.hashBytes, the hashCode of a Text.
func HashBytes(data []byte) int32 { return HashOn(1, data) }

// HashOn goes on with such a hash.
func HashOn(h int32, data []byte) int32 {
	for ; len(data) >= 4; data = data[4:] {
		h = h*(31*31*31*31) + int32(int8(data[0]))*(31*31*31) + int32(int8(data[1]))*(31*31) +
			int32(int8(data[2]))*31 + int32(int8(data[3]))
	}
	for _, b := range data {
		h = 31*h + int32(int8(b))
	}
	return h
}

// Hash returns the datum's hashCode.
func (k Kind) Hash(payload []byte) int32 {
	switch k {
	case Text, Bytes, TypedBytes, UTF8:
		return HashBytes(payload)
	case Null:
		return 0
	case Boolean:
		if bigEndian(payload) != 0 {
			return 0
		}
		return 1
	case Float, Double:
		return int32(k.floatBits(payload))
	case MD5:
		return int32(bigEndian(payload[:min(4, len(payload))]))
	case Map, SortedMap:
		return k.hashMap(payload)
	}
	return int32(k.Integer(payload))
}

// SortsAsBytes reports whether payloads are their own sort keys.
func (k Kind) SortsAsBytes() bool {
	switch k {
	case Long, Int, Short, Byte, VLong, VInt, Float, Double:
		return false
	}
	return true
}

// AppendSortKey appends bytes whose order is that of the class's compareTo.
func (k Kind) AppendSortKey(dst, payload []byte) []byte {
	const sign = 1 << 63
	switch {
	case k.SortsAsBytes():
		return append(dst, payload...)
	case k != Float && k != Double:
		return binary.BigEndian.AppendUint64(dst, uint64(k.Integer(payload))^sign)
	}
	bits := k.floatBits(payload)
	if k == Float {
		bits <<= 32
	}
	if bits&sign != 0 {
		return binary.BigEndian.AppendUint64(dst, ^bits)
	}
	return binary.BigEndian.AppendUint64(dst, bits|sign)
}

// floatBits gives every NaN the same bits, as Java does.
func (k Kind) floatBits(payload []byte) uint64 {
	bits := bigEndian(payload)
	switch {
	case k == Float && math.IsNaN(float64(math.Float32frombits(uint32(bits)))):
		return 0x7fc00000
	case k == Double && math.IsNaN(math.Float64frombits(bits)):
		return 0x7ff8000000000000
	}
	return bits
}
