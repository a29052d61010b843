package stat

import (
	"time"

	"bobbin/job/counters"
	"bobbin/job/ids"
)

// Active is an attempt that is running, as its worker last described it.
type Active struct {
	ID      ids.Attempt `json:"id"`
	Host    string      `json:"host"`
	Started time.Time   `json:"started"`
	Input   string      `json:"input,omitempty"` // a map's file and byte range

	Phase      string  `json:"phase,omitempty"` // "map", "sort", "shuffle" or "reduce"
	Progress   float64 `json:"progress"`
	StatusLine string  `json:"status_line,omitempty"` // the program's last reporter:status

	CPUMillis int64   `json:"cpu_millis"` // of its programs so far
	Cores     float64 `json:"cores"`      // how many they have kept busy of late
	RSS       int64   `json:"rss"`
	// Waits says that its programs were all asleep: for "input", their stdin being open and empty, or for "other" things.
	Waits string `json:"waits,omitempty"`

	Counters counters.Set `json:"counters,omitempty"`
	Stderr   string       `json:"stderr,omitempty"` // its end

	StderrBytes int64 `json:"stderr_bytes,omitempty"` // in all
}

// AsAttempt lets a running attempt be listed among those that have ended.
func (a Active) AsAttempt() Attempt {
	return Attempt{ID: a.ID, Outcome: AttemptRunning, Host: a.Host, Started: a.Started, Input: a.Input, Stderr: a.Stderr, StderrBytes: a.StderrBytes}
}
