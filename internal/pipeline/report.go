package pipeline

import (
	"time"

	"bobbin/job/counters"
	"bobbin/job/stat"
)

// reportVersion is the version of the report's JSON.
const reportVersion = 1

// Report is what a run did.
type Report struct {
	Version  int          `json:"version"`
	Name     string       `json:"name,omitempty"`
	Started  time.Time    `json:"started"`
	Seconds  float64      `json:"seconds"`
	Steps    []StepReport `json:"steps"`
	Warnings []string     `json:"warnings,omitempty"`
}

// NewReport returns the report of a run that has done nothing yet.
func NewReport() Report {
	return Report{Version: reportVersion, Started: time.Now(), Steps: []StepReport{}}
}

// StepReport is what became of one step.
type StepReport struct {
	Name     string       `json:"name"`
	Outcome  Outcome      `json:"outcome"`
	Output   string       `json:"output,omitempty"`
	Job      string       `json:"job,omitempty"`
	Seconds  float64      `json:"seconds"`
	Counters counters.Set `json:"counters,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`

	Failure *stat.Attempt `json:"failure,omitempty"`
}

// Take adds what the step's job had to say.
func (s *StepReport) Take(result Result) {
	s.Counters, s.Warnings, s.Failure = result.Counters, result.Warnings, result.Failure
}

// Outcome is how a step ended.
type Outcome string

// The outcomes.
const (
	NotRun    Outcome = "not_run"
	Submitted Outcome = "submitted" // a single job that nobody has followed to its end
	Succeeded Outcome = "succeeded"
	Resumed   Outcome = "resumed" // an earlier run had finished it
	Skipped   Outcome = "skipped" // its output is complete, or only skipped steps read it
	Failed    Outcome = "failed"
)
