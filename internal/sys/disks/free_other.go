//go:build !linux && !darwin

package disks

// freeSpace takes all disks for equally roomy.
var freeSpace = func(string) (int64, error) { return 1 << 62, nil }
