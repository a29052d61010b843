package history

import (
	"errors"
	"io/fs"
	"strings"

	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
	"bobbin/job/stat"
)

const (
	endName      = "end"
	notifiedName = "notified"
	reserveName  = "reserve"
)

// HasEnded is one cheap call. It is false after an error.
func (f Folder) HasEnded() bool {
	ended, _ := hdfsio.Exists(f.FS, hdfsio.Join(f.Dir, endName))
	return ended
}

// End reads the job's last status. The error is fs.ErrNotExist until there is one.
func (f Folder) End() (stat.Status, error) {
	end, err := read[stat.Status](f, endName)
	if !errors.Is(err, errEmpty) {
		return end, err
	}
	verdict, err := read[Verdict](f, verdictName)
	return verdict.Status, err
}

// SetEnd returns the end that stands, whoever wrote it. On a store that takes no more bytes it leaves the
// verdict to speak for the end, if the two agree.
func (f Folder) SetEnd(status stat.Status) (stat.Status, error) {
	status.Version = stat.Version
	end, err := elect(f, endName, status)
	if err == nil {
		return end, nil
	}
	if verdict, _ := f.Verdict(); verdict == nil || verdict.Status.State != status.State {
		return end, err
	}
	if touchErr := f.touch(endName); touchErr != nil && !errors.Is(touchErr, fs.ErrExist) {
		return end, err
	}
	return f.End()
}

// EndAsDecided is SetEnd for the status of the verdict that stands. It writes no bytes, which is quicker on HDFS,
// but leaves the whole verdict to be read in the end's place.
func (f Folder) EndAsDecided(verdict Verdict) (stat.Status, error) {
	if err := f.touch(endName); err != nil {
		return f.SetEnd(verdict.Status)
	}
	return verdict.Status, nil
}

// Sweep removes what was being written when a process died or the store turned read-only. It is for after
// the end, and what it misses goes when the record is pruned.
func (f Folder) Sweep() {
	entries, _ := f.FS.List(f.Dir)
	for _, entry := range entries {
		if strings.HasPrefix(hdfsio.Base(entry.Path), driver.DraftPrefix) {
			_ = f.FS.Remove(entry.Path)
		}
	}
}

// despiteSweeps is for what may be written once the job has ended, whose draft a Sweep can take.
func (f Folder) despiteSweeps(write func() error) error {
	const mostSweeps = 4
	err := write()
	for i := 0; i < mostSweeps && err != nil && !errors.Is(err, fs.ErrExist) && f.HasEnded(); i++ {
		err = write()
	}
	return err
}

// FirstToNotify is false for all callers but one, unless the record cannot be written.
func (f Folder) FirstToNotify() bool {
	return !errors.Is(f.despiteSweeps(func() error { return f.touch(notifiedName) }), fs.ErrExist)
}

// Reserve takes room for the verdict of a job with that many output files, whose tasks may fill the disk.
// A job goes on without it, so there is no error.
func (f Folder) Reserve(files int) {
	const forStatus, forFile = 128 << 10, 256
	if file, err := f.FS.Create(hdfsio.Join(f.Dir, reserveName), 0o600); err == nil {
		_, _ = file.Write(make([]byte, forStatus+forFile*files))
		_ = file.Close()
	}
}

// Release gives that room back, and reports whether there was any.
func (f Folder) Release() bool { return f.FS.Remove(hdfsio.Join(f.Dir, reserveName)) == nil }
