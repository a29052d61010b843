package pipeline

import (
	"errors"
	"io/fs"

	"bobbin/hdfsio"
	"bobbin/internal/hadoop/fspath"
)

// byName is the lock on a store that can rename: the workspace has the name of the run that holds it.
type byName struct{ *workspace }

func (w byName) drafts() string {
	return hdfsio.Join(hdfsio.Dir(w.output), fspath.DraftName(hdfsio.Base(w.root), "new"))
}

func (w byName) take() error {
	defer func() { _ = w.fs.RemoveAll(w.drafts()) }() // or else the next run does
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
func (w byName) sweep() (token string, h holder, err error) {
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

func (w byName) look() (found bool, err error) {
	entries, err := w.fs.List(w.root)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	for _, entry := range entries {
		var other holder
		if name := hdfsio.Base(entry.Path); readState(w.fs, hdfsio.Join(entry.Path, stateDir, holderName(name)), holderVersion, &other) == nil {
			if w.token = name; !other.gone(w.me) {
				return true, &BusyError{Output: w.output, holder: &other}
			}
		}
	}
	return true, err
}

// create brings the workspace into being already held.
func (w byName) create() error {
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

func (w byName) sign(dir string) error {
	return writeState(w.fs, hdfsio.Join(dir, holderName(w.token)), hdfsio.PutOptions{}, w.signature())
}

func (w byName) renew() error { return w.sign(w.path()) }

// fence has nothing to do, since the paths of an ousted run are gone.
func (byName) fence() error { return nil }

// abandon is for the old folder, which this run's job may have made again.
func (w byName) abandon() { _, _, _ = w.sweep() }

func (w byName) ousted() bool {
	held, err := hdfsio.Exists(w.fs, w.path(holderName(w.token)))
	return !held && err == nil
}

// drop makes debris of the workspace with its first step.
func (w byName) drop() error {
	if err := w.fs.Remove(w.path(holderName(w.token))); err != nil {
		return errors.Join(err, w.release())
	}
	_, _, err := w.sweep()
	return err
}
