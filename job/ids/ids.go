// Package ids names applications, jobs, tasks and attempts as Hadoop spells them.
package ids

import (
	"fmt"
	"strconv"
	"strings"

	"bobbin/internal/sys/lazy"
)

// App names a YARN application, or the process that stands for one on this machine.
type App struct {
	Cluster  int64 // when the ResourceManager started, in milliseconds
	Sequence int32
	Local    bool
}

// Job names a job. The job that starts an application has its number.
type Job App

func (id App) digits() string {
	if id.Local {
		return fmt.Sprintf("local%d_%04d", id.Cluster, id.Sequence)
	}
	return fmt.Sprintf("%d_%04d", id.Cluster, id.Sequence)
}

func (id App) String() string { return "application_" + id.digits() }
func (id Job) String() string { return "job_" + App(id).digits() }

// Kind tells maps from reduces.
type Kind uint8

// The kinds of task.
const (
	Map Kind = iota
	Reduce
)

// Kinds lists both, for a loop.
var Kinds = [2]Kind{Map, Reduce}

func (k Kind) String() string { return [...]string{"map", "reduce"}[k] }

// Task names a job's map by its split, or its reduce by its partition.
type Task struct {
	Kind  Kind
	Index int
}

// String gives the end of Hadoop's task ID, such as m_000007.
func (t Task) String() string { return fmt.Sprintf("%c_%06d", t.Kind.String()[0], t.Index) }

// In gives the whole of Hadoop's task ID.
func (t Task) In(job Job) string { return "task_" + App(job).digits() + "_" + t.String() }

// Attempt names one try at a task.
type Attempt struct {
	Job    Job
	Task   Task
	Number int
}

// Short gives the end of the ID, such as m_000007_0.
func (id Attempt) Short() string  { return id.Task.String() + "_" + strconv.Itoa(id.Number) }
func (id Attempt) String() string { return "attempt_" + App(id.Job).digits() + "_" + id.Short() }

const jobDigits = `(local)?(\d{1,18})_(\d{1,9})`

var (
	jobPattern     = lazy.Pattern{Text: `^(?:job|application)_` + jobDigits + `$`}
	attemptPattern = lazy.Pattern{Text: `^attempt_` + jobDigits + `_([mr])_(\d{1,9})_(\d{1,9})$`}
)

func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64) // a pattern has matched them
	return n
}

func jobOf(match []string) Job {
	return Job{Local: match[1] != "", Cluster: number(match[2]), Sequence: int32(number(match[3]))}
}

// ParseJob reads a job's ID, or that of the application which it started.
func ParseJob(text string) (Job, error) {
	match := jobPattern.Get().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return Job{}, fmt.Errorf("%q is not a job ID: one looks like job_1700000000000_0001, and `bobbin job list` shows yours", text)
	}
	return jobOf(match), nil
}

// ParseAttempt reads an attempt's ID.
func ParseAttempt(text string) (Attempt, error) {
	match := attemptPattern.Get().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return Attempt{}, fmt.Errorf("%q is not an attempt ID: one looks like attempt_1700000000000_0001_m_000000_0", text)
	}
	id := Attempt{Job: jobOf(match), Task: Task{Index: int(number(match[5]))}, Number: int(number(match[6]))}
	if match[4] == "r" {
		id.Task.Kind = Reduce
	}
	return id, nil
}

// MarshalText and UnmarshalText store an ID as it is spelt.
func (id App) MarshalText() ([]byte, error)     { return []byte(id.String()), nil }
func (id Job) MarshalText() ([]byte, error)     { return []byte(id.String()), nil }
func (id Attempt) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

func (id *App) UnmarshalText(text []byte) error { return (*Job)(id).UnmarshalText(text) }

func (id *Job) UnmarshalText(text []byte) (err error) {
	*id, err = ParseJob(string(text))
	return err
}

func (id *Attempt) UnmarshalText(text []byte) (err error) {
	*id, err = ParseAttempt(string(text))
	return err
}
