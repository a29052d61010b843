// Package stat says where a job stands and how each of its attempts ended. These are the values that
// `bobbin job --json` prints and that a job's record keeps.
package stat

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"bobbin/job/counters"
	"bobbin/job/ids"
)

// Version is the version of the formats of a job's record.
const Version = 2

// State is where a job stands.
type State string

// The states, spelt as Hadoop's JobStatus spells them.
const (
	Waiting   State = "PREP"
	Running   State = "RUNNING"
	Succeeded State = "SUCCEEDED"
	Failed    State = "FAILED"
	Killed    State = "KILLED"
)

// Final reports whether the state can no longer change.
func (s State) Final() bool { return s == Succeeded || s == Failed || s == Killed }

// MaxFailures is how many failed attempts a Status holds: the latest. The journal has them all.
const MaxFailures = 50

// Status is a job as its master last saw it.
type Status struct {
	Version     int       `json:"version"`
	JobID       ids.Job   `json:"job"`
	Application ids.App   `json:"application,omitzero"` // set only if other jobs may share it
	Name        string    `json:"name"`
	User        string    `json:"user"`
	Queue       string    `json:"queue,omitempty"`
	Output      string    `json:"output"`
	State       State     `json:"state"`
	HandedOver  bool      `json:"handed_over,omitempty"` // to Hadoop's streaming jar
	Submitted   time.Time `json:"submitted"`
	Started     time.Time `json:"started,omitzero"`
	Finished    time.Time `json:"finished,omitzero"`

	Maps           int     `json:"maps"`
	Reduces        int     `json:"reduces"`
	MapProgress    float64 `json:"map_progress"`
	ReduceProgress float64 `json:"reduce_progress"`
	Waiting        string  `json:"waiting,omitempty"` // what the job is held up by, if anything

	Active []Active `json:"running,omitempty"` // only for whoever watches the job, and then Counters are live

	Failures     []Attempt `json:"failures,omitempty"`
	FailureCount int       `json:"failure_count,omitempty"`
	Notices      []string  `json:"notices,omitempty"`
	Caveats      []string  `json:"caveats,omitempty"` // those of the Notices that bear on the result

	// Unfetched is the folder that the job writes in place of an Output which its tasks cannot reach. Waiting for
	// the job fetches that, and it is "" from then on.
	Unfetched string `json:"unfetched,omitempty"`

	Diagnostics string       `json:"diagnostics,omitempty"`  // why the job failed or was killed
	Culprit     ids.Attempt  `json:"culprit,omitzero"`       // the attempt that failed the job
	OutputTaken bool         `json:"output_taken,omitempty"` // another job created the output first
	Refused     bool         `json:"refused,omitempty"`      // Hadoop's streaming jar would not submit it
	Stranded    bool         `json:"stranded,omitempty"`     // the application that it had joined ended before it began: submit it again
	Counters    counters.Set `json:"counters,omitempty"`
	Remarks     []string     `json:"remarks,omitempty"` // on tasks that are far slower than their peers
	HotKeys     []HotKey     `json:"hot_keys,omitempty"`
	// Partitions are the records for each reducer from the maps that have ended, until the job has succeeded.
	Partitions []int64 `json:"partitions,omitempty"`

	Masters []Master `json:"masters,omitempty"` // first to last
	// MemoryMBSeconds is what the job has held, as YARN counts it. Only a list of jobs has it.
	MemoryMBSeconds int64 `json:"memory_mb_seconds,omitempty"`
}

// Outcome is how an attempt ended.
type Outcome string

// Only a failure counts against a task's attempts.
const (
	AttemptSucceeded Outcome = "SUCCEEDED"
	AttemptFailed    Outcome = "FAILED"
	AttemptKilled    Outcome = "KILLED"  // no longer needed
	AttemptLost      Outcome = "LOST"    // its container or node went away
	AttemptRunning   Outcome = "RUNNING" // only of [Active.AsAttempt]
)

