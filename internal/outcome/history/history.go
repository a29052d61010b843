// Package history is what a job leaves behind about itself: its status, and a journal of its
// attempts. The master writes both. They are how a client watches a job without a route to the
// master, how a second master learns what the first one finished, and what `bobbin job` shows.
//
//	ROOT/JOB/spec.json            the job spec (package staging)
//	ROOT/JOB/status.json          a Status, replaced whole
//	ROOT/JOB/attempts-M-N.json    the Nth batch of attempts that ended under master M
package history

import (
	"time"

	"bobbin/internal/hadoop/counters"
)

// Version is the version of the status and journal formats.
const Version = 1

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
	Version    int       `json:"version"`
	JobID      string    `json:"job"`
	Name       string    `json:"name"`
	User       string    `json:"user"`
	Output     string    `json:"output"`
	State      State     `json:"state"`
	HandedOver bool      `json:"handed_over,omitempty"` // to Hadoop's streaming jar
	Submitted  time.Time `json:"submitted"`
	Started    time.Time `json:"started,omitzero"`
	Finished   time.Time `json:"finished,omitzero"`

	Maps           int     `json:"maps"`
	Reduces        int     `json:"reduces"`
	MapProgress    float64 `json:"map_progress"`
	ReduceProgress float64 `json:"reduce_progress"`
	Waiting        string  `json:"waiting,omitempty"` // what the job is held up by, if anything

	Failures     []Attempt `json:"failures,omitempty"`
	FailureCount int       `json:"failure_count,omitempty"`
	Notices      []string  `json:"notices,omitempty"`
	Caveats      []string  `json:"caveats,omitempty"` // those of the Notices that bear on the result

	Diagnostics string       `json:"diagnostics,omitempty"`  // why the job failed or was killed
	Culprit     string       `json:"culprit,omitempty"`      // the attempt that failed the job
	OutputTaken bool         `json:"output_taken,omitempty"` // another job created the output first
	Refused     bool         `json:"refused,omitempty"`      // Hadoop's streaming jar would not submit it
	Counters    counters.Set `json:"counters,omitempty"`
	Remarks     []string     `json:"remarks,omitempty"` // skewed reducers and stragglers
}

// Outcome is how an attempt ended.
type Outcome string

// Only a failure counts against a task's attempts.
const (
	AttemptSucceeded Outcome = "SUCCEEDED"
	AttemptFailed    Outcome = "FAILED"
	AttemptKilled    Outcome = "KILLED" // no longer needed
	AttemptLost      Outcome = "LOST"   // its container or node went away
)

// Attempt is one ended attempt.
type Attempt struct {
	ID        string    `json:"id"`
	Outcome   Outcome   `json:"outcome"`
	Host      string    `json:"host"`
	Node      string    `json:"node,omitempty"`
	Container string    `json:"container,omitempty"`
	Started   time.Time `json:"started"`
	Finished  time.Time `json:"finished"`

	Command string `json:"command,omitempty"`
	Input   string `json:"input,omitempty"`  // file and byte range
	Ended   string `json:"ended,omitempty"`  // "exit status 1", "killed by SIGKILL"
	Cause   string `json:"cause,omitempty"`  // the diagnosis and the remedy, when known
	Stderr  string `json:"stderr,omitempty"` // its end
	PeakRSS int64  `json:"peak_rss,omitempty"`

	Counters counters.Set `json:"counters,omitempty"`
	Notices  []string     `json:"notices,omitempty"`
	Shuffle  string       `json:"shuffle,omitempty"` // where a map's output is served
}
