package master

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"bobbin/internal/outcome/history"
	"bobbin/internal/store"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	// The ends of the running attempts' stderr share tailBudget in a snapshot.
	tailBudget = 2 << 20
	// Beyond manyRunning attempts, a snapshot has of their own counters only the reducers' sizes.
	manyRunning = 200
	// partingPatience is more than a NodeManager allows by default between SIGTERM and SIGKILL.
	partingPatience = 3 * time.Second
)

// Show stores a snapshot of a job, and the stderr that has come since the last.
type Show struct {
	onRecord
	Snapshot history.Snapshot
	Stderr   []stat.Chunk
	IfMarked bool // the master has yet to see that anyone follows the job
}

func (c Show) Do() Done {
	done, record := Done{Job: c.Output.Job, Chore: c}, c.Output.History
	if c.IfMarked && !record.TakeMarks().Followed {
		return done
	}
	s := c.Snapshot
	s.Running, s.Ended = slices.Clone(s.Running), slices.Clone(s.Ended)
	share := fairShare(tailBudget, s.Running, func(r history.Running) (ids.Attempt, int) { return r.ID, len(r.Stderr) })
	for i := range s.Running {
		active := s.Running[i].Masked(c.secrets)
		if active.Stderr = active.Stderr[max(0, len(active.Stderr)-share):]; len(s.Running) > manyRunning {
			active.Counters = reducerSizes(active.Counters)
		}
		s.Running[i].Active = active
	}
	for i := range s.Ended {
		s.Ended[i] = s.Ended[i].Masked(c.secrets)
		s.Ended[i].Files = nil
	}
	done.Err = record.SetSnapshot(s, c.Stderr)
	return done
}

func reducerSizes(all counters.Set) (sizes counters.Set) {
	for _, name := range []string{counters.ReduceShuffleBytes, counters.ReduceInputRecords} {
		if n := all.Get(counters.Task, name); n > 0 {
			sizes.Add(counters.Task, name, n)
		}
	}
	return sizes
}

// fairShare is the most that each attempt can keep of its parts if all are to fit in a budget. Quiet attempts
// leave their room to the others.
func fairShare[T any](budget int, parts []T, measure func(T) (ids.Attempt, int)) int {
	byAttempt := map[ids.Attempt]int{}
	for _, part := range parts {
		id, size := measure(part)
		byAttempt[id] += size
	}
	sizes := slices.Sorted(maps.Values(byAttempt))
	for i, size := range sizes {
		if share := budget / (len(sizes) - i); size > share {
			return share
		}
		budget -= size
	}
	return math.MaxInt
}

// Parting returns what a master that cannot go on should still store: the attempts that no journal has.
// YARN gives no warning of a kill.
func (a *App) Parting() (shows []Show) {
	for _, j := range a.jobs {
		if j.schedule != nil && j.phase < settling {
			show := j.snapshot(journalBatch)
			show.Snapshot.Parting = true
			shows = append(shows, show)
		}
	}
	return shows
}

// part outlives the context that has ended the master's other calls.
func part(ctx context.Context, shows []Show) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingPatience)
	defer cancel()
	var all sync.WaitGroup
	for _, show := range shows {
		if files, ok := show.Output.History.FS.(*store.FS); ok {
			show.Output.History.FS = files.With(ctx)
		}
		all.Go(func() { show.Do() })
	}
	all.Wait()
}
