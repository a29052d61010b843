//go:build !linux && !darwin

package disks

import "io/fs"

// Same takes any two files to be on one disk.
func Same(_, _ fs.FileInfo) bool { return true }

// freeSpace takes all disks for equally roomy.
var freeSpace = func(string) (int64, error) { return 1 << 62, nil }
