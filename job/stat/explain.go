package stat

import (
	"cmp"
	"fmt"
	"strings"

	"bobbin/conf"
	"bobbin/job/ids"
)

// The end of a failed program's stderr is cut to fit a screen. `bobbin job logs` has more.
const (
	tailLines = 15
	lineWidth = 300
)

const rejectProperty = "bobbin.bad.records.max"

// Explanation describes an attempt that did not succeed, in lines without a final newline.
func (attempt Attempt) Explanation() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Error: %s", cmp.Or(attempt.Ended, attempt.Cause, strings.ToLower(string(attempt.Outcome))))
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&b, "\n  %-8s %s", name, value)
		}
	}
	if attempt.Ended != "" {
		field("cause", attempt.Cause)
	}
	field("command", attempt.Command)
	field("attempt", attempt.ID.String())
	field("host", attempt.Host)
	field("input", attempt.Input)
	if text := strings.TrimRight(attempt.Stderr, "\r\n"); text != "" {
		lines := strings.Split(text, "\n")
		b.WriteString("\n  the end of its stderr")
		for _, line := range lines[max(0, len(lines)-tailLines):] {
			if len(line) > lineWidth {
				line = line[:lineWidth/2] + " ... " + line[len(line)-lineWidth/2:]
			}
			b.WriteString("\n    " + strings.TrimSuffix(line, "\r"))
		}
	}
	if record := attempt.BadRecord; record != nil {
		field("record", record.Where)
		field(map[ids.Kind]string{ids.Map: "text", ids.Reduce: "key"}[attempt.ID.Task.Kind], record.Text)
	}
	return b.String()
}

// Explanation gives a job's diagnostics with the attempt that is to blame.
func (status Status) Explanation() string {
	failure, ok := status.Blamed()
	if !ok {
		return status.Diagnostics
	}
	text := status.Diagnostics + "\n" + failure.Explanation()
	if record := failure.BadRecord; record != nil && record.Confirmed && failure.ID.Task.Kind == ids.Map && !strings.Contains(status.Diagnostics, rejectProperty) {
		text += "\n  to finish without up to N such records: -D " + rejectProperty + "=N"
	}
	if failure.Ended != "" && !status.HandedOver {
		text += "\n  to run it again here: bobbin job replay " + failure.ID.String()
	}
	return text
}

// HowToFetch tells the user what to do about an output that is Unfetched.
func (status Status) HowToFetch() string {
	if status.Output == conf.Stdio {
		return fmt.Sprintf("`bobbin job wait %s --output -` prints it", status.JobID)
	}
	return fmt.Sprintf("`bobbin job wait %s` fetches it, and with `--output FOLDER` to another place", status.JobID)
}
