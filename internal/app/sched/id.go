package sched

import "fmt"

// Kind tells maps from reduces.
type Kind uint8

// The kinds of task.
const (
	Map Kind = iota
	Reduce
)

func (k Kind) String() string {
	if k == Map {
		return "map"
	}
	return "reduce"
}

// TaskID names a map by its split or a reduce by its partition.
type TaskID struct {
	Kind  Kind
	Index int
}

// String gives the end of Hadoop's task ID, such as m_000007.
func (t TaskID) String() string { return fmt.Sprintf("%c_%06d", t.Kind.String()[0], t.Index) }

// AttemptID names one try at a task.
type AttemptID struct {
	Task   TaskID
	Number int
}

// String gives the end of Hadoop's attempt ID, such as m_000007_0.
func (a AttemptID) String() string { return fmt.Sprintf("%v_%d", a.Task, a.Number) }
