package pipeline

import (
	"errors"
	"slices"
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
	Runs     []RunReport  `json:"-"` // of a backfill, which has no Steps of its own
	Warnings []string     `json:"warnings,omitempty"`
}

// NewReport returns the report of a run that has done nothing yet.
func NewReport() Report {
	return Report{Version: reportVersion, Started: time.Now(), Steps: []StepReport{}}
}

func (b *batch) fill(report *Report) {
	report.Seconds, report.Warnings = time.Since(report.Started).Seconds(), b.warnings
	if !b.isBackfill() {
		report.Steps = b.runs[0].result.Steps
		return
	}
	for _, r := range b.runs {
		if !r.result.started.IsZero() { // a mistake, or a twin, stops all before the first
			report.Runs = append(report.Runs, r.result)
		}
	}
}

// RunReport is what became of one run of a backfill.
type RunReport struct {
	Each    []string     `json:"each"` // NAME=VALUE
	Outcome Outcome      `json:"outcome"`
	Seconds float64      `json:"seconds"`
	Steps   []StepReport `json:"steps"`
	Err     error        `json:"-"`

	started time.Time
}

func (r *RunReport) end(err error, interrupted bool) {
	r.Err, r.Seconds, r.Outcome = err, time.Since(r.started).Seconds(), Skipped
	has := func(outcome Outcome) bool {
		return slices.ContainsFunc(r.Steps, func(s StepReport) bool { return s.Outcome == outcome })
	}
	switch {
	case errors.Is(err, errBlocked):
		r.Outcome = Blocked
	case err != nil && interrupted && !has(Failed):
		r.Outcome = NotRun
	case err != nil:
		r.Outcome = Failed
	case has(WouldRun):
		r.Outcome = WouldRun
	case has(Succeeded), has(Resumed):
		r.Outcome = Succeeded
	}
}

// StepReport is what became of one step.
type StepReport struct {
	Name     string       `json:"name"`
	Outcome  Outcome      `json:"outcome"`
	Reason   string       `json:"reason,omitempty"`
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
	Skipped   Outcome = "skipped" // its output is complete or up to date, or only skipped steps read it
	Failed    Outcome = "failed"
	WouldRun  Outcome = "would_run" // in a dry run
	Blocked   Outcome = "blocked"   // a run that needs the output of one which has failed
)

func (o Outcome) isGood() bool {
	return o == Succeeded || o == Resumed || o == Skipped || o == WouldRun
}
