//go:build !linux

package proc

import "os"

// Pipe is our end of one of a program's streams.
type Pipe = os.File
