package console

import (
	"slices"
	"strings"

	"bobbin/job/stat"
)

// news remembers what of a job's status has been shown.
type news struct {
	failures int
	notices  []string
	remarks  []string
	waiting  string
	last     stat.Attempt
}

func (n *news) in(status stat.Status) (failures []stat.Attempt, warnings []string) {
	fresh := max(0, min(status.FailureCount-n.failures, len(status.Failures)))
	n.failures = status.FailureCount
	for _, notice := range status.Notices {
		if !slices.Contains(n.notices, notice) {
			n.notices = append(n.notices, notice)
			warnings = append(warnings, notice)
		}
	}
	if status.Waiting != n.waiting && status.Waiting != "" {
		warnings = append(warnings, status.Waiting)
	}
	n.waiting = status.Waiting
	return status.Failures[len(status.Failures)-fresh:], warnings
}

// freshRemarks returns those that have not been shown.
func (n *news) freshRemarks(status stat.Status) []string {
	fresh := slices.DeleteFunc(slices.Clone(status.Remarks), func(remark string) bool { return slices.Contains(n.remarks, remark) })
	n.remarks = append(n.remarks, fresh...)
	return fresh
}

// explain keeps retries that fail alike from filling the screen.
func (n *news) explain(failure stat.Attempt, whole bool) string {
	same := failure.Ended == n.last.Ended && failure.Cause == n.last.Cause && failure.Stderr == n.last.Stderr && n.last.Outcome != ""
	n.last = failure
	text := failure.Explanation()
	if same && !whole {
		first, _, _ := strings.Cut(text, "\n")
		return first + ", as before, on " + failure.Host
	}
	return text
}
