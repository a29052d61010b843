// Package format holds the stock input and output formats.
//
// NewInput and NewOutput compile a job's settings once and may be shared. A
// Reader or Writer belongs to one goroutine. Keys and values are the payloads
// of package writable.
package format

import (
	"os"

	"fmt"
	"math"
	"strings"

	"bobbin/conf"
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

// A BlockReader is a Reader of plain lines that can give many values at once.
type BlockReader interface {
	// NextLines returns the values, each ending in one \n, and how many end in
	// the block, which has Next's lifetime. A long line comes in pieces, so that
	// it takes no memory. A Reader is read with either Next or NextLines.
	NextLines() (block []byte, records int, err error)
	// Origin returns the local file that holds the last block byte for byte,
	// and where the block ends in it. The file is nil if there is none.
	Origin() (file *os.File, end int64)
}

// A Writer writes one task's output. It must be closed, also after an error.
type Writer interface {
	Write(key, value []byte) error
	// Close completes the files. A second call does nothing.
	Close() error
	BytesWritten() int64
}

// A BlockWriter is a Writer of Text that can take a command's lines as they come.
type BlockWriter interface {
	// WriteLines writes lines that each end in one \n. A line's key is its
	// first keyFields fields, and its value is what follows the next separator.
	WriteLines(block, separator []byte, keyFields int) error
}

const (
	limitProperty = "bobbin.record.max.bytes"
	defaultLimit  = 512 << 20
)

// RecordLimit returns the size of the largest record that the job accepts.
func RecordLimit(cfg *conf.Config) (int64, error) {
	r := cfg.Read()
	limit := r.Size(limitProperty, defaultLimit)
	if limit < 1 || limit > math.MaxInt32 {
		r.Reject(limitProperty, "at least 1 and under 2g")
	}
	return limit, r.Err()
}

// A TooLongError refuses a record.
type TooLongError struct{ Limit int64 }

func (e *TooLongError) Error() string {
	return fmt.Sprintf("a record is longer than %d bytes; check the format and the record delimiter, or raise %s", e.Limit, limitProperty)
}

// stockName returns the short name of one of Hadoop's classes, and any other name as it is.
func stockName(class string) string {
	dot := strings.LastIndexByte(class, '.')
	switch strings.TrimPrefix(class[:max(dot, 0)], "org.apache.hadoop.") {
	case "mapred", "mapred.lib", "streaming", "mapreduce.lib.input", "mapreduce.lib.output":
		return class[dot+1:]
	}
	return class
}
