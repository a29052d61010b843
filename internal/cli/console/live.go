package console

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"bobbin/internal/sys/units"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// barSteps is the resolution of a phase's bar.
const barSteps = 1000

// Live draws progress bars on a terminal and ends with a summary. It is safe for concurrent use.
type Live struct {
	mu       sync.Mutex
	terminal io.Writer
	colour   bool
	news     news
	board    *mpb.Progress // nil while no bar is shown
	bars     map[string]*mpb.Bar
	details  sync.Map // beside each bar, for the board's own goroutine
}

// NewLive returns a Live. Close follows.
func NewLive(terminal io.Writer, colour bool) *Live { return &Live{terminal: terminal, colour: colour} }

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

// fromMargin undoes the echo of a key such as ^C, which would shift the next line.
func fromMargin(text string) string { return "\r" + text }

// print writes above the bars.
func (l *Live) print(text string) {
	if l.board != nil {
		fmt.Fprint(l.board, fromMargin(text))
	} else {
		fmt.Fprint(l.terminal, text)
	}
}

func (l *Live) say(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.print(text)
}

// Write prints whole lines above the bars.
func (l *Live) Write(lines []byte) (int, error) {
	l.say(string(lines))
	return len(lines), nil
}

func (l *Live) draw(name, detail string, fraction float64) {
	if l.board == nil {
		l.board, l.bars = mpb.New(mpb.WithOutput(l.terminal), mpb.WithWidth(60)), map[string]*mpb.Bar{}
	}
	l.details.Store(name, "  "+detail)
	bar := l.bars[name]
	if bar == nil {
		// Without a total a bar never completes by itself, and can go back when maps run again.
		var err error
		bar, err = l.board.Add(0, mpb.BarStyle().Build(),
			mpb.PrependDecorators(decor.Meta(decor.Name(name, decor.WC{W: 7, C: decor.DindentRight}), fromMargin)),
			mpb.AppendDecorators(decor.NewPercentage("%d", decor.WC{W: 5}), decor.Any(func(decor.Statistics) string {
				latest, _ := l.details.Load(name)
				return latest.(string)
			})))
		if err != nil {
			return // the terminal has gone
		}
		bar.SetTotal(barSteps, false)
		l.bars[name] = bar
	}
	bar.SetCurrent(int64(fraction * barSteps))
}

// Close leaves the bars where they stand and gives the terminal back.
func (l *Live) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.board != nil {
		for _, bar := range l.bars {
			bar.Abort(false)
		}
		l.board.Wait()
		l.board = nil
	}
}

// Info tells the user something that needs no action.
func (l *Live) Info(text string) { l.say(Printable(text) + "\n") }

// Warn tells the user something that may need one.
func (l *Live) Warn(text string) { l.say(l.paint(yellow, "warning: ") + Printable(text) + "\n") }

// Planned is left to the map bar.
func (l *Live) Planned(_, _ int) {}

// Uploading draws the upload's bar.
func (l *Live) Uploading(done, total int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.draw("upload", sizeOf(done, total), float64(done)/float64(max(total, 1)))
}

// Submitted names the job.
func (l *Live) Submitted(job ids.Job, _ ids.App, trackingURL string) {
	l.say(strings.TrimSpace("Running "+job.String()+"  "+trackingURL) + "\n")
}

// TaskStderr relays whole lines from a local task.
func (l *Live) TaskStderr(lines string) { l.say(Printable(lines)) }

// Update moves the bars and reports what is new.
func (l *Live) Update(status stat.Status) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.report(status)
	l.drawPhases(status)
}

func (l *Live) drawPhases(status stat.Status) {
	l.draw("map", count(status.Maps, "task"), status.MapProgress)
	if status.Reduces > 0 {
		l.draw("reduce", count(status.Reduces, "task"), status.ReduceProgress)
	}
}

func (l *Live) report(status stat.Status) {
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
	l.mu.Lock()
	if l.board != nil {
		l.drawPhases(status)
	}
	l.mu.Unlock()
	l.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.report(status)
	l.news = news{}
	took := units.Duration(status.Finished.Sub(status.Submitted))
	if status.State != stat.Succeeded {
		l.print(fmt.Sprintf("%s %s after %s: %s\n", l.paint(red, string(status.State)), status.JobID, took, Printable(status.Explanation())))
		return
	}
	l.print(fmt.Sprintf("%s %s in %s\n%s", l.paint(green, string(status.State)), status.JobID, took, Printable(Summary(status))))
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
