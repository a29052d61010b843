package commit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
	"bobbin/internal/outcome/history"
	"bobbin/job/stat"
)

// A LeftoverError comes with a job's end, which it does not change. The next Settle cleans up.
type LeftoverError struct {
	Dir string
	Err error
}

func (e *LeftoverError) Error() string {
	return fmt.Sprintf("%s could not be cleaned up, which `bobbin job status` tries again: %v", e.Dir, e.Err)
}

func (e *LeftoverError) Unwrap() error { return e.Err }

// Noted makes a LeftoverError a notice of the status that it came with.
func Noted(status stat.Status, err error) (stat.Status, error) {
	if _, ok := errors.AsType[*LeftoverError](err); ok {
		status.Notices = append(slices.Clip(status.Notices), err.Error())
		return status, nil
	}
	return status, err
}

// Settle carries out a verdict and returns the job's end. Anyone may call it, any number of times, at
// once. After any error but a *[LeftoverError] the job is unfinished, and the next call goes on with it.
func (o Output) Settle(verdict history.Verdict) (stat.Status, error) {
	end, err := o.History.End()
	switch {
	case err == nil:
		// An empty OUT is no job's output unless its commit was empty too.
		return end, o.cleanUp(end.State != stat.Succeeded || verdict.Commit.Marker || len(verdict.Commit.Moves) > 0, false)
	case !errors.Is(err, fs.ErrNotExist):
		return end, err
	case verdict.Commit == nil:
		// The end can be nothing else, and is written last so that whoever sees it finds OUT free.
		if err := o.cleanUp(true, !verdict.Status.OutputTaken); err != nil {
			return verdict.Status, err
		}
		return o.History.SetEnd(verdict.Status)
	}
	end = verdict.Status
	if err := o.publish(verdict.Commit); errors.As(err, new(*UnfitError)) {
		end.State, end.Diagnostics = stat.Failed, err.Error()
	} else if err != nil {
		return stat.Status{}, fmt.Errorf("cannot commit the output in %s: %w", o.Dir, err)
	}
	if o.Brief && end.State == stat.Succeeded {
		end, err = o.History.EndAsDecided(verdict)
	} else {
		end, err = o.History.SetEnd(end)
	}
	if err != nil {
		return end, err
	}
	return end, o.Tidy(end)
}

// Tidy removes what an ended job has left in its output folder. The error is a *[LeftoverError].
func (o Output) Tidy(end stat.Status) error { return o.cleanUp(end.State != stat.Succeeded, false) }

// publish gives an *UnfitError if the output will never be whole.
func (o Output) publish(m *history.Manifest) error {
	p := publisher{Output: o}
	marker := hdfsio.Join(o.Dir, SuccessMarker)
	err := p.promoteAll(m.Moves)
	if err == nil && m.Marker {
		err = p.promote(o.marker(m.Master), marker, stat.File{Size: anySize})
	} else if errors.As(err, new(*UnfitError)) && m.Marker && !m.MarkedEarly {
		// Another process may have published everything before the file went. Once the marker's
		// source is gone, whether _SUCCESS stands can no longer change.
		if removeErr := o.FS.RemoveAll(o.marker(m.Master)); removeErr != nil {
			return removeErr
		}
		if marked, statErr := hdfsio.Exists(o.FS, marker); marked || statErr != nil {
			err = statErr
			p.found.Store(true)
		}
	}
	if err != nil || !p.found.Load() && (m.Marker || len(m.Moves) > 0) {
		return err
	}
	// Names that were there already, or the lack of any, are this job's only if OUT still is.
	if held, err := o.holds(m.Master); !held {
		return cmp.Or(err, takenAway(o.temporary()))
	}
	return nil
}

// anySize is for a _SUCCESS that a task has written straight into OUT.
const anySize = -1

type publisher struct {
	Output
	found atomic.Bool // some final name was made by an earlier call
}