// StderrTailBytes is how much of the end of an attempt's stderr is kept.
const StderrTailBytes = 4096

// Attempt is one ended attempt.
type Attempt struct {
	ID        ids.Attempt `json:"id"`
	Outcome   Outcome     `json:"outcome"`
	Host      string      `json:"host"`
	Node      string      `json:"node,omitempty"`
	Container string      `json:"container,omitempty"`
	Started   time.Time   `json:"started"`
	Finished  time.Time   `json:"finished"`

	Command string `json:"command,omitempty"`
	Input   string `json:"input,omitempty"`  // file and byte range
	Ended   string `json:"ended,omitempty"`  // "exit status 1", "killed by SIGKILL"
	Cause   string `json:"cause,omitempty"`  // the diagnosis and the remedy, when known
	Stderr  string `json:"stderr,omitempty"` // its end
	PeakRSS int64  `json:"peak_rss,omitempty"`

	StderrBytes int64 `json:"stderr_bytes,omitempty"` // in all

	BadRecord *BadRecord `json:"record,omitempty"`   // where its program failed
	Rejected  []int64    `json:"rejected,omitempty"` // the records that it left out, by their index in its split

	Counters counters.Set `json:"counters,omitempty"`
	Notices  []string     `json:"notices,omitempty"`
	Shuffle  string       `json:"shuffle,omitempty"` // where a map's output is served
	Spread   *Spread      `json:"-"`                 // of a map's output, on its way to the master

	Files []File `json:"files,omitempty"` // what it wrote for the job's output; only in the record
	// Accepted says that the master took the attempt's files and counters for its task's.
	Accepted bool `json:"accepted,omitempty"`
	// Abandoned says that the job went on without the task after this attempt.
	Abandoned bool `json:"abandoned,omitempty"`
}

// File is a file or folder, by its path inside another folder.
type File struct {
	Name   Name  `json:"name"`
	Size   int64 `json:"size,omitempty"`
	Folder bool  `json:"folder,omitempty"`
	Link   bool  `json:"link,omitempty"` // a symbolic one, which is moved and never followed
	// Pending is an upload that an object store holds for the name in the output, and for no other.
	Pending bool `json:"pending,omitempty"`
}

// Name is a path of any bytes. It is stored with Go's escapes, since JSON holds only UTF-8.
type Name string

// MarshalText escapes the name.
func (n Name) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuoteToGraphic(nil, string(n))
	return quoted[1 : len(quoted)-1], nil
}

// UnmarshalText is the inverse of MarshalText.
func (n *Name) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = Name(name)
	return err
}

// App is the application that runs the job.
func (status Status) App() ids.App { return cmp.Or(status.Application, ids.App(status.JobID)) }

// Blamed returns the attempt that failed the job, if one did.
func (status Status) Blamed() (Attempt, bool) {
	for _, failure := range status.Failures {
		if failure.ID == status.Culprit {
			return failure, true
		}
	}
	return Attempt{}, false
}

// AddFailure counts an attempt that failed or was lost. It leaves the old list as it is, for the
// copies of the status that share it.
func (status *Status) AddFailure(attempt Attempt) {
	kept := status.Failures[max(0, len(status.Failures)+1-MaxFailures):]
	status.Failures = append(slices.Clip(kept), attempt)
	status.FailureCount++
}

// Progress is how far the whole job has come, from 0 to 1.
func (status Status) Progress() float64 {
	if status.Reduces == 0 {
		return status.MapProgress
	}
	return (status.MapProgress + status.ReduceProgress) / 2
}

// Ended returns the status of the job once it has ended in the given state.
func (status Status) Ended(state State, at time.Time, diagnostics string) Status {
	status.State, status.Finished, status.Diagnostics, status.Waiting = state, at, diagnostics, ""
	status.Active = nil
	if state == Succeeded {
		status.MapProgress, status.ReduceProgress = 1, float64(min(status.Reduces, 1))
	}
	return status
}
