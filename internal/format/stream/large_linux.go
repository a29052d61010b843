package stream

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// growLarge keeps a long record outside Go's heap, where the kernel can enlarge
// it without a copy. So a record costs its own size, and only until it is freed.
func growLarge(buf []byte, size int) (grown []byte, err error) {
	if buf == nil {
		grown, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	} else {
		grown, err = unix.Mremap(buf, size, unix.MREMAP_MAYMOVE)
	}
	if err != nil {
		return nil, fmt.Errorf("getting %d bytes for a long record: %w", size, err)
	}
	return grown, nil
}

func freeLarge(buf []byte) {
	if buf != nil {
		_ = unix.Munmap(buf) // fails only for memory that growLarge did not give
	}
}
