package sorter

import "encoding/binary"

// shortKey is the longest that is hashed and compared a word at a time.
const shortKey = 32

// wordMasks[n] keeps the first n bytes of four words.
var wordMasks = func() (masks [shortKey + 1][4]uint64) {
	for n := range masks {
		for i := range masks[n] {
			masks[n][i] = 1<<(8*min(max(n-8*i, 0), 8)) - 1
		}
	}
	return masks
}()

// firstWords returns the first sixteen bytes of b, padded with zeros, as two
// little-endian words. Keys nearly always lie in a larger buffer, so it reads
// past their end and masks, which avoids a branch on the length.
func firstWords(b []byte) (first, second uint64) {
	if cap(b) < 16 {
		var padded [16]byte
		copy(padded[:], b)
		return binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])
	}
	return maskedWords((*[16]byte)(b[:16]), len(b))
}

func maskedWords(b *[16]byte, length int) (first, second uint64) {
	mask := &wordMasks[min(uint(length), 16)]
	return binary.LittleEndian.Uint64(b[:8]) & mask[0], binary.LittleEndian.Uint64(b[8:]) & mask[1]
}
