package vector

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// short is the longest field for which a call to the runtime costs more than the work. Fields nearly always
// lie in a larger buffer, so these functions read past their ends.
const short = 32

// Append is append for a field that is likely to be short. It may change the spare room of dst, which must
// not hold the field.
func Append(dst, field []byte) []byte {
	if len(field) > short || cap(field) < short || cap(dst)-len(dst) < short {
		return append(dst, field...)
	}
	to, from := (*[short]byte)(dst[len(dst):cap(dst)]), (*[short]byte)(field[:short])
	*(*[16]byte)(to[:]) = [16]byte(from[:])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	return dst[:len(dst)+len(field)]
}

// IndexByte is bytes.IndexByte for a byte that is likely to be near.
func IndexByte(text []byte, c byte) int {
	if cap(text) >= 16 {
		const ones, tops = 0x0101010101010101, 0x8080808080808080
		start := (*[16]byte)(text[:16])
		x, y := binary.LittleEndian.Uint64(start[:])^ones*uint64(c), binary.LittleEndian.Uint64(start[8:])^ones*uint64(c)
		at := bits.TrailingZeros64((x-ones)&^x&tops) / 8
		if at += bits.TrailingZeros64((y-ones)&^y&tops) / 8 & -(at / 8); at < min(len(text), 16) {
			return at
		} else if len(text) <= 16 {
			return -1
		}
	}
	return bytes.IndexByte(text, c)
}
