package slab

import "golang.org/x/sys/unix"

// preferHugePages saves page faults and TLB misses in a large slab. Both ends
// keep small pages, so that a slab that is hardly used costs little.
func preferHugePages(b []byte) {
	if len(b) > 3*hugePage {
		_ = unix.Madvise(b[hugePage:len(b)-hugePage], unix.MADV_HUGEPAGE)
	}
}

func dropPages(b []byte) { _ = unix.Madvise(b, unix.MADV_DONTNEED) }
