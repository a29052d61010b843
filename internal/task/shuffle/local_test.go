package shuffle

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"bobbin/internal/sys/mapped"
)

func TestDamageAnywhereInALargeSegmentIsFound(t *testing.T) {
	const offset = 7
	for _, size := range []int{2 * mapped.WorthIt, 2*mapped.WorthIt + 9} {
		whole, path := make([]byte, offset+size), filepath.Join(t.TempDir(), dataName)
		_, _ = rand.NewChaCha8([32]byte{}).Read(whole)
		whole = binary.BigEndian.AppendUint32(whole, crc32.ChecksumIEEE(whole[offset:]))
		verify := func(content []byte) error {
			check(t, os.WriteFile(path, content, 0o600))
			file, err := os.Open(path)
			check(t, err)
			defer file.Close()
			return verifyInPlace(t.Context(), file, extent{offset: offset, size: int64(size)}, make([]byte, 4096))
		}
		check(t, verify(whole))
		for _, at := range []int{offset, offset + mapped.WorthIt, offset + size - 1, len(whole) - 1} {
			damaged := slices.Clone(whole)
			damaged[at]++
			if verify(damaged) == nil {
				t.Errorf("%d bytes pass with byte %d changed", size, at)
			}
			if verify(whole[:at]) == nil {
				t.Errorf("%d bytes pass when cut at %d", size, at)
			}
		}
	}
}
