//go:build linux || darwin

package disks

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// Same reports whether two files are on one disk.
func Same(a, b fs.FileInfo) bool {
	return a.Sys().(*syscall.Stat_t).Dev == b.Sys().(*syscall.Stat_t).Dev
}

// freeSpace is a variable for tests.
var freeSpace = func(dir string) (int64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, err
	}
	return int64(min(float64(stat.Bavail)*float64(stat.Bsize), 1<<62)), nil
}
