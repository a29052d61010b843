// Package console shows a job to whoever submitted it: as Hadoop's log lines, which scripts,
// mrjob and Luigi parse, or as progress bars and a summary on a terminal.
package console

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"bobbin/internal/sys/units"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Plain prints Hadoop's lines. It is safe for concurrent use.
type Plain struct {
	// Repeat prints each failure whole even if it is the same as the last. mrjob shows just one.
	Repeat bool

	mu       sync.Mutex
	out      io.Writer
	hidden   []string // levels
	label    string   // of a step among others
	news     news
	progress string

	uploadSince time.Time // its start, or its last line
	uploadShown bool
}

// NewPlain returns a Plain that writes to out, which for Hadoop is stderr. There it keeps to the
// level in HADOOP_ROOT_LOGGER.
func NewPlain(out io.Writer) *Plain {
	p := &Plain{out: out}
	if out == os.Stderr {
		p.hidden = hiddenLevels()
	}
	return p
}

// Step returns a Plain for one of several jobs that print to the same place. It marks every line with the
// label, unless that is "". Each message is one Write.
func (p *Plain) Step(label string) *Plain {
	return &Plain{out: p.out, hidden: p.hidden, label: inert(oneLine(label))}
}

func (p *Plain) log(level, logger, message string) {
	if slices.Contains(p.hidden, level) {
		return
	}
	fmt.Fprintln(p.out, LogLine(level, logger, labelled(p.label, message)))
}

// LogLine lays out a message as Hadoop's log4j settings do.
func LogLine(level, logger, message string) string {
	return fmt.Sprintf("%s %s %s: %s", time.Now().Format("2006-01-02 15:04:05,000"), level, logger, message)
}

// Log prints one message as Hadoop's log4j settings would.
func (p *Plain) Log(level, logger, message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log(level, logger, inert(message))
}

// Info tells the user something that needs no action.
func (p *Plain) Info(text string) { p.Log("INFO", "bobbin", text) }

// Warn tells the user something that may need one.
func (p *Plain) Warn(text string) { p.Log("WARN", "bobbin", text) }

// Planned reports the job's input.
func (p *Plain) Planned(files, splits int) {
	p.Log("INFO", "mapred.FileInputFormat", fmt.Sprintf("Total input files to process : %d", files))
	p.Log("INFO", "mapreduce.JobSubmitter", fmt.Sprintf("number of splits:%d", splits))
}

const (
	// An upload of less than notableUpload bytes is mentioned only if it is slow.
	notableUpload  = 4 << 20
	uploadInterval = 10 * time.Second
)

// Uploading prints a line at the start, at the end, and now and then in between.
func (p *Plain) Uploading(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.uploadSince.IsZero() {
		p.uploadSince = time.Now()
	}
	ended := done >= total
	if ended && p.uploadShown || !ended && (!p.uploadShown && total >= notableUpload || time.Since(p.uploadSince) >= uploadInterval) {
		p.log("INFO", "bobbin", fmt.Sprintf("uploaded %s (%d%%)", sizeOf(done, total), 100*done/max(total, 1)))
		p.uploadSince, p.uploadShown = time.Now(), true
	}
	if ended {
		p.uploadSince, p.uploadShown = time.Time{}, false
	}
}

func sizeOf(done, total int64) string { return units.Size(done) + " of " + units.Size(total) }

// Submitted prints the IDs by which clients follow and kill the job.
func (p *Plain) Submitted(job ids.Job, app ids.App, trackingURL string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !job.Local {
		p.log("INFO", "impl.YarnClientImpl", "Submitted application "+app.String())
	}
	if trackingURL != "" {
		p.log("INFO", "mapreduce.Job", "The url to track the job: "+trackingURL)
	}
	p.log("INFO", "mapreduce.Job", "Running job: "+job.String())
	p.news, p.progress = news{}, ""
}

// TaskStderr relays whole lines from a local task.
func (p *Plain) TaskStderr(lines string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprint(p.out, labelled(p.label, inert(lines)))
}

// Update prints what is new in a status.
func (p *Plain) Update(status stat.Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	failures, warnings := p.news.in(status)
	for _, failure := range failures {
		state := "FAILED"
		if failure.Outcome != stat.AttemptFailed {
			state = "KILLED"
		}
		p.log("INFO", "mapreduce.Job", fmt.Sprintf("Task Id : %s, Status : %s\n%s", failure.ID, state, inert(p.news.explain(failure, p.Repeat))))
	}
	for _, warning := range warnings {
		p.log("WARN", "bobbin", inert(warning))
	}
	for _, remark := range p.news.freshRemarks(status) {
		p.log("INFO", "bobbin", inert(remark))
	}
	progress := fmt.Sprintf(" map %d%% reduce %d%%", int(status.MapProgress*100), int(status.ReduceProgress*100))
	if progress != p.progress && status.State != stat.Waiting {
		p.progress = progress
		p.log("INFO", "mapreduce.Job", progress)
	}
}

// Finished prints the job's result and counters and, last of all, why it failed.
func (p *Plain) Finished(status stat.Status) {
	p.Update(status)
	p.mu.Lock()
	defer p.mu.Unlock()
	if status.State == stat.Succeeded {
		p.log("INFO", "mapreduce.Job", fmt.Sprintf("Job %s completed successfully", status.JobID))
	}
	p.log("INFO", "mapreduce.Job", inert(status.Counters.Format()))
	if status.State == stat.Succeeded {
		p.log("INFO", "streaming.StreamJob", "Output directory: "+Printable(status.Output))
		return
	}
	level := "INFO"
	if len(p.hidden) > 0 { // the reason is not to be lost with the progress
		level = "ERROR"
	}
	p.log(level, "mapreduce.Job", inert(fmt.Sprintf("Job %s failed with state %s due to: %s", status.JobID, status.State, status.Explanation())))
	p.log("ERROR", "streaming.StreamJob", "Job not successful!")
}
