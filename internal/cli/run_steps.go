package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"bobbin/conf"
	"bobbin/internal/cli/console"
	"bobbin/internal/client"
	"bobbin/internal/pipeline"
	"bobbin/job"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// stepRunner runs a job file's steps through package job.
type stepRunner struct {
	jobs  *job.Client
	quiet bool
}

func (r *stepRunner) Check(step *conf.Job) error { return job.Check(step) }

func (r *stepRunner) Rest() { r.jobs.EndSharing() }

func (r *stepRunner) Run(ctx context.Context, _ string, step *conf.Job, announce func(string) error) (pipeline.Result, error) {
	if !step.OnYARN {
		var stop context.CancelFunc
		ctx, stop = untilHangup(ctx)
		defer stop()
	}
	plan, err := r.jobs.Plan(ctx, step)
	if err != nil {
		return pipeline.Result{}, err
	}
	options, done := job.Options{Share: true, BeforeSubmit: func(id ids.Job) error { return announce(id.String()) }}, func() {}
	if !r.quiet {
		if options.Observer, done = newObserver(false); step.Verbose {
			fmt.Fprint(os.Stderr, console.Printable(plan.Settings()))
		}
	}
	var status stat.Status
	running, err := plan.Submit(ctx, options)
	if err == nil {
		status, err = running.WaitOrKill(ctx)
	}
	if done(); r.quiet {
		sayTheLeast(step, plan, status)
	}
	return resultOf(plan, status), job.Err(status, err)
}

// sayTheLeast is for cron, which mails whatever is printed: caveats, and the cause of a failure.
func sayTheLeast(step *conf.Job, plan *job.Plan, status stat.Status) {
	plain := console.NewPlain(os.Stderr)
	for _, caveat := range slices.Concat(plan.Caveats, status.Caveats) {
		plain.Warn(step.ShownName() + ": " + caveat)
	}
	if job.Err(status, nil) != nil {
		status.Notices = slices.DeleteFunc(slices.Clone(status.Notices), func(text string) bool { return slices.Contains(status.Caveats, text) })
		status.Counters = nil
		plain.Finished(status)
	}
}

// find gives nil for a job that has no record.
func (r *stepRunner) find(ctx context.Context, jobID string) (*job.Job, error) {
	id, err := ids.ParseJob(jobID)
	if err != nil {
		return nil, err
	}
	found, err := r.jobs.Job(ctx, id)
	if errors.Is(err, job.ErrUnknown) {
		return nil, nil
	}
	return found, err
}

func (r *stepRunner) Kill(ctx context.Context, jobID string) (succeeded bool, err error) {
	orphan, err := r.find(ctx, jobID)
	if orphan == nil {
		return false, err
	}
	end, err := orphan.Kill(ctx)
	return end.State == stat.Succeeded, err
}

func (r *stepRunner) Beside(ctx context.Context, step *conf.Job, output string) (string, error) {
	return client.Beside(ctx, step, output)
}

func (r *stepRunner) Fetch(ctx context.Context, jobID, dir string) (bool, error) {
	earlier, err := r.find(ctx, jobID)
	if earlier == nil {
		return false, err
	}
	if status, err := earlier.Status(ctx); status.Unfetched == "" || err != nil {
		return false, err
	}
	if err := earlier.FetchTo(ctx, dir); err != nil {
		return false, err
	}
	if err = job.Err(earlier.Wait(ctx)); errors.Is(err, client.ErrOutputGone) {
		return false, nil
	}
	return err == nil, err
}
