// Package stream is what a format implements, and the files that it does so on: a [Source] to read
// records from, and a [Sink] to write them to. Both are concrete, so that a record costs no call
// through an interface below the format's own.
package stream

import (
	"fmt"
	"math"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format/codec"
	"bobbin/internal/hadoop/writable"
)

// An Input is an input format with its settings. It is safe for concurrent use.
type Input interface {
	Traits() Traits
	// Open starts on the source's part. The parts of a file together give each record once.
	Open(*Source) (Records, error)
}

// Traits are what has to be known of an input format before any file is read.
type Traits struct {
	Key, Value writable.Kind
	KindsVary  bool // only the files know the kinds
	Cuts       Cuts
	MinSplit   int64
	Text       bool // a file may be compressed whatever its name, and a binary one is refused
	Headed     bool // a file's header may show that only Java can read it
	Delimited  bool // it honours textinputformat.record.delimiter
	Marked     bool // its records lie between marks in the text, and are not lines
	// DataFile is the file that stands for a folder among the inputs, where Beside are all its others.
	DataFile string
	Beside   []string
}

// Cuts says which of a format's files can be cut.
type Cuts int

// A file that cannot be cut is one split.
const (
	PlainOrBzip2 Cuts = iota
	PlainOnly
	Always // it has compression of its own, and its suffix means nothing
	Never
)

// A Cutter is an Input that cuts files by what they hold.
type Cutter interface {
	// Cut gives at most limit parts.
	Cut(fsys hdfsio.FS, file hdfsio.Info, limit int) ([]hdfsio.Part, error)
	// Rule completes the sentence "there are so many splits:".
	Rule() string
}

// Records is one format's view of one source.
type Records interface {
	Kinds() (key, value writable.Kind)
	// Next returns a record, or io.EOF. Its memory is good until the next call.
	Next() (key, value []byte, err error)
}

// Lines are Records of plain lines that can be given many at once.
type Lines interface {
	// Plain reports whether NextLines may be used.
	Plain() bool
	NextLines() (block []byte, records int, err error)
	// Verbatim reports whether the last block is as it was in the stream.
	Verbatim() bool
}

// An Output is an output format with its settings. It is safe for concurrent use.
type Output interface {
	// Check refuses kinds that the format cannot hold.
	Check(key, value writable.Kind) error
	// Open starts on a file that has yet to be created.
	Open(file Sink, key, value writable.Kind) FileWriter
}

// Compression gives the job's codec for its output, or nil if it asks for none.
type Compression func() (*codec.Codec, error)

// A FileWriter writes one file, which it creates with the first record unless told to sooner.
type FileWriter interface {
	Writer
	Create() error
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

// The properties that messages name.
const (
	LimitProperty  = "bobbin.record.max.bytes"
	DetectProperty = "bobbin.input.detect"
)

// DefaultLimit is the size of the largest record, unless a job says otherwise.
const DefaultLimit = 512 << 20

// Settings are those of every format.
type Settings struct {
	Limit  int64 // the size of the largest record
	Codecs *codec.Set
	Detect bool // the text formats go by a file's content
}

// ReadSettings reads them.
func ReadSettings(r *conf.Reader) Settings {
	s := Settings{Limit: r.Size(LimitProperty, DefaultLimit), Codecs: codec.NewSet(r), Detect: r.Bool(DetectProperty, true)}
	if s.Limit < 1 || s.Limit > math.MaxInt32 {
		r.Reject(LimitProperty, "at least 1 and under 2g")
	}
	return s
}

// A TooLongError refuses a record.
type TooLongError struct{ Limit int64 }

func (e *TooLongError) Error() string {
	return fmt.Sprintf("a record is longer than %d bytes; check the format and the record delimiter, or raise %s", e.Limit, LimitProperty)
}
