package handover

import (
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/internal/sys/lazy"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

var (
	classNotFound = lazy.Pattern{Text: `(?:ClassNotFoundException: (?:Class )?|class not found ?: )([\pL\pN_$.]*[\pL\pN_$])`}
	exitedWith    = lazy.Pattern{Text: `subprocess failed with code (\d+)`}
	stackFrame    = lazy.Pattern{Text: `^\s+(at \S|\.\.\. \d+ more)`}
	thrown        = lazy.Pattern{Text: `^(?:Error: |Caused by: |Exception in thread "[^"]*" )?((?:[\w$]+\.)+[\w$]*(?:Exception|Error)\b.*)`}
)

// rootCause cuts a stack trace down to the innermost exception and the place that threw it. Other
// text loses only its blank lines and repeats.
func rootCause(text string) string {
	if match := classNotFound.Get().FindStringSubmatch(text); match != nil {
		return missingClass(match[1])
	}
	var cause []string
	framed := false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch match := thrown.Get().FindStringSubmatch(trimmed); {
		case match != nil:
			cause, framed = []string{match[1]}, false
		case framed || trimmed == "" || slices.Contains(cause, trimmed):
		default:
			cause, framed = append(cause, trimmed), stackFrame.Get().MatchString(line)
		}
	}
	return strings.Join(cause[:min(len(cause), 8)], " ")
}

// describeFailure puts what Hadoop says of a failed attempt in the terms of a native one.
func describeFailure(attempt *stat.Attempt, job *conf.Job, diagnostics string) {
	phase := job.Map
	if attempt.ID.Task.Kind == ids.Reduce {
		phase = job.Reduce
	}
	attempt.Command = phase.Command + phase.Class
	if match := exitedWith.Get().FindStringSubmatch(diagnostics); match != nil {
		attempt.Ended = "exit status " + match[1]
	} else {
		attempt.Cause = rootCause(diagnostics)
	}
}

// ownAttemptID renames an attempt of the child's as one of the job's, by which ID `bobbin job` finds it.
func ownAttemptID(childs string, job ids.Job) ids.Attempt {
	id, _ := ids.ParseAttempt(childs) // Hadoop wrote it
	id.Job = job
	return id
}
