package history

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"bobbin/hdfsio"
	"bobbin/job/counters"
	"bobbin/job/stat"
)

const (
	watchedName  = "watched"
	followedName = "followed"
	snapshotName = "running.json"

	// keptFrames is how many frames a record holds, and so how far a Follower may fall behind.
	keptFrames = 20
	// markEvery is how often a watcher leaves its mark again.
	markEvery = 5 * time.Second
	// MarkLasts is how long a master goes by a mark.
	MarkLasts = 3 * markEvery
)

// Marks say what watchers want of a master. Whoever follows also watches.
type Marks struct {
	Watched  bool // snapshots
	Followed bool // all of the attempts' stderr
}

// Mark asks for snapshots, and perhaps for stderr too. A master that is not told goes on as it was, so there
// is no error.
func (f Folder) Mark(follow bool) {
	if follow {
		_ = f.touch(followedName)
	}
	_ = f.touch(watchedName)
}

// TakeMarks removes the marks that it finds, so that no two clocks are compared. With none it is one cheap call.
func (f Folder) TakeMarks() Marks {
	take := func(name string) bool {
		path := hdfsio.Join(f.Dir, name)
		found, _ := hdfsio.Exists(f.FS, path)
		if found {
			_ = f.FS.Remove(path)
		}
		return found
	}
	watched := take(watchedName)
	return Marks{watched, watched && take(followedName)}
}

// A Snapshot is what only a job's master knows.
type Snapshot struct {
	Version int       `json:"version"`
	Master  int       `json:"master"`
	At      time.Time `json:"at"`
	Parting bool      `json:"parting,omitempty"` // the master is being stopped

	// Batches and Frames are how many of each this master has stored. The stderr that it has relayed of any
	// attempt in these batches or in this snapshot is in these frames.
	Batches int `json:"batches"`
	Frames  int `json:"frames"`

	Counters counters.Set   `json:"counters,omitempty"`
	Running  []Running      `json:"running,omitempty"`
	Ended    []stat.Attempt `json:"ended,omitempty"` // since the last of those batches
}

// Running is an attempt in a Snapshot.
type Running struct {
	stat.Active
	// Relayed is false while a frame may yet bring more of its stderr so far than the end that is here.
	Relayed bool `json:"relayed,omitempty"`
}

// Enliven gives a running job's status the snapshot's attempts and counters.
func (s Snapshot) Enliven(status stat.Status) stat.Status {
	status.Counters, status.Active = s.Counters, nil
	for _, r := range s.Running {
		status.Active = append(status.Active, r.Active)
	}
	return status
}

// Snapshot reads the latest. The error is fs.ErrNotExist if there is none.
func (f Folder) Snapshot() (Snapshot, error) {
	s, err := read[Snapshot](f, snapshotName)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // it may have been replaced while it was read
		return read[Snapshot](f, snapshotName)
	}
	return s, err
}

// frame is the stderr that came between two snapshots.
type frame struct {
	Version int          `json:"version"`
	Master  int          `json:"master"`
	Number  int          `json:"number"`
	Chunks  []stat.Chunk `json:"chunks"`
}

func frameName(number int) string { return fmt.Sprintf("stderr-%02d.json", number%keptFrames) }

// SetSnapshot first stores stderr, if there is any, as the last of the snapshot's Frames.
func (f Folder) SetSnapshot(s Snapshot, stderr []stat.Chunk) error {
	s.Version = stat.Version
	return f.despiteSweeps(func() error {
		if len(stderr) > 0 {
			if err := f.put(frameName(s.Frames), frame{s.Version, s.Master, s.Frames, stderr}, false); err != nil {
				return err
			}
		}
		return f.put(snapshotName, s, false)
	})
}

// chunks has nothing for a frame that has been overwritten.
func (f Folder) chunks(master, number int) ([]stat.Chunk, error) {
	found, err := read[frame](f, frameName(number))
	if errors.Is(err, fs.ErrNotExist) || err == nil && (found.Master != master || found.Number != number) {
		return nil, nil
	}
	return found.Chunks, err
}
