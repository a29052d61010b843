package history

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// AttemptID names an attempt as Hadoop's TaskAttemptID does.
type AttemptID struct {
	Job    string
	Reduce bool
	Task   int
	Number int
}

func (id AttemptID) suffix() string {
	kind := "m"
	if id.Reduce {
		kind = "r"
	}
	return fmt.Sprintf("%s_%s_%06d", strings.TrimPrefix(id.Job, "job_"), kind, id.Task)
}

// TaskID is the ID of the attempt's task.
func (id AttemptID) TaskID() string { return "task_" + id.suffix() }

func (id AttemptID) String() string { return fmt.Sprintf("attempt_%s_%d", id.suffix(), id.Number) }

var (
	jobPattern     = regexp.MustCompile(`^(?:job|application)_((?:local)?\d+_\d+)$`)
	attemptPattern = regexp.MustCompile(`^attempt_((?:local)?\d+_\d+)_([mr])_(\d{1,9})_(\d{1,9})$`)
)

// ParseAttemptID reads what AttemptID.String wrote.
func ParseAttemptID(text string) (AttemptID, error) {
	match := attemptPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return AttemptID{}, fmt.Errorf("%q is not an attempt ID: one looks like attempt_1700000000000_0001_m_000000_0", text)
	}
	task, _ := strconv.Atoi(match[3])
	number, _ := strconv.Atoi(match[4])
	return AttemptID{Job: "job_" + match[1], Reduce: match[2] == "r", Task: task, Number: number}, nil
}

// ParseJobID returns the job ID for a job ID or its application's ID.
func ParseJobID(text string) (string, error) {
	match := jobPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return "", fmt.Errorf("%q is not a job ID: one looks like job_1700000000000_0001, and `bobbin job list` shows yours", text)
	}
	return "job_" + match[1], nil
}

// IsLocal reports whether the job ran without a cluster.
func IsLocal(jobID string) bool { return strings.HasPrefix(jobID, "job_local") }

// ApplicationID is the ID that YARN knows the job by.
func ApplicationID(jobID string) string { return "application_" + strings.TrimPrefix(jobID, "job_") }
