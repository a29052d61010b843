package pipeline

import (
	"context"
	"strings"
	"sync"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
)

// listedWrites is a cluster whose jobs write their input's name into the partitions that it lists.
type listedWrites struct {
	*tableWorld
	mu  sync.Mutex
	ran contents
}

func (c *listedWrites) Run(_ context.Context, _ string, job *conf.Job, announce func(string) error) (Result, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	name := hdfsio.Base(job.Inputs[0])
	c.ran[name] = ""
	err := announce("job_" + name)
	c.put(job.Output, parts(name, strings.Fields(c.read("in")[name])...).with(contents{successMarker: ""}))
	return Result{}, err
}

func TestTheLaterRunKeepsASharedPartition(t *testing.T) {
	onBothStores(t, func(t *testing.T, inBucket bool) {
		w := newTableWorld(t, inBucket, nil, nil)
		w.define(strings.NewReplacer("steps:", "vars: {n: }\nsteps:", "ROOT/in", "ROOT/in/${n}").Replace(tableJob))
		for _, c := range []struct {
			changes, want contents
			jobs          int // at most
		}{
			{contents{"1": "a b", "2": "b c", "3": "c d"}, parts("1", "a").with(parts("2", "b"), parts("3", "c", "d")), 3},
			{contents{}, nil, 0},
			{contents{"1": "a b b/e"}, parts("1", "b/e"), 1},
			{contents{"2": "a b c"}, parts("2", "a"), 1},
			{contents{"1": "a b b/e d"}, nil, 2}, // the third runs if it has not been judged by then
			{contents{"1": "a b c b/e ", "2": "a", "3": "d"}, parts("1", "b", "c"), 3},
			{contents{}, nil, 0},
		} {
			before := w.read("table")
			w.put("in", c.changes)
			files, err := conf.LoadJobFiles(w.file, conf.New(), nil, []string{"n=1,2,3"}, func(string) string { return "" })
			w.check(err)
			cluster, quiet := &listedWrites{tableWorld: w, ran: contents{}}, func(string) {}
			_, err = Runner{Options: Options{Parallel: 3}, FS: w.fs, Cluster: cluster, Info: quiet, Warn: quiet}.Run(t.Context(), files...)
			w.check(err)
			if w.expectTable(before.after(c.want)); len(cluster.ran) < len(c.changes) || len(cluster.ran) > c.jobs {
				t.Fatalf("after %q the jobs were %q", c.changes, cluster.ran)
			}
		}
	})
}
