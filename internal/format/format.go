// Package format turns bytes into records and back. Each format is a folder below this one and a row
// in table.go. What works with any of them is here: listing, cutting and combining input, and lazy and
// keyed output.
//
// NewInput and NewOutput compile a job's settings once and may be shared. A
// Reader or Writer belongs to one goroutine. Keys and values are the payloads
// of package writable.
package format

import (
	"errors"
	"io"
	"os"

	"bobbin/internal/hadoop/writable"
)

// A Reader gives the records of one split. The splits of a file together give
// each record once. Errors name the file and offset.
type Reader interface {
	// Kinds is the same for the whole split.
	Kinds() (key, value writable.Kind)
	// Next returns a record, or io.EOF. Its memory must not be touched once
	// the next call to Next, NextLines or Close has begun.
	Next() (key, value []byte, err error)
	Progress() float64
	BytesRead() int64
	// Position tells how far reading has got.
	Position() (path string, offset int64)
	// Skipped counts the records left out as Hadoop leaves them out; see Input.SkipNotice.
	Skipped() int64
	Close() error
}

// UnlessEOF returns nil for the end of a Reader's records, and any other error as it is.
func UnlessEOF(err error) error {
	// Only the bare value is an end; a wrapped one is a file cut short.
	if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil {
		return nil
	}
	return err
}

// A BlockReader is a Reader of plain lines that can give many values at once.
type BlockReader interface {
	// NextLines returns the values, each ending in one \n, and how many end in
	// the block, which has Next's lifetime. A long line comes in pieces, so that
	// it takes no memory. A Reader is read with either Next or NextLines.
	NextLines() (block []byte, records int, err error)
	// Origin returns the local file that holds the last block byte for byte,
	// and where the block ends in it. The file is nil if there is none. Such a block, unless it is
	// small, may be the file's own pages, and is then fit only for a system call.
	Origin() (file *os.File, end int64)
}
