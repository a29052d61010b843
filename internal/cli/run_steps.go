package cli

import (
	"context"
	"errors"
	"slices"

	"bobbin/conf"
	"bobbin/internal/cli/console"
	"bobbin/internal/client"
	"bobbin/internal/pipeline"
	"bobbin/job"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// stepRunner runs a job file's steps through package job, and shows them. It is safe for concurrent use.
type stepRunner struct {
	jobs   *job.Client
	name   string // of the job file, and so of the YARN application
	quiet  bool
	live   *console.Live  // nil unless bars are drawn
	log    *console.Plain // above the bars, if there are any
	hangUp func()
}

// newStepRunner takes over stderr. Close follows.
func newStepRunner(jobs *job.Client, quiet bool) *stepRunner {
	r := &stepRunner{jobs: jobs, quiet: quiet, log: stderrLog(), hangUp: func() {}}
	if !quiet && onTerminal() {
		r.live = newLive()
		r.log = r.live.Plain()
	}
	return r
}

// Info prints a line of the run's own.
func (r *stepRunner) Info(text string) {
	if !r.quiet {
		r.log.Info(text)
	}
}

// Warn prints a warning of the run's own.
func (r *stepRunner) Warn(text string) {
	if !r.quiet {
		r.log.Warn(text)
	}
}

// Close gives the terminal back.
func (r *stepRunner) Close() {
	if r.live != nil {
		r.live.Close()
	}
}

var errHungUp = errors.New("stopped by a hang-up (SIGHUP); to outlive the terminal, start the run with nohup")

// untilHangup returns the context for the whole run. A hang-up that ends a local job ends it too, or else the
// run would go on to its other steps. It is called before Run.
func (r *stepRunner) untilHangup(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	r.hangUp = func() { cancel(errHungUp) }
	return ctx
}

func (r *stepRunner) Check(step *conf.Job) error { return job.Check(step) }

func (r *stepRunner) Rest() { r.jobs.EndSharing() }

func (r *stepRunner) Run(ctx context.Context, label string, step *conf.Job, announce func(string) error) (pipeline.Result, error) {
	if !step.OnYARN {
		hangup, stop := untilHangup(context.Background())
		defer stop()
		defer context.AfterFunc(hangup, r.hangUp)()
	}
	if label != "" {
		label = step.Props.Secrets().Mask(label)
	}
	plan, status, err := r.runJob(ctx, label, step, announce)
	if status.Stranded && err == nil && ctx.Err() == nil {
		if !r.quiet {
			r.log.Step(label).Warn("its application ended before the job began, so it is submitted again")
		}
		plan, status, err = r.runJob(ctx, label, step, announce)
	}
	if plan == nil {
		return pipeline.Result{}, err
	}
	if r.quiet {
		sayTheLeast(r.log.Step(label), step, plan, status)
	}
	return resultOf(plan, status), job.Err(status, err)
}

func (r *stepRunner) runJob(ctx context.Context, label string, step *conf.Job, announce func(string) error) (*job.Plan, stat.Status, error) {
	observer, done := r.observe(label)
	defer done()
	plan, err := r.jobs.Plan(ctx, step)
	if err != nil {
		return nil, stat.Status{}, err
	}
	if step.Verbose {
		observer.TaskStderr(plan.Settings())
	}
	running, err := plan.Submit(ctx, job.Options{
		Share: true, ApplicationName: r.name, Observer: observer, BeforeSubmit: func(id ids.Job) error { return announce(id.String()) },
	})
	if err != nil {
		return plan, stat.Status{}, err
	}
	status, err := running.WaitOrKill(ctx)
	return plan, status, err
}

func (r *stepRunner) observe(label string) (observer job.Observer, done func()) {
	switch {
	case r.quiet:
		return job.Silent{}, func() {}
	case r.live == nil:
		return r.log.Step(label), func() {}
	}
	live := r.live.Step(label)
	return live, live.Close
}

// sayTheLeast is for cron, which mails whatever is printed: caveats, and the cause of a failure.
func sayTheLeast(plain *console.Plain, step *conf.Job, plan *job.Plan, status stat.Status) {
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
	_ = orphan.EndSharing(ctx) // or else the dead run's master holds its place in the queue for a minute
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
