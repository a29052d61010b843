// Package control is the channel between a master and its workers: orders one way, reports the
// other. Between containers it is gob over TLS 1.3, and both ends prove that they hold the job's
// secret. Both ends are always the same binary, so the messages have no version.
package control

import (
	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Order is a message to a worker about one job. One other field is set, but for Key.
type Order struct {
	Job ids.Job

	Spec       []byte // the job, without its splits; it comes before the job's other orders
	Key        []byte // comes with the Spec of a job that encrypts its intermediate data
	Start      *Start
	Kill       *ids.Attempt
	MapOutputs []executor.MapOutput // follows on from the job's last such order
	Relay      *int                 // changes that of the running attempt
	Forget     bool                 // the job has ended, and its application goes on
}

// Start begins an attempt.
type Start struct {
	Attempt ids.Attempt
	Split   hdfsio.Split // of a map
	Maps    int          // how many a reduce waits for
	Relay   int          // how many bytes of Stderr each report may have; 0 unless the job is followed

	Search  executor.Search // what earlier attempts found of a bad record
	Without []int64         // the records that an earlier attempt of the map set aside
	// SetsAside has a map leave out the records that break its mapper, up to Room of them.
	SetsAside bool
	Room      int
}

// Report is a message to the master. At most one field is set, but for Stderr and Search; none is a sign of life.
// An attempt's ID names its job.
type Report struct {
	Hello       *Hello
	Progress    *Progress
	FetchFailed *FetchFailed
	Ended       *stat.Attempt
	Search      executor.Search // comes with Ended
	Stderr      *stat.Chunk     // comes with Progress or Ended, and only when the master has asked for it
}

// Hello is a worker's first report.
type Hello struct {
	Worker string // its container's ID
}

// Progress is how the current attempt is doing. The master keeps the last one, to explain an
// attempt whose container is killed.
type Progress struct {
	Attempt  ids.Attempt
	Fraction float64
	Shuffled bool // a reducer has all of its input
	PeakRSS  int64

	Phase, Status string
	executor.Measures

	Stderr      string // its end; a worker leaves it out while StderrBytes stays the same
	StderrBytes int64
	Relayed     bool // so much has also been sent in Chunks, or skipped
}

// FetchFailed says that a reducer could not get a map's output.
type FetchFailed struct {
	Reduce, Map ids.Attempt
	Cause       string
}
