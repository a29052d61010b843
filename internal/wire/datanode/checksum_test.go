package datanode

import (
	"bytes"
	"hash/crc32"
	"testing"
)

func TestJoin(t *testing.T) {
	data := bytes.Repeat([]byte("warp and weft"), 100_000)
	for _, name := range []string{"CRC32", "CRC32C"} {
		c := Checksum{Type: ChecksumTypes[name]}
		crc := func(data []byte) uint32 { return crc32.Checksum(data, c.table()) }
		for _, at := range []int{0, 1, 512, 70_001, len(data)} {
			if got := c.Join(crc(data[:at]), crc(data[at:]), int64(len(data)-at)); got != crc(data) || c.Name() != name {
				t.Errorf("%s, parted at %d: got %08x", name, at, got)
			}
		}
	}
}
