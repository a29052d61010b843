package history

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"bobbin/hdfsio"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Follower reads a job's record again and again, for whoever watches its attempts. It reads no file twice,
// but for the status. After an error the next call has all that this one would have had.
type Follower struct {
	Folder
	Stderr bool // News is to have Lines

	markedAt time.Time
	place
	told  map[ending]bool
	lines lines
}

// place is how far a Follower has read.
type place struct {
	begun, final bool
	snapshot     Snapshot
	stored       hdfsio.Info // of the snapshot
	batch        string      // the name of the last
}

type ending struct {
	id      ids.Attempt
	outcome stat.Outcome
}

// Next returns what is new, and counts as watching the job. The error is fs.ErrNotExist until the job has a status.
func (f *Follower) Next() (stat.News, error) {
	status, err := f.Status()
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			f.Watch(status)
		}
		return stat.News{}, err
	}
	f.Watch(status)
	return f.Read(status)
}

// Watch keeps the master of a job with that status at its snapshots.
func (f *Follower) Watch(status stat.Status) {
	if !status.State.Final() && !status.HandedOver && time.Since(f.markedAt) >= markEvery {
		f.markedAt = time.Now()
		f.Mark(f.Stderr)
	}
}

// Read is Next for a status that has just been read. It writes nothing.
func (f *Follower) Read(status stat.Status) (stat.News, error) {
	if f.final {
		return stat.News{Status: status}, nil
	}
	next := f.place
	next.begun, next.final = true, status.State.Final()
	if err := f.readSnapshot(&next); err != nil {
		return stat.News{}, err
	}
	ended, err := f.readJournal(&next)
	if err != nil {
		return stat.News{}, err
	}
	chunks, err := f.readFrames(next.snapshot)
	if err != nil {
		return stat.News{}, err
	}
	ended = append(ended, next.snapshot.Ended...)
	if !f.begun || next.final { // a failure is in the status before it is anywhere else
		ended = append(ended, status.Failures...)
	}
	if ended = f.untold(ended); next.snapshot.Master != f.snapshot.Master {
		ended = append(ended, f.cutShort(f.snapshot, stat.Status{Finished: next.snapshot.At})...)
	}
	if next.final {
		ended = append(ended, f.cutShort(next.snapshot, status)...)
	}
	f.place = next

	news := stat.News{Status: status, Ended: ended}
	running := slices.DeleteFunc(slices.Clone(next.snapshot.Running), func(r Running) bool { return f.hasEnded(r.ID) })
	if !next.final {
		news.Status.Counters = next.snapshot.Counters
	}
	for _, r := range running {
		news.Active = append(news.Active, r.Active)
		r.Stderr = ""
		news.Status.Active = append(news.Status.Active, r.Active)
	}
	if f.Stderr {
		news.Lines = f.lines.add(chunks, running, news.Ended)
	}
	return news, nil
}

// readSnapshot passes over one of a master that has been replaced.
func (f *Follower) readSnapshot(next *place) error {
	info, err := f.FS.Stat(hdfsio.Join(f.Dir, snapshotName))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !next.final && sameFile(info, next.stored) {
		return nil
	} else if err != nil {
		return err
	}
	snapshot, err := f.Snapshot()
	if next.final && isDamaged(err) { // no master will replace it, and the journal is of use without it
		return nil
	}
	if next.stored = info; snapshot.Master >= next.snapshot.Master {
		next.snapshot = snapshot
	}
	return err
}

func sameFile(a, b hdfsio.Info) bool {
	return a.Size == b.Size && a.ModTime.Equal(b.ModTime) && a.Inode == b.Inode
}

// readJournal keeps to the batches that the snapshot knows of while the job runs, so that no attempt's end
// overtakes its stderr. That also spares it a listing.
func (f *Follower) readJournal(next *place) (ended []stat.Attempt, err error) {
	var names []string
	switch s := next.snapshot; {
	case !f.begun || next.final:
		names, err = f.batches()
	case s.Master != f.snapshot.Master:
		names, err = f.batches()
		names = slices.DeleteFunc(names, func(name string) bool { return name > batchName(s.Master, s.Batches) })
	default:
		for number := f.snapshot.Batches + 1; number <= s.Batches; number++ {
			names = append(names, batchName(s.Master, number))
		}
	}
	for _, name := range names {
		if name > next.batch {
			b, err := read[batch](f.Folder, name)
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // an ending master may give one up
				return nil, err
			}
			ended, next.batch = append(ended, b.Attempts...), name
		}
	}
	return ended, err
}

// readFrames leaves those from before the first look, when the attempts' ends have to do.
func (f *Follower) readFrames(s Snapshot) (chunks []stat.Chunk, _ error) {
	if !f.Stderr || !f.begun {
		return nil, nil
	}
	done := max(0, s.Frames-keptFrames)
	if s.Master == f.snapshot.Master {
		done = max(done, f.snapshot.Frames)
	}
	for number := done + 1; number <= s.Frames; number++ {
		more, err := f.chunks(s.Master, number)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, more...)
	}
	return chunks, nil
}

func (f *Follower) untold(ended []stat.Attempt) (fresh []stat.Attempt) {
	if f.told == nil {
		f.told = map[ending]bool{}
	}
	for _, attempt := range ended {
		if key := (ending{attempt.ID, attempt.Outcome}); !f.told[key] {
			attempt.Files = nil // their names are not masked
			f.told[key], fresh = true, append(fresh, attempt)
		}
	}
	return fresh
}

func (f *Follower) hasEnded(id ids.Attempt) bool {
	outcomes := []stat.Outcome{stat.AttemptSucceeded, stat.AttemptFailed, stat.AttemptKilled, stat.AttemptLost}
	return slices.ContainsFunc(outcomes, func(outcome stat.Outcome) bool { return f.told[ending{id, outcome}] })
}

// cutShort ends the attempts that were running when the master of a snapshot went.
func (f *Follower) cutShort(last Snapshot, end stat.Status) (ended []stat.Attempt) {
	for _, r := range last.Running {
		attempt := r.AsAttempt()
		attempt.Outcome, attempt.Finished, attempt.Cause = stat.AttemptLost, end.Finished, "its master was lost"
		if end.State == stat.Killed {
			attempt.Outcome, attempt.Cause = stat.AttemptKilled, "the job has ended"
		}
		if !f.hasEnded(r.ID) {
			ended = append(ended, attempt)
		}
	}
	return f.untold(ended)
}
