// Package control is the channel between a master and its workers: orders one way, reports the
// other. Between containers it is gob over TLS 1.3, and both ends prove that they hold the job's
// secret. Both ends are always the same binary, so the messages have no version.
package control

import (
	"bobbin/hdfsio"
	"bobbin/internal/outcome/history"
	"bobbin/internal/task/shuffle"
)

// Order is a message to a worker. One field is set.
type Order struct {
	Spec       []byte // the job, without its splits: the answer to Hello
	Start      *Start
	Commit     string             // this attempt may commit
	Kill       string             // this attempt is to stop
	MapOutputs []shuffle.Location // follows on from the last such order
}

// Start begins an attempt.
type Start struct {
	Attempt history.AttemptID
	Split   hdfsio.Split
}

// Report is a message to the master. At most one field is set; none is a sign of life.
type Report struct {
	Hello       *Hello
	Progress    *Progress
	AskCommit   *history.AttemptID
	FetchFailed *FetchFailed
	Ended       *history.Attempt
}

// Hello is a worker's first report.
type Hello struct {
	Worker string // its container's ID
}

// Progress is how the current attempt is doing. The master keeps the last one, to explain an
// attempt whose container is killed.
type Progress struct {
	Attempt  history.AttemptID
	Fraction float64
	Shuffled bool // a reducer has all of its input
	PeakRSS  int64
	Stderr   string
}

// FetchFailed says that a reducer could not get a map's output.
type FetchFailed struct {
	Reduce     history.AttemptID
	Map, Cause string
}
