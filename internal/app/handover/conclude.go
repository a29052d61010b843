package handover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"bobbin/internal/app/launch"
	"bobbin/internal/sys/lazy"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

var failedTask = lazy.Pattern{Text: `Task failed task_(\d+_\d+_[mr]_\d+)`}

// conclude stores the last status. The result is the ResourceManager's: without a history server,
// the jar takes any job whose master has gone for one that succeeded.
func (l *launcher) conclude(ctx context.Context, failure error) {
	status := &l.status
	status.State, status.Waiting = stat.Failed, ""
	switch {
	case l.child != nil && l.child.FinalStatus == yarn.FinalSucceeded:
		*status = status.Ended(stat.Succeeded, time.Now(), "")
	case failure != nil:
		status.Diagnostics = failure.Error()
	case l.child.FinalStatus == yarn.FinalKilled:
		status.State, status.Diagnostics = stat.Killed, fmt.Sprintf("%s, which ran the job, was killed: %s", l.child.ID, launch.Gist(l.child.Diagnostics))
	case classNotFound.Get().MatchString(l.child.Diagnostics):
		status.Diagnostics = rootCause(l.child.Diagnostics)
	default:
		status.Diagnostics = launch.Gist(l.child.Diagnostics)
	}
	var attempts []stat.Attempt
	if l.child != nil && !status.Refused {
		status.Remarks = []string{ranAs(l.child.ID)}
		attempts = l.addHistory(ctx)
	}
	if err := cleanUp(ctx, l.folder.FS, l.spec, l.job, l.child); err != nil {
		l.notice(fmt.Sprintf("the job's files could not be cleaned up: %v", err))
	}
	status.Finished = time.Now()
	if end, err := l.writer.end(*status, attempts); err != nil {
		l.logf("cannot store the job's status: %v", err) // the client goes by YARN's report then
	} else {
		l.status = end
	}
}

// addHistory completes the status from the child's history file, if it left one, and returns its attempts.
func (l *launcher) addHistory(ctx context.Context) []stat.Attempt {
	status := &l.status
	h, err := readHistory(l.folder.FS, l.spec, l.job, l.child)
	if err != nil {
		l.logf("cannot read the child's history: %v", err)
	}
	status.Maps = cmp.Or(h.maps, status.Maps)
	if status.Counters.Len() == 0 {
		status.Counters = h.counters
	}
	// The task to blame is named by the child's ID.
	blamed := ids.Task{Index: -1}
	if match := failedTask.Get().FindStringSubmatch(status.Diagnostics); match != nil {
		blamed = ownAttemptID("attempt_"+match[1]+"_0", status.JobID).Task
		status.Diagnostics = "Task failed " + blamed.In(status.JobID)
	}
	isBlamed := func(a stat.Attempt) bool { return a.Outcome == stat.AttemptFailed && a.ID.Task == blamed }
	for i, attempt := range slices.Backward(h.attempts) {
		if isBlamed(attempt) {
			if attempt.Container != "" {
				h.attempts[i].Stderr = l.taskStderr(ctx, attempt, h.web[attempt.ID])
				h.attempts[i].Cause = cmp.Or(attempt.Cause, explainPython(l.job, h.attempts[i].Stderr))
			}
			break
		}
	}
	status.Failures = slices.Clone(status.Failures)
	for _, attempt := range h.attempts {
		if attempt.Outcome != stat.AttemptFailed {
			continue
		}
		if at := slices.IndexFunc(status.Failures, func(a stat.Attempt) bool { return a.ID == attempt.ID }); at >= 0 {
			status.Failures[at] = attempt
		} else if isBlamed(attempt) {
			status.AddFailure(attempt)
		}
	}
	for _, attempt := range status.Failures {
		if isBlamed(attempt) {
			status.Culprit = attempt.ID
		}
	}
	return h.attempts
}
