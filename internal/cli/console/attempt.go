package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"bobbin/internal/sys/units"
	"bobbin/job/stat"
)

// Attempt says in whole lines how an attempt ended, or that it is running.
func Attempt(attempt stat.Attempt) string {
	text := fmt.Sprintf("==> %s %s", attempt.ID, attempt.Outcome)
	if attempt.Host != "" {
		text += " on " + attempt.Host
	}
	if !attempt.Finished.IsZero() {
		text += " after " + units.Duration(attempt.Finished.Sub(attempt.Started))
	}
	text += "\n"
	bad := cmp.Or(attempt.BadRecord, new(stat.BadRecord))
	for _, field := range [][2]string{
		{"container", attempt.Container}, {"command", attempt.Command}, {"input", attempt.Input}, {"record", bad.Where}, {"text", bad.Text},
		{"ended", attempt.Ended}, {"cause", attempt.Cause}, {"notices", strings.Join(attempt.Notices, "; ")},
	} {
		if field[1] != "" {
			text += fmt.Sprintf("  %-9s %s\n", field[0], field[1])
		}
	}
	return text
}

// Stderr is the end of an attempt's stderr, in whole lines.
func Stderr(attempt stat.Attempt) string {
	if attempt.Stderr == "" {
		return ""
	}
	return strings.TrimSuffix(attempt.Stderr, "\n") + "\n"
}

// Line marks a line of stderr with its attempt.
func Line(line stat.Line) string {
	if line.Skipped > 0 {
		return fmt.Sprintf("==> %s: %d bytes of stderr skipped\n", line.Attempt, line.Skipped)
	}
	return fmt.Sprintf("%s: %s\n", line.Attempt, line.Text)
}

// mostRunning is how many running attempts are listed.
const mostRunning = 50

// Running lists the attempts that have run longest, each with its input and its status line.
func Running(attempts []stat.Active, now time.Time) string {
	if len(attempts) == 0 {
		return ""
	}
	attempts = slices.SortedFunc(slices.Values(attempts), func(a, b stat.Active) int {
		return cmp.Or(a.Started.Compare(b.Started), strings.Compare(a.ID.String(), b.ID.String()))
	})
	text := fmt.Sprintf("Running attempts: %d\n", len(attempts))
	for _, a := range attempts[:min(len(attempts), mostRunning)] {
		text += fmt.Sprintf("  %s on %s for %s: %s %d%%", a.ID, a.Host, units.Duration(max(0, now.Sub(a.Started))), cmp.Or(a.Phase, "starting"), int(a.Progress*100))
		if a.RSS > 0 || a.CPUMillis > 0 {
			text += fmt.Sprintf(", CPU %.0f%% (%s in all), memory %s", a.Cores*100, units.Duration(time.Duration(a.CPUMillis)*time.Millisecond), units.Size(a.RSS))
		}
		text += "\n"
		for _, field := range [][2]string{{"input", a.Input}, {"status", a.StatusLine}} {
			if field[1] != "" {
				text += fmt.Sprintf("    %-6s %s\n", field[0], field[1])
			}
		}
	}
	if more := len(attempts) - mostRunning; more > 0 {
		text += fmt.Sprintf("  and %d that started later, which --json has too\n", more)
	}
	return text
}
