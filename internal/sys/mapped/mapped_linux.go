package mapped

import (
	"os"

	"golang.org/x/sys/unix"
)

// load maps only what seems to be in memory, since a page fault that waits for a disk holds up Go's scheduler.
func load(file *os.File, offset int64, size int) []byte {
	var last [1]byte
	if n, _ := unix.Preadv2(int(file.Fd()), [][]byte{last[:]}, offset+int64(size)-1, unix.RWF_NOWAIT); n < 1 {
		return nil
	}
	window, err := unix.Mmap(int(file.Fd()), offset, size, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil
	}
	return window
}

func unload(window []byte) { _ = unix.Munmap(window) }
