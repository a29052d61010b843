package client

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"bobbin/conf"
	"bobbin/internal/client/trial"
	"bobbin/internal/client/wheels"
	"bobbin/internal/store/memory"
	"bobbin/internal/sys/proc"
	"bobbin/internal/task/builtin"
	"bobbin/job/stat"
	"bobbin/staging"
)

func (c *Client) trialSite(ctx context.Context, observer Observer) trial.Site {
	return trial.Site{FS: c.FS.With(ctx), Parent: c.settings.localDirs[0], Info: observer.Info, Warn: observer.Warn, TaskStderr: observer.TaskStderr}
}

// withSplitPoints returns the plan of a totally ordered job once it has its key ranges.
func (plan *Plan) withSplitPoints(ctx context.Context, observer Observer) (_ *Plan, err error) {
	observer.Info("running the mapper here on a sample of the input, to choose the reducers' key ranges")
	here, err := plan.forKeySample(ctx, observer)
	if err != nil {
		return nil, err
	}
	spec := &staging.Spec{Shipped: here.Shipped, Splits: plan.Input.Splits, StartDir: plan.startDir}
	points, err := plan.client.trialSite(ctx, observer).SampleKeys(ctx, here.compiled, spec, here.Job)
	if err != nil {
		return nil, err
	}
	sampled := *plan
	sampled.Job = cloneJob(plan.Job)
	sampled.Job.Props.Set(builtin.PointsProperty, points.Props.Unexpanded(builtin.PointsProperty), points.Props.Source(builtin.PointsProperty))
	if plan.Job.Props.Read().Encrypts() { // the points are starts of keys, which the stored spec is not to have
		hidden := append(sampled.Job.Props.Read().List(conf.RedactedProperty), builtin.PointsProperty)
		sampled.Job.Props.Set(conf.RedactedProperty, strings.Join(hidden, ","), sourceClient)
	}
	return &sampled, nil
}

// inMemory takes the output of a sample whose records are not to lie on a disk in the clear.
const inMemory = "memory:"

type sample struct {
	records int64
	dir     string
	meant   *conf.Job // as it would have run
	watch   wheels.Watch
}

// Sample runs a job on this machine over the first records of its input, and writes the result to
// out as text. The job's own output folder plays no part.
func (c *Client) Sample(ctx context.Context, job *conf.Job, records int64, out io.Writer, observer Observer) (stat.Status, error) {
	if err := proc.CanStart(); err != nil {
		return stat.Status{}, err
	}
	folder, err := c.trialSite(ctx, observer).NewFolder()
	if err != nil {
		return stat.Status{}, err
	}
	defer folder.Remove()
	output := "file:" + filepath.Join(folder.Dir, "output")
	meant := cloneJob(job)
	job.OnYARN, job.Background = false, false
	job.Props.Set("mapreduce.framework.name", "local", "--sample")
	job.Props.Unset("mapreduce.job.end-notification.url") // whoever waits for the job is not to hear of a trial
	job.SetPaths(job.Inputs, output)
	trial.MakePrintable(job)
	plan, err := c.plan(ctx, job, &sample{records: records, dir: folder.Dir, meant: meant})
	if err != nil {
		return stat.Status{}, err
	}
	if plan.JavaReason != "" {
		return stat.Status{}, fmt.Errorf("--sample is for jobs that bobbin runs itself, and %s", plan.JavaReason)
	}
	if plan.Job.Props.Read().Encrypts() {
		c.FS.Mount(inMemory, memory.New())
		output = inMemory + "/output"
		plan.Job.SetPaths(plan.Job.Inputs, output)
	}
	running, err := plan.Submit(ctx, Options{Observer: observer})
	if err != nil {
		return stat.Status{}, err
	}
	status, err := running.WaitOrKill(ctx, sampleObserver{observer})
	plan.sample.warnOfOwnPackages(observer)
	if err != nil || status.State != stat.Succeeded {
		return status, err
	}
	return status, trial.PrintParts(c.FS, output, out)
}

// sampleObserver keeps the summary from naming a folder that is about to be removed.
type sampleObserver struct{ Observer }

func (o sampleObserver) Finished(status stat.Status) {
	status.Output = "stdout"
	o.Observer.Finished(status)
}

// Replay runs an attempt again on this machine, and says how it ended.
func (c *Client) Replay(ctx context.Context, replay trial.Replay, observer Observer) (trial.Replayed, error) {
	if err := proc.CanStart(); err != nil {
		return trial.Replayed{}, err
	}
	job, err := c.handle(ctx, replay.Attempt.Job)
	if err != nil {
		return trial.Replayed{}, err
	}
	spec, err := job.Spec(ctx)
	if err != nil {
		return trial.Replayed{}, err
	}
	replay.Journal = func(visit func(stat.Attempt)) error { return job.Attempts(ctx, visit) }
	replay.Adapt = func(job *conf.Job) (*conf.Job, error) { return c.forReplay(ctx, job, spec, observer) }
	return c.trialSite(ctx, observer).Replay(ctx, replay, spec, c.Props)
}
