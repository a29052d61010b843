package bzip2

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

// checksum is CRC-32 with the bits of every byte, and of the result, in the
// other order, which lets hash/crc32 do the work.
func checksum(data []byte) uint32 {
	var mirrored [1024]byte
	crc := uint32(0)
	for len(data) > 0 {
		n := copy(mirrored[:], data)
		for i := 0; i < n; i += 8 {
			binary.BigEndian.PutUint64(mirrored[i:], bits.Reverse64(binary.LittleEndian.Uint64(mirrored[i:])))
		}
		crc, data = crc32.Update(crc, crc32.IEEETable, mirrored[:n]), data[n:]
	}
	return bits.Reverse32(crc)
}
