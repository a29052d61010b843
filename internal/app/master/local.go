package master

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"

	"bobbin/internal/app/worker"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
)

// noContainers is local mode's YARN.
type noContainers struct{}

func (noContainers) Allocate(context.Context, yarn.Request) (yarn.Response, error) {
	return yarn.Response{}, nil
}

func (noContainers) Start(context.Context, Launch) error { return errors.ErrUnsupported }

// LocalWorkers returns how many RunLocal has for a job.
func LocalWorkers(job Job) int {
	slots := max(job.Settings.Phases[ids.Map].LocalSlots, job.Settings.Phases[ids.Reduce].LocalSlots)
	return min(slots, max(len(job.Splits), job.Settings.Schedule.Reduces))
}

// RunLocal runs a job in this process, with a worker for each core. Ending ctx kills the job. After an
// error the job has no end yet.
func RunLocal(ctx context.Context, job Job, host *worker.Host) error {
	l := newLoop(context.WithoutCancel(ctx))
	l.containers = noContainers{}
	defer l.finishFollowUps()
	defer context.AfterFunc(ctx, func() { l.post(Interrupted{context.Cause(ctx).Error()}) })()

	job.Output.History.Reserve(cmp.Or(job.Settings.Schedule.Reduces, len(job.Splits)))
	defer job.Output.History.Release()

	config := Config{Master: 1, Local: true, Manager: job.Settings.Manager}
	name, _ := os.Hostname() // only shown
	for i := range LocalWorkers(job) {
		config.Inside = append(config.Inside, Inside{ID: strconv.Itoa(i), Node: name, Host: name})
	}
	return l.run(config, host, JobAdded{job}).Err
}
