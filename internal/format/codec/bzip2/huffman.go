package bzip2

const (
	maxCodeLength = 20
	maxSymbols    = 258
	quickBits     = 10
)

// A huffman table decodes a canonical code. Short codes take one look-up.
type huffman struct {
	quick  [1 << quickBits]uint16    // symbol<<4 | length, or 0 for a longer code
	limit  [maxCodeLength + 1]uint32 // the first code of each length that is not in use
	offset [maxCodeLength + 1]int32  // from a code to its place in sorted
	sorted [maxSymbols]uint16
}

// read takes the code lengths, each given as steps from the one before.
func (h *huffman) read(in *bitReader, symbols int) error {
	var lengths [maxSymbols]uint8
	length := in.read(5)
	for i := range symbols {
		for length >= 1 && length <= maxCodeLength && in.read(1) == 1 {
			length += 1 - 2*in.read(1)
		}
		if length < 1 || length > maxCodeLength {
			return corrupt("a code length is out of range")
		}
		lengths[i] = uint8(length)
	}
	clear(h.quick[:])
	code, place := uint32(0), int32(0)
	for length := uint8(1); length <= maxCodeLength; length++ {
		code <<= 1
		h.offset[length] = place - int32(code)
		for symbol, l := range lengths[:symbols] {
			if l != length {
				continue
			}
			if code>>length != 0 {
				return corrupt("a table has too many codes")
			}
			if length <= quickBits {
				spare := quickBits - length
				for i := range uint32(1) << spare {
					h.quick[code<<spare|i] = uint16(symbol)<<4 | uint16(length)
				}
			}
			h.sorted[place] = uint16(symbol)
			code, place = code+1, place+1
		}
		h.limit[length] = code
	}
	return nil
}

// decode returns the next symbol, or -1 for a code that is not in the table.
func (h *huffman) decode(in *bitReader) int {
	if in.count < maxCodeLength {
		in.refill()
	}
	if entry := h.quick[in.bits>>(64-quickBits)]; entry != 0 {
		in.bits <<= entry & 15
		in.count -= uint(entry & 15)
		return int(entry >> 4)
	}
	for length := uint(quickBits + 1); length <= maxCodeLength; length++ {
		if code := uint32(in.bits >> (64 - length)); code < h.limit[length] {
			in.read(length)
			return int(h.sorted[int32(code)+h.offset[length]])
		}
	}
	return -1
}
