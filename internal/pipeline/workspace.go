package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"bobbin/hdfsio"
)

// lockTries bounds the rounds lost to other runs that start or end at the same moment.
const lockTries = 5

// workspace is the folder beside one output, held by this run.
type workspace struct {
	locking
	fs     FS
	output string
	root   string
	token  string // the name of its folder in root
	me     holder
}

// locking is how a run holds a workspace, which depends on whether its store can rename.
type locking interface {
	// take fails with fs.ErrExist or fs.ErrNotExist if another run got in between.
	take() error
	// renew writes the run's holder file again, and fails if it has been ousted.
	renew() error
	// ousted reports whether another run has taken the workspace.
	ousted() bool
	// abandon is all that an ousted run may do.
	abandon()
	// drop removes the workspace, so that no half of it is ever resumed.
	drop() error
	// fence comes before a step that only the holder may take.
	fence() error
	// look turns to the workspace as others have left it, and fails with a *BusyError if one is at work there.
	look() (found bool, err error)
}

// stateDir is made only with the workspace. An ousted job may make its
// output's parents again, but not this, so its run can record and publish nothing.
const stateDir = "state"

func (w *workspace) dir() string { return hdfsio.Join(w.root, w.token) }

func (w *workspace) path(name ...string) string {
	return hdfsio.Join(hdfsio.Join(w.dir(), stateDir), name...)
}

func (w *workspace) inBucket() bool { return w.fs.IsBucket(w.root) }

func holderName(token string) string { return "holder-" + token }

func newWorkspace(fsys FS, output string, me holder) *workspace {
	w := &workspace{
		fs: fsys, output: output, token: newToken(), me: me,
		root: hdfsio.Join(hdfsio.Dir(output), hdfsio.WorkingFolderPrefix+hdfsio.Base(output)),
	}
	if w.locking = (byName{w}); w.inBucket() {
		w.locking, w.token = &byNumber{w: w}, "work"
	}
	return w
}

// lock takes an output's workspace, with whatever an earlier run left in it.
func lock(fsys FS, output string, me holder) (w *workspace, err error) {
	w = newWorkspace(fsys, output, me)
	for range lockTries {
		if err = w.take(); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	if _, busy := errors.AsType[*BusyError](err); err != nil && !busy {
		// It may have been taken although that reported an error.
		_ = w.release()
		return nil, fmt.Errorf("cannot set up the working folder beside %s: %w", output, err)
	}
	return w, err
}

func (w *workspace) signature() holder {
	me := w.me
	me.Seen = time.Now()
	return me
}

// release leaves the workspace for the next run to take at once.
func (w *workspace) release() error {
	w.me.Released = true
	return w.renew()
}
