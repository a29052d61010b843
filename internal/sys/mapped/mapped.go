// Package mapped looks at a local file where it lies in the page cache, which saves the copy that a read makes.
// Whatever goes wrong is left for a read to report.
package mapped

import (
	"os"
	"runtime/debug"
)

const (
	// windowSize is how much is mapped at once. It counts as the process's memory.
	windowSize = 8 << 20
	// WorthIt is the size below which a read is faster.
	WorthIt = 512 << 10
)

// Range is a part of a file, which is looked at from its start to its end. It must be closed.
type Range struct {
	File *os.File
	End  int64

	window []byte
	start  int64
}

// Look calls do with up to size bytes from an offset on, and reports whether that worked. Should the file be cut
// short meanwhile, do is stopped. So after it, and until the next call, the bytes are fit only for a system call.
func (r *Range) Look(offset int64, size int, do func([]byte)) (ok bool) {
	end := min(offset+int64(size), r.End)
	if offset < r.start || end > r.start+int64(len(r.window)) {
		r.Close()
		r.start = offset &^ int64(os.Getpagesize()-1)
		if r.window = load(r.File, r.start, int(min(max(r.start+windowSize, end), r.End)-r.start)); r.window == nil {
			return false
		}
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			if _, isFault := cause.(interface{ Addr() uintptr }); !isFault {
				panic(cause)
			}
		}
	}()
	do(r.window[offset-r.start : end-r.start : end-r.start])
	return true
}

// Close leaves the file open.
func (r *Range) Close() {
	if r.window != nil {
		unload(r.window)
		r.window = nil
	}
}
