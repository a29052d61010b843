package executor

import (
	"io"

	"bobbin/hdfsio"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Attempt says what one run of a task reads and where it may write. Its local
// folders are absolute paths.
type Attempt struct {
	ID ids.Attempt
	FS hdfsio.FS

	// Split is a map's input.
	Split hdfsio.Split
	// MapOutputs is a reduce's input, from each of so many Maps.
	MapOutputs MapOutputs
	Maps       int
	// Shuffle may be nil if map output stays in folders on this machine.
	Shuffle *Shuffle

	// WorkDir is the program's working folder, where the shipped files are.
	WorkDir string
	// ScratchDir takes spills and is the program's TMPDIR. The caller makes
	// it and removes it.
	ScratchDir string
	// OutputDir is the attempt's own temporary output folder on FS. It exists.
	OutputDir string
	// FinalDir, if set, is the folder to which the files of OutputDir will be promoted.
	FinalDir string
	// MapOutputDir is where a map leaves its output for the reducers.
	MapOutputDir string
	// OtherScratchDirs and OtherMapOutputDirs are their like on the machine's
	// other disks, and are made when needed. Each file goes to a disk that is
	// drawn by free space, and moves on if that disk fills up or fails.
	OtherScratchDirs, OtherMapOutputDirs []string

	// Properties reach the program over the job's own. [conf.WorkDir] in a value stands for WorkDir.
	Properties map[string]string

	// MemoryBudget bounds the sort buffer, in bytes. 0 means
	// mapreduce.task.io.sort.mb.
	MemoryBudget int64

	// Search is that of the last attempt's Result, with Retries brought up to date.
	Search Search
	// Without lists the records that a map leaves out, by their index in the split, in order.
	Without []int64
	// SaveInput, if set, gets what the mapper's or reducer's stdin would, and that program is not run.
	SaveInput io.Writer

	// Stderr gets the program's stderr less its reporter lines. It may be nil.
	Stderr io.Writer
	// Progress is kept up to date while the attempt runs. It may be nil.
	Progress *Progress

	// These are set by SetAside.
	rejected map[int64]rejection // by their index
	ran      func(*run)
	probe    *course // in place of the one that Search would choose
}

// Result is what an attempt has to report, whether or not it failed.
type Result struct {
	Counters    counters.Set
	Notices     []string // losses that were kept to match Hadoop, with their counts
	StderrTail  string
	OutputBytes int64 // written to OutputDir by the output format
	PeakRSS     int64 // of the program and its descendants, in bytes
	// MapOutputDir is the folder that a map's output went to.
	MapOutputDir string
	Spread       *stat.Spread // of a map's output, if the job has several reducers

	// BadRecord says where in its input the program failed, if it did.
	BadRecord *stat.BadRecord
	// Search is for the task's next attempt.
	Search Search
	// Without is that of the Attempt or, from SetAside, the records that were left out.
	Without []int64
}
