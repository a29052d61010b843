package executor

import (
	"context"
	"io"

	"bobbin/hdfsio"
	"bobbin/internal/hadoop/counters"
	"bobbin/internal/task/shuffle"
)

// Attempt says what one run of a task reads and where it may write. Its local
// folders are absolute paths.
type Attempt struct {
	ID        string // attempt_..._m_000000_0
	Partition int    // the task's number
	FS        hdfsio.FS
	Split     hdfsio.Split // a map's input
	Shuffle   Shuffle      // how map output reaches a reduce

	// WorkDir is the program's working folder, where the shipped files are.
	WorkDir string
	// ScratchDir takes spills and is the program's TMPDIR. The caller makes
	// it and removes it.
	ScratchDir string
	// OutputDir is the attempt's own temporary output folder on FS. It exists.
	OutputDir string
	// MapOutputDir is where a map leaves its output for the reducers.
	MapOutputDir string

	// MemoryBudget bounds the sort buffer, in bytes. 0 means
	// mapreduce.task.io.sort.mb.
	MemoryBudget int64
	// MemoryLimit is the resident size, in bytes, above which the program and
	// its descendants are killed. 0 means no limit.
	MemoryLimit int64
	// MaxRecords makes a map read only its first records. 0 means all.
	MaxRecords int64

	// Stderr gets the program's stderr less its reporter lines. It may be nil.
	Stderr io.Writer
	// Progress is kept up to date while the attempt runs. It may be nil.
	Progress *Progress
}

// Shuffle says where a reduce attempt finds the maps' output.
type Shuffle struct {
	Fetcher Fetcher
	Source  shuffle.Source
	Maps    int // how many maps deliver output
	// Shelf, if set, takes a map's output in place of MapOutputDir where that is small.
	Shelf *shuffle.Shelf
}

// Result is what an attempt has to report, whether or not it failed.
type Result struct {
	Counters   counters.Set
	Notices    []string // losses that were kept to match Hadoop, with their counts
	StderrTail string
	PeakRSS    int64 // of the program and its descendants, in bytes
}

// Fetcher delivers every map's segment of one partition.
type Fetcher interface {
	Fetch(ctx context.Context, partition, maps int, src shuffle.Source, sink shuffle.Sink) error
}
