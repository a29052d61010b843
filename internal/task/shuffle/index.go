package shuffle

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

const (
	dataName  = "file.out"
	indexName = "file.out.index"

	checksumSize     = 4
	indexEntrySize   = 24
	indexTrailerSize = 8

	// maxPartitions bounds the index that is read into memory.
	maxPartitions = 1 << 20
)

// extent is where a partition's payload lies in the data file.
type extent struct {
	offset, size int64
}

func encodeIndex(extents []extent) []byte {
	b := make([]byte, 0, len(extents)*indexEntrySize+indexTrailerSize)
	for _, e := range extents {
		b = binary.BigEndian.AppendUint64(b, uint64(e.offset))
		b = binary.BigEndian.AppendUint64(b, uint64(e.size))
		b = binary.BigEndian.AppendUint64(b, uint64(e.size+checksumSize))
	}
	return binary.BigEndian.AppendUint64(b, uint64(crc32.ChecksumIEEE(b)))
}

func decodeIndex(b []byte) ([]extent, error) {
	if len(b)%indexEntrySize != indexTrailerSize {
		return nil, fmt.Errorf("the index is cut short at %d bytes", len(b))
	}
	entries, trailer := b[:len(b)-indexTrailerSize], b[len(b)-indexTrailerSize:]
	if binary.BigEndian.Uint64(trailer) != uint64(crc32.ChecksumIEEE(entries)) {
		return nil, errors.New("the index does not match its checksum")
	}
	extents := make([]extent, len(entries)/indexEntrySize)
	for i := range extents {
		entry := entries[i*indexEntrySize:]
		e := extent{int64(binary.BigEndian.Uint64(entry)), int64(binary.BigEndian.Uint64(entry[8:]))}
		stored := int64(binary.BigEndian.Uint64(entry[16:]))
		if e.offset < 0 || !validLengths(e.size, stored) || e.offset+stored < 0 {
			return nil, fmt.Errorf("the index entry of partition %d is impossible", i)
		}
		extents[i] = e
	}
	return extents, nil
}

func validLengths(payload, stored int64) bool {
	return stored >= checksumSize && payload == stored-checksumSize
}
