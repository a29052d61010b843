package trial

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/internal/app/worker"
	"bobbin/internal/sys/units"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const progressEvery = 5 * time.Second

// past is what a job's journal says of the attempt that is replayed.
type past struct {
	own  ended
	maps map[int]ended // for a reduce: the attempt whose output it had, or after which the map was abandoned
}

// ended is the little of a stat.Attempt that is needed of each of 100,000.
type ended struct {
	id        ids.Attempt
	abandoned bool
	rejected  []int64
	records   int64 // that a map gave or a reduce got; -1 unless it succeeded
}

func readPast(id ids.Attempt, journal func(visit func(stat.Attempt)) error) (past, error) {
	p := past{own: ended{records: -1}, maps: map[int]ended{}}
	err := journal(func(a stat.Attempt) {
		e := ended{id: a.ID, abandoned: a.Abandoned, rejected: a.Rejected, records: -1}
		if a.Outcome == stat.AttemptSucceeded && a.ID.Task.Kind == ids.Map {
			e.records = a.Counters.Get(counters.Task, counters.MapOutputRecords)
		} else if a.Outcome == stat.AttemptSucceeded {
			e.records = a.Counters.Get(counters.Task, counters.ReduceInputRecords)
		}
		// A map whose output is lost has a second entry. What befalls a map after the reduce has ended was not its input.
		_, known := p.maps[a.ID.Task.Index]
		if a.ID == id && p.own.id != id {
			p.own = e
		} else if id.Task.Kind == ids.Reduce && a.ID.Task.Kind == ids.Map && (a.Accepted || a.Abandoned) && (!known || p.own.id != id) {
			p.maps[a.ID.Task.Index] = e
		}
	})
	return p, err
}

// remap runs the job's maps again, for the one reducer that r.shuffle carries.
func (r *replaying) remap(ctx context.Context) ([]executor.MapOutput, error) {
	splits, props := r.spec.Splits, r.job.Props.Read()
	slots := runtime.GOMAXPROCS(0)
	if limit := props.Int("mapreduce.job.running.map.limit", 0); limit > 0 {
		slots = min(slots, limit)
	}
	outputs := make([]executor.MapOutput, len(splits))
	var due []int
	var bytes int64
	for i, split := range splits {
		was := r.past.maps[i]
		outputs[i] = executor.MapOutput{Attempt: cmp.Or(was.id, ids.Attempt{Job: r.Attempt.Job, Task: ids.Task{Kind: ids.Map, Index: i}}), Abandoned: was.abandoned}
		if !was.abandoned {
			due, bytes = append(due, i), bytes+split.Length()
		}
	}
	r.Info(fmt.Sprintf("a reducer's input is not kept, so %d map(s) run again here, %d at a time, on %s", len(due), min(slots, len(due)), units.Size(bytes)))
	if lacking := len(splits) - len(due); lacking > 0 {
		r.Info(fmt.Sprintf("%d map(s) that the job went on without are left out here too", lacking))
	}
	var mu sync.Mutex
	var differs sync.Once
	done, toldAt := 0, time.Now()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(slots)
	for _, i := range due {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			id, was := outputs[i].Attempt, r.past.maps[i]
			result, err := r.runMap(ctx, id, splits[i], was.rejected)
			if err != nil {
				return err
			}
			outputs[i].Dir = result.MapOutputDir
			if records := result.Counters.Get(counters.Task, counters.MapOutputRecords); was.id == id && records != was.records && r.Files == nil {
				differs.Do(func() {
					r.Warn(fmt.Sprintf("map %d gives %d record(s) here, but gave %d in the job, so the reducer's input is not the same", i, records, was.records))
				})
			}
			mu.Lock()
			defer mu.Unlock()
			if done++; time.Since(toldAt) >= progressEvery {
				toldAt = time.Now()
				r.Info(fmt.Sprintf("%d of %d maps are done", done, len(due)))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || done < len(due) {
		return nil, cmp.Or(err, context.Cause(ctx))
	}
	return outputs, nil
}

// runMap shows a map's stderr only if it fails.
func (r *replaying) runMap(ctx context.Context, id ids.Attempt, split hdfsio.Split, rejected []int64) (executor.Result, error) {
	result, err := r.folder.work.Run(ctx, []string{r.folder.Dir}, executor.Attempt{
		ID: id, FS: r.FS, Split: split, Without: r.stillValid(split, rejected), Shuffle: r.shuffle,
		OutputDir: "file:" + filepath.Join(r.folder.Dir, "side", id.String()), MapOutputDir: filepath.Join(r.folder.Dir, "shuffle", id.String()),
	}, r.plan.RunMap)
	if err == nil || ctx.Err() != nil {
		return result, err
	}
	failed := worker.Describe(result, err)
	failed.ID = id
	return result, fmt.Errorf("the reducer's input cannot be made again, since map %d fails here. `bobbin job replay %s` runs that alone.\n%s",
		id.Task.Index, id, failed.Masked(r.secrets).Explanation())
}
