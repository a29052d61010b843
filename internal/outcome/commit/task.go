package commit

import (
	"errors"
	"io/fs"

	"bobbin/hdfsio"
)

// AttemptDir is where an attempt writes, side files included.
func (o Output) AttemptDir(attemptID string) string {
	return hdfsio.Join(o.jobDir(), temporary, attemptID)
}

// Begin creates the attempt's folder.
func (o Output) Begin(attemptID string) error {
	return o.FS.Mkdir(o.AttemptDir(attemptID), 0)
}

// Wrote reports whether an attempt that was not begun has made its folder for side files.
func (o Output) Wrote(attemptID string) (bool, error) {
	return o.exists(o.AttemptDir(attemptID))
}

// Commit makes the attempt's files the task's. If an earlier attempt committed and died before
// it could say so, that one's files stand and these are discarded.
func (o Output) Commit(attemptID, taskID string) error {
	err := o.FS.Rename(o.AttemptDir(attemptID), hdfsio.Join(o.committed(), taskID))
	if errors.Is(err, fs.ErrExist) {
		return o.Discard(attemptID)
	}
	return err
}

// Discard removes the attempt's files.
func (o Output) Discard(attemptID string) error {
	return o.FS.RemoveAll(o.AttemptDir(attemptID))
}

// Committed lists the tasks that have committed so far.
func (o Output) Committed() ([]string, error) {
	entries, err := o.FS.List(o.committed())
	tasks := make([]string, len(entries))
	for i, entry := range entries {
		tasks[i] = hdfsio.Base(entry.Path)
	}
	return tasks, err
}
