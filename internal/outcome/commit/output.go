// Package commit moves a job's output from its attempts to its final names, so that whoever dies
// at whatever moment, a task is counted once and _SUCCESS stands only beside a whole output.
//
// Every decision is one rename that refuses to overwrite:
//
//	OUT                                       renamed into place whole: one job claims it
//	OUT/_temporary/JOB/                       names that job until it has finished
//	OUT/_temporary/JOB/_temporary/ATTEMPT/    an attempt at work
//	OUT/_temporary/JOB/committed/TASK/        the one attempt of that task that got here first
//	OUT/_temporary/JOB/publishing/TASK/       "committed", closed to latecomers, being moved to OUT
//	OUT/_temporary/JOB/withdrawn/TASK/        "publishing", after the job was given up
//
// Nothing here creates a missing parent after the claim, so a straggler cannot bring back a
// folder that has been cleaned up.
package commit

import (
	"errors"
	"fmt"
	"io/fs"

	"bobbin/hdfsio"
)

// SuccessMarker is the empty file that says an output folder is complete.
const SuccessMarker = "_SUCCESS"

const temporary = "_temporary"

// ExistsError reports an output folder that is already there.
type ExistsError struct{ Dir string }

func (e *ExistsError) Error() string {
	return fmt.Sprintf("Output directory %s already exists: remove it or name another -output", e.Dir)
}

// Output is one job's output folder.
type Output struct {
	FS    hdfsio.FS
	Dir   string
	JobID string
}

func (o Output) jobDir() string     { return hdfsio.Join(o.Dir, temporary, o.JobID) }
func (o Output) committed() string  { return hdfsio.Join(o.jobDir(), "committed") }
func (o Output) publishing() string { return hdfsio.Join(o.jobDir(), "publishing") }
func (o Output) withdrawn() string  { return hdfsio.Join(o.jobDir(), "withdrawn") }
func (o Output) draft() string      { return hdfsio.Join(hdfsio.Dir(o.Dir), temporary+"_"+o.JobID) }

// Claim creates the output folder for this job alone. It can be repeated by a later master.
func (o Output) Claim() error {
	draft := Output{Dir: o.draft(), JobID: o.JobID}
	err := o.FS.MkdirAll(draft.committed(), 0)
	if err == nil {
		err = o.FS.MkdirAll(draft.AttemptDir(""), 0)
	}
	if err == nil {
		err = o.FS.Rename(draft.Dir, o.Dir)
	}
	if err == nil {
		return nil
	}
	_ = o.FS.RemoveAll(draft.Dir) // Abort tries again
	if !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("cannot create the output folder %s: %w", o.Dir, err)
	}
	if owned, err := o.exists(o.jobDir()); owned || err != nil {
		return err
	}
	return &ExistsError{Dir: o.Dir}
}

func (o Output) exists(path string) (bool, error) {
	_, err := o.FS.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Release removes the job's working folders, and with them its claim.
func (o Output) Release() error {
	owned, err := o.exists(o.jobDir())
	if !owned {
		return err
	}
	return o.FS.RemoveAll(hdfsio.Join(o.Dir, temporary))
}

// Abort removes whatever a job that will not finish has written, and the folder if that leaves
// it empty. It never touches a folder that is not this job's. If the job turns out to have
// published its whole output, Abort keeps it and reports complete.
func (o Output) Abort() (complete bool, err error) {
	if err := o.FS.RemoveAll(o.draft()); err != nil && !errors.Is(err, fs.ErrPermission) {
		return false, err
	}
	if owned, err := o.exists(o.jobDir()); !owned {
		return false, err
	}
	started, err := o.Publishing()
	if err == nil && !started {
		started, err = o.exists(o.withdrawn())
	}
	if err != nil {
		return false, err
	}
	if started {
		if complete, err := o.withdraw(); complete || err != nil {
			return complete, err
		}
	}
	if err := o.Release(); err != nil {
		return false, err
	}
	_ = o.FS.Remove(o.Dir) // stays if a task wrote into it by itself
	return false, nil
}

// withdraw undoes an unfinished Publish.
func (o Output) withdraw() (complete bool, err error) {
	if done, err := o.exists(hdfsio.Join(o.Dir, SuccessMarker)); err != nil {
		return false, err
	} else if done {
		return true, o.Release()
	}
	// A master that is still publishing loses its sources here, and so never writes the marker.
	if err := o.FS.Rename(o.publishing(), o.withdrawn()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	entries, err := o.FS.List(o.Dir)
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		if hdfsio.Base(entry.Path) != temporary {
			if err := o.FS.RemoveAll(entry.Path); err != nil {
				return false, err
			}
		}
	}
	return false, nil
}
