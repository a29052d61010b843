package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"bobbin/hdfsio"
	"bobbin/internal/hadoop/fspath"
)

// lockTries bounds the rounds lost to other runs that start or end at the same moment.
const lockTries = 5

// workspace is the folder beside one output, held by this run.
type workspace struct {
	fs     FS
	output string
	root   string
	token  string
	me     holder
}

// stateDir is made only with the workspace. An ousted job may make its
// output's parents again, but not this, so its run can record and publish nothing.
const stateDir = "state"

func (w *workspace) dir() string { return hdfsio.Join(w.root, w.token) }

func (w *workspace) path(name ...string) string {
	return hdfsio.Join(hdfsio.Join(w.dir(), stateDir), name...)
}

func holderName(token string) string { return "holder-" + token }

// lock takes an output's workspace, with whatever an earlier run left in it.
func lock(fsys FS, output string, me holder) (*workspace, error) {
	w := &workspace{
		fs: fsys, output: output, token: newToken(), me: me,
		root: hdfsio.Join(hdfsio.Dir(output), "_bobbin_"+hdfsio.Base(output)),
	}
	var err error
	for range lockTries {
		if err = w.tryLock(); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	_ = fsys.RemoveAll(w.drafts()) // or else the next run does
	if _, busy := errors.AsType[*BusyError](err); err != nil && !busy {
		// The rename may have happened although it reported an error.
		_ = w.release()
		return nil, fmt.Errorf("cannot set up the working folder beside %s: %w", output, err)
	}
	return w, err
}

func (w *workspace) drafts() string {
	return hdfsio.Join(hdfsio.Dir(w.output), fspath.DraftName(hdfsio.Base(w.root), "new"))
}

// tryLock fails with fs.ErrExist or fs.ErrNotExist if another run got in between.
func (w *workspace) tryLock() error {
	token, other, err := w.sweep()
	switch {
	case err != nil:
		return err
	case token == "":
		return w.create()
	case !other.gone(w.me):
		return &BusyError{Output: w.output, holder: &other}
	}
	// The folder must never be without a holder file that matches its name.
	theirs := hdfsio.Join(w.root, token)
	if err := w.sign(hdfsio.Join(theirs, stateDir)); err != nil {
		return err
	}
	if err := w.fs.Rename(theirs, w.dir()); err != nil {
		return err
	}
	_ = w.fs.Remove(w.path(holderName(token))) // or else it goes with the workspace
	return nil
}

// sweep returns the workspace's holder, if it has one. It removes the folders
// that have none: those half removed, and those made again by an ousted job.
func (w *workspace) sweep() (token string, h holder, err error) {
	entries, err := w.fs.List(w.root)
	if errors.Is(err, fs.ErrNotExist) {
		return "", h, nil
	} else if err != nil {
		return "", h, err
	}
	for _, entry := range entries {
		name := hdfsio.Base(entry.Path)
		if !entry.Dir {
			err = w.fs.RemoveAll(entry.Path)
		} else if err = readState(w.fs, hdfsio.Join(entry.Path, stateDir, holderName(name)), holderVersion, &h); err == nil {
			token = name
		} else if errors.Is(err, fs.ErrNotExist) {
			err = w.fs.RemoveAll(entry.Path)
		}
		if err != nil {
			return "", h, err
		}
	}
	if token == "" {
		_ = w.fs.Remove(w.root) // fails, as it should, if another run has just come
	}
	return token, h, nil
}

// create brings the workspace into being already held.
func (w *workspace) create() error {
	draft := hdfsio.Join(w.drafts(), w.token)
	state := hdfsio.Join(draft, w.token, stateDir)
	if err := w.fs.MkdirAll(state, 0); err != nil {
		return err
	}
	if err := w.sign(state); err != nil {
		return err
	}
	return w.fs.Rename(draft, w.root)
}

func (w *workspace) sign(dir string) error {
	me := w.me
	me.Seen = time.Now()
	return writeState(w.fs, hdfsio.Join(dir, holderName(w.token)), 0, me)
}

// ousted reports whether another run has taken the workspace.
func (w *workspace) ousted() bool {
	held, err := hdfsio.Exists(w.fs, w.path(holderName(w.token)))
	return !held && err == nil
}

// release leaves the workspace for the next run to take at once.
func (w *workspace) release() error {
	w.me.Released = true
	return w.sign(w.path())
}

// drop removes the workspace. From the first step on it counts as debris, so no half of it is ever resumed.
func (w *workspace) drop() error {
	if err := w.fs.Remove(w.path(holderName(w.token))); err != nil {
		return errors.Join(err, w.release())
	}
	_, _, err := w.sweep()
	return err
}
