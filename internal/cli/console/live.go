package console

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"bobbin/internal/sys/units"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Live draws progress bars on a terminal and ends with a summary. It is safe for concurrent use.
type Live struct {
	board  *board
	colour bool
	label  string    // of a step among others
	apps   *sync.Map // those that a step has named

	mu   sync.Mutex
	news news
}

// NewLive returns a Live. Close follows.
func NewLive(terminal io.Writer, colour bool) *Live {
	return &Live{board: newBoard(terminal), colour: colour, apps: new(sync.Map)}
}

// Step returns a Live for one of several jobs on the same terminal. It has one bar while the job runs, marks what
// it prints with the label, and sums up a success in one line. With no label the job is alone. Close follows.
func (l *Live) Step(label string) *Live {
	step := &Live{board: l.board, colour: l.colour, label: oneLine(label), apps: l.apps}
	if label != "" {
		step.draw("", "starting", 0)
	}
	return step
}

// Plain returns a Plain that prints above the bars.
func (l *Live) Plain() *Plain {
	plain := NewPlain(l.board.terminal)
	plain.out = l
	return plain
}

const (
	red    = "31"
	green  = "32"
	yellow = "33"
)

func (l *Live) paint(code, text string) string {
	if !l.colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (l *Live) print(lines string) { l.board.print(labelled(l.label, lines)) }

// Write prints whole lines above the bars.
func (l *Live) Write(lines []byte) (int, error) {
	l.print(string(lines))
	return len(lines), nil
}

// draw gives each phase a bar of its own, unless the job is a step among others.
func (l *Live) draw(phase, detail string, fraction float64) {
	if l.label == "" {
		l.board.set(phase, detail, fraction)
	} else {
		l.board.set(l.label, fmt.Sprintf("%-8s", strings.TrimSpace(phase+" "+detail)), fraction) // of one width, or all bars would jump
	}
}

// Close gives the terminal back. The bars of a job that is alone stay where they stand.
func (l *Live) Close() {
	if l.label == "" {
		l.board.leave()
	} else {
		l.board.remove(l.label)
	}
}

// Info tells the user something that needs no action.
func (l *Live) Info(text string) { l.print(Printable(text) + "\n") }

// Warn tells the user something that may need one.
func (l *Live) Warn(text string) { l.print(l.paint(yellow, "warning: ") + Printable(text) + "\n") }

// Planned is left to the map bar.
func (l *Live) Planned(_, _ int) {}

// Uploading draws the upload's bar.
func (l *Live) Uploading(done, total int64) {
	l.draw("upload", sizeOf(done, total), float64(done)/float64(max(total, 1)))
}

// Submitted names the job. Steps name only their application, once.
func (l *Live) Submitted(job ids.Job, app ids.App, trackingURL string) {
	if l.label == "" {
		l.print(strings.TrimSpace("Running "+job.String()+"  "+trackingURL) + "\n")
		return
	}
	if _, named := l.apps.LoadOrStore(app, nil); !named && !job.Local {
		l.board.print(strings.TrimSpace("Running in "+app.String()+"  "+trackingURL) + "\n")
	}
}

// TaskStderr relays whole lines from a local task.
func (l *Live) TaskStderr(lines string) { l.print(Printable(lines)) }

// Update moves the bars and reports what is new.
func (l *Live) Update(status stat.Status) {
	l.report(status)
	l.drawPhases(status)
}

func (l *Live) drawPhases(status stat.Status) {
	switch {
	case l.label == "":
		l.draw("map", count(status.Maps, "task"), status.MapProgress)
		if status.Reduces > 0 {
			l.draw("reduce", count(status.Reduces, "task"), status.ReduceProgress)
		}
	case status.State == stat.Waiting:
		l.draw("starting", "", 0)
	case status.MapProgress < 1 || status.Reduces == 0:
		l.draw("map", "", status.Progress())
	default:
		l.draw("reduce", "", status.Progress())
	}
}

func (l *Live) report(status stat.Status) {
	l.mu.Lock()
	defer l.mu.Unlock()
	failures, warnings := l.news.in(status)
	for _, failure := range failures {
		if status.Culprit == (ids.Attempt{}) { // otherwise the explanation follows at once
			l.print(l.paint(yellow, failure.ID.String()+" "+strings.ToLower(string(failure.Outcome))) + "\n" + Printable(l.news.explain(failure, false)) + "\n")
		}
	}
	for _, warning := range warnings {
		l.print(l.paint(yellow, "warning: ") + Printable(warning) + "\n")
	}
	for _, remark := range l.news.freshRemarks(status) {
		l.print(l.paint(yellow, "note: ") + Printable(remark) + "\n")
	}
}

// Finished prints the summary.
func (l *Live) Finished(status stat.Status) {
	if l.label == "" && !l.board.empty() {
		l.drawPhases(status)
	}
	l.Close()
	l.report(status)
	l.mu.Lock()
	l.news = news{}
	l.mu.Unlock()
	took := units.Duration(status.Finished.Sub(status.Submitted))
	if status.State != stat.Succeeded {
		l.print(fmt.Sprintf("%s %s after %s: %s\n", l.paint(red, string(status.State)), status.JobID, took, Printable(status.Explanation())))
		return
	}
	text := fmt.Sprintf("%s %s in %s\n", l.paint(green, string(status.State)), status.JobID, took)
	if l.label == "" {
		text += Printable(Summary(status))
	}
	l.print(text)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Summary gives a finished job's input, output and own counters, a line each.
func Summary(status stat.Status) string {
	set, written := status.Counters, counters.ReduceOutputRecords
	if status.Reduces == 0 {
		written = counters.MapOutputRecords
	}
	var b strings.Builder
	fmt.Fprintf(&b, "  read     %s, %s, in %s\n", count(int(set.Get(counters.Task, counters.MapInputRecords)), "record"),
		units.Size(set.Get(counters.FileInput, counters.BytesRead)), count(status.Maps, "map"))
	fmt.Fprintf(&b, "  wrote    %s, %s, to %s\n", count(int(set.Get(counters.Task, written)), "record"),
		units.Size(set.Get(counters.FileOutput, counters.BytesWritten)), status.Output)
	own := set.Clone()
	for _, group := range []string{counters.FileSystem, counters.Job, counters.Task, counters.FileInput, counters.FileOutput} {
		delete(own, group)
	}
	if _, lines, some := strings.Cut(own.Format(), "\n"); some {
		b.WriteString("  counters\n" + lines + "\n")
	}
	return b.String()
}