func (p *publisher) promoteAll(moves []history.Move) error {
	folders, err := p.FS.HasFolders(p.Dir)
	if err != nil {
		return err
	}
	var files []history.Move
	for _, move := range moves {
		if !move.Folder {
			files = append(files, move)
		} else if folders {
			// It goes whole, since a late process must not be able to make a folder in OUT. Its
			// files are then found to have their final names.
			if err := p.check(p.FS.Rename(p.source(move), p.target(move)), p.source(move), p.target(move), move.File); err != nil {
				return err
			}
		}
	}
	return p.each(len(files), func(i int) error { return p.promote(p.source(files[i]), p.target(files[i]), files[i].File) })
}

func (p *publisher) promote(from, to string, file stat.File) error {
	return p.check(p.FS.Promote(from, to), from, to, file)
}

// check takes a move that was refused for done, if what it would have made is there.
func (p *publisher) check(moveErr error, from, to string, file stat.File) error {
	if !absent(moveErr) && !errors.Is(moveErr, fs.ErrExist) {
		return moveErr
	}
	p.found.Store(true)
	switch info, err := p.FS.Stat(to); {
	case file.Link: // it may lead nowhere from its final name
	case absent(err) && errors.Is(moveErr, driver.ErrLost):
		return lostUpload(to, file.Size == anySize)
	case absent(err):
		return takenAway(from)
	case err != nil:
		return err
	case info.Dir != file.Folder || !info.Dir && file.Size != anySize && (info.Size != file.Size || errors.Is(moveErr, driver.ErrTaken)):
		return &UnfitError{to + " was written by another program while the job committed its output: remove the output, and run the job again"}
	}
	return nil
}

func lostUpload(path string, isMarker bool) error {
	remedy := "remove the output, and run the job again"
	if isMarker {
		remedy = "every file is in place but this empty one, which `bobbin fs -touchz` can make"
	}
	return &UnfitError{"the store has lost the upload of " + path + ", as MinIO can when a process dies or a connection breaks during the commit: " + remedy}
}

// cleanUp removes WORK, the claim after it, and folders only if they are empty. With release that
// includes OUT, if there was a trace of the job in it or if anyway is set.
func (o Output) cleanUp(release, anyway bool) error {
	traced, err := o.removeWork()
	if err == nil && release && (traced || anyway) {
		_, err = o.removeIfEmpty(o.Dir)
	}
	if err != nil {
		return &LeftoverError{o.Dir, err}
	}
	return nil
}

func (o Output) removeWork() (traced bool, err error) {
	var drafts []string
	folders, _ := o.FS.HasFolders(o.Dir)
	if folders {
		drafts = slices.Compact([]string{o.draft(), o.shortDraft()})
	}
	// What cannot be read or written is not this job's.
	for _, draft := range drafts {
		if err := o.FS.RemoveAll(draft); err != nil && !errors.Is(err, fs.ErrPermission) {
			return false, err
		}
	}
	entries, err := o.list(o.temporary())
	if err != nil && (!folders || !errors.Is(err, fs.ErrPermission)) { // a bucket could be listed when the job was planned
		return false, err
	}
	for _, entry := range entries { // by name, so WORK comes first
		if job, _, _ := strings.Cut(hdfsio.Base(entry.Path), claimSuffix); job == o.Job.String() {
			remove := o.FS.RemoveAll
			if !entry.Dir {
				remove = o.FS.Remove // which spares an object store two listings
			}
			if err := remove(entry.Path); err != nil && !absent(err) {
				return false, err
			}
			traced = true
		}
	}
	removed, err := o.removeIfEmpty(o.temporary())
	return traced || removed, err
}

// removeIfEmpty looks first, since Remove would take a file of that name too.
func (o Output) removeIfEmpty(dir string) (removed bool, err error) {
	info, err := o.FS.Stat(dir)
	if folders, _ := o.FS.HasFolders(dir); err == nil && info.Dir || absent(err) && !folders { // a listing may still show it
		err = o.FS.Remove(dir)
	}
	if absent(err) || errors.Is(err, hdfsio.ErrNotEmpty) || errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	return err == nil && info.Dir, err
}

// Abort proposes that the job ends as status says, and settles whichever verdict stands.
func (o Output) Abort(status stat.Status) (stat.Status, error) {
	verdict, err := o.History.Decide(history.Verdict{Status: status})
	if err != nil {
		return stat.Status{}, err
	}
	return o.Settle(verdict)
}
