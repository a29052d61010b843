package commit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"bobbin/hdfsio"
)

// parallelMoves hides the NameNode's latency without flooding it.
const parallelMoves = 8

// Published says what Publish did.
type Published struct {
	Clashes int    // files renamed because another task had written other bytes under their name
	Example string // the new name of one
}

// Publishing reports whether Publish has begun, which means that every task had ended.
func (o Output) Publishing() (bool, error) { return o.exists(o.publishing()) }

// Publish moves every committed file to its final name and then, if marker is set, writes
// _SUCCESS. A later master can repeat it from any point. Release follows.
func (o Output) Publish(marker bool) (Published, error) {
	mover := mover{Output: o}
	if err := mover.moveAll(); err != nil {
		return mover.result, fmt.Errorf("cannot commit the output in %s: %w", o.Dir, err)
	}
	if !marker {
		return mover.result, nil
	}
	file, err := o.FS.Create(hdfsio.Join(o.Dir, SuccessMarker), 0)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return mover.result, fmt.Errorf("cannot mark the output in %s complete: %w", o.Dir, err)
	}
	return mover.result, nil
}

type mover struct {
	Output
	mu     sync.Mutex
	result Published
}

func (m *mover) moveAll() error {
	err := m.FS.Rename(m.committed(), m.publishing())
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
		return err
	}
	tasks, err := m.FS.List(m.publishing())
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(parallelMoves)
	for _, task := range tasks {
		group.Go(func() error { return m.merge(task.Path, m.Dir, hdfsio.Base(task.Path)) })
	}
	return group.Wait()
}

// merge joins folders of one name, as FileOutputCommitter does.
func (m *mover) merge(from, to, taskID string) error {
	entries, err := m.FS.List(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		target := hdfsio.Join(to, hdfsio.Base(entry.Path))
		if to == m.Dir && (hdfsio.Base(target) == SuccessMarker || hdfsio.Base(target) == temporary) {
			continue // a task must not declare the job complete
		}
		err := m.FS.Rename(entry.Path, target)
		switch {
		case errors.Is(err, fs.ErrExist) && entry.Dir:
			err = m.merge(entry.Path, target, taskID)
		case errors.Is(err, fs.ErrExist):
			err = m.keepBoth(entry.Path, target, taskID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keepBoth is where FileOutputCommitter overwrites, and so loses a task's output in silence.
func (m *mover) keepBoth(from, taken, taskID string) error {
	ours, err := m.digest(from)
	if err != nil {
		return err
	}
	if theirs, err := m.digest(taken); err == nil && ours == theirs {
		return nil
	}
	// The task's number goes in front, since the suffix says how the file is compressed.
	words := strings.Split(taskID, "_")
	name := strings.TrimLeft(hdfsio.Base(taken), "_.")
	hidden := strings.TrimSuffix(hdfsio.Base(taken), name)
	target := hdfsio.Join(hdfsio.Dir(taken), hidden+strings.Join(words[max(0, len(words)-2):], "-")+"-"+name)
	m.mu.Lock()
	m.result.Clashes, m.result.Example = m.result.Clashes+1, target
	m.mu.Unlock()
	return m.FS.Rename(from, target)
}

func (m *mover) digest(path string) (string, error) {
	file, err := m.FS.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return string(sum.Sum(nil)), err
}
