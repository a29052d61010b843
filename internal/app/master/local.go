package master

import (
	"context"
	"os"
	"runtime"
	"strconv"

	"bobbin/conf"
	"bobbin/internal/app/sched"
	"bobbin/internal/app/worker"
	"bobbin/internal/outcome/history"
	"bobbin/internal/task/shuffle"
	"bobbin/staging"
)

// RunLocal runs a job in this process and returns its final status. observe is told of progress.
// Ending ctx kills the job.
func RunLocal(ctx context.Context, spec *staging.Spec, job *conf.Job, place worker.Place, observe func(history.Status)) history.Status {
	m := newMaster(spec, job, place.FS, 1)
	m.ledger.observe = observe
	place.ReadsOwnOutput, place.Shelf = true, new(shuffle.Shelf)
	shared, err := worker.NewRuntime(spec, job, place)
	if err != nil {
		return m.conclude(err)
	}
	defer shared.Close()
	status, _ := m.run(ctx, func() error {
		maps, reduces, err := LocalSlots(job)
		if err != nil {
			return err
		}
		host, _ := os.Hostname() // only shown
		for i := range min(max(maps, reduces), max(len(spec.Splits), job.Reduces)) {
			up := sched.WorkerUp{ID: strconv.Itoa(i), Node: host, Host: host, Maps: i < maps, Reduces: i < reduces, InMaster: true}
			m.startInside(ctx, shared, up, "")
		}
		return nil
	})
	return status
}

// LocalSlots says how many maps and reduces run at once in local mode: one for each core, unless
// LocalJobRunner's settings say otherwise.
func LocalSlots(job *conf.Job) (maps, reduces int, err error) {
	read := job.Props.Read()
	slots := func(name string) int {
		n := read.Int(name, runtime.GOMAXPROCS(0))
		if n < 1 {
			read.Reject(name, "at least 1")
		}
		return n
	}
	return slots("mapreduce.local.map.tasks.maximum"), slots("mapreduce.local.reduce.tasks.maximum"), read.Err()
}
