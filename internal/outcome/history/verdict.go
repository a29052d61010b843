package history

import (
	"errors"
	"io/fs"

	"bobbin/job/ids"
	"bobbin/job/stat"
)

// A Verdict decides how a job ends. The first to be written stands, and anyone may carry it out.
type Verdict struct {
	Version int `json:"version"`
	// Status is the job's end, unless a file that it commits has been taken away.
	Status stat.Status `json:"status"`
	Commit *Manifest   `json:"commit,omitempty"` // nil for an abort
}

// A Manifest is all that a commit gives a final name.
type Manifest struct {
	Master int  `json:"master"` // whose claim and marker count
	Marker bool `json:"marker"` // _SUCCESS is wanted
	// MarkedEarly says that a task has put a _SUCCESS straight into the output, which then proves nothing.
	MarkedEarly bool `json:"marked_early,omitempty"`
	// Moves has each folder before what it holds.
	Moves []Move `json:"moves"`
}

// A Move is a file or folder of an attempt's. It keeps its name, unless another task has taken that.
type Move struct {
	Attempt ids.Attempt `json:"attempt"`
	stat.File
	To stat.Name `json:"to,omitempty"`
}

// Verdict reads the job's verdict, which is nil until there is one.
func (f Folder) Verdict() (*Verdict, error) {
	verdict, err := read[*Verdict](f, verdictName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return verdict, err
}

// Decide returns the verdict that stands, whoever wrote it. After an error that is unknown.
func (f Folder) Decide(proposed Verdict) (Verdict, error) {
	proposed.Version, proposed.Status.Version = stat.Version, stat.Version
	return elect(f, verdictName, proposed)
}
