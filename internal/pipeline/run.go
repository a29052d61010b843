package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/store"
	"bobbin/job/counters"
	"bobbin/job/stat"
)

// FS is a file system on which one output can take another's place.
type FS interface {
	hdfsio.FS
	Rights(file hdfsio.Info) (store.Rights, error)
	SetRights(file hdfsio.Info, rights store.Rights) error
	SetTimes(path string, modified, accessed time.Time) error
	Trash(file hdfsio.Info, as string) (string, error)
	IsBucket(path string) bool
	Move(from, to string) error
}

// Cluster runs streaming jobs, on YARN or on this machine.
type Cluster interface {
	// Check finds what is wrong with a job, apart from its paths.
	Check(job *conf.Job) error
	// Run runs a job to its end, and kills it if ctx ends first. It calls
	// announce before it submits the job, and gives up if that fails.
	// label tells the job from others that may run beside it, and is "" if none can.
	Run(ctx context.Context, label string, job *conf.Job, announce func(jobID string) error) (Result, error)
	// Rest gives back all containers. No job is running, and it may be long until the next.
	Rest()
	// Kill ends a job and clears up after it, and reports whether it had succeeded all the same. One that
	// has ended or is unknown is no error.
	Kill(ctx context.Context, jobID string) (succeeded bool, err error)
}

// Result is what a job has to say, whether or not it succeeded.
type Result struct {
	Counters  counters.Set
	Warnings  []string
	Failure   *stat.Attempt // the attempt that failed the job, if one did
	Unfetched bool          // the job has succeeded, but its output is still on the cluster
}

// Runner runs job files.
type Runner struct {
	// FS must outlive the context of Run, which cleans up after that has ended.
	FS      FS
	Cluster Cluster
	Carrier Carrier // may be nil if the nodes see every output
	// Info and Warn take one line for the user.
	Info, Warn func(string)

	me holder // the zero holder stands for this process
}

type run struct {
	Runner
	steps      []*step
	workspaces []*workspace
	report     Report
}

// Run runs a job file. The report is good whatever the error.
func (runner Runner) Run(ctx context.Context, file *conf.JobFile) (Report, error) {
	r := &run{Runner: runner, report: NewReport()}
	if r.me.PID == 0 {
		r.me = thisProcess()
	}
	secrets := file.Site.Secrets()
	r.report.Name = secrets.Mask(file.Name)
	for _, s := range file.Steps {
		r.report.Steps = append(r.report.Steps, StepReport{Name: s.Name, Outcome: NotRun})
	}
	ctx, cancel := WithDeadline(ctx, file)
	defer cancel()
	err := r.prepare(file)
	if err == nil {
		err = cmp.Or(r.placeOutputs(), r.checkBucketSettings(file.Site))
	}
	if err == nil {
		err = r.leave(ctx, r.work(ctx))
	}
	r.report.Seconds = time.Since(r.report.Started).Seconds()
	for _, s := range r.steps {
		if s.template != nil {
			own := s.template.Props.Secrets()
			err, s.report.Output = own.MaskError(err), own.Mask(s.report.Output)
		}
	}
	return r.report, secrets.MaskError(err)
}

func (r *run) work(ctx context.Context) error {
	if err := r.lockOutputs(ctx); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var heart sync.WaitGroup
	defer heart.Wait()
	defer stop(nil)
	heart.Go(func() { stop(r.beat(ctx)) })

	for _, w := range r.workspaces {
		if _, err := w.tidy(func(left receipt) bool { return r.stopOrphan(ctx, left) }); err != nil {
			return fmt.Errorf("cannot recover what an earlier run left in %s: %w", w.root, err)
		}
	}
	if err := r.plan(); err != nil {
		return err
	}
	for _, s := range r.steps {
		started := time.Now()
		outcome, err := r.runStep(ctx, s)
		s.report.Outcome, s.report.Seconds = outcome, time.Since(started).Seconds()
		if err != nil {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return fmt.Errorf("step %s: %w", s.Name, err)
		}
	}
	return nil
}

// lockOutputs goes in the order of the paths, so that of two runs that want the same ones, one gets all.
func (r *run) lockOutputs(ctx context.Context) error {
	for _, s := range slices.SortedFunc(slices.Values(r.steps), func(a, b *step) int { return strings.Compare(a.output, b.output) }) {
		if s.output != "" {
			w, err := lock(r.FS, s.output, r.me)
			if err != nil {
				return err
			}
			r.workspaces, s.slot = append(r.workspaces, w), slot{w, outputSlot}
		}
	}
	last, err := r.lockIntermediate(ctx)
	if err != nil {
		return err
	}
	for _, s := range r.steps {
		if s.output == "" {
			s.slot = slot{last, "step-" + s.Name}
		}
	}
	// The intermediate data is the first thing to be cleaned up.
	i := slices.Index(r.workspaces, last)
	r.workspaces[0], r.workspaces[i] = last, r.workspaces[0]
	return nil
}

// beat shows other runs that this one is alive, until ctx ends or one of them has taken over.
func (r *run) beat(ctx context.Context) error {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		for _, w := range r.workspaces {
			if w.renew() != nil && w.ousted() {
				return &BusyError{Output: w.output}
			}
		}
	}
}

// stopOrphan mostly saves the cluster's time: the job loses its output folder when the workspace is renamed
// or its slot is cleared.
func (r *run) stopOrphan(ctx context.Context, left receipt) (succeeded bool) {
	if left.Job == "" {
		return false
	}
	r.Info(fmt.Sprintf("Stopping %s, which an earlier run left unfinished", left.Job))
	succeeded, err := r.Cluster.Kill(ctx, left.Job)
	if err != nil {
		r.warn("cannot stop %s, which can do no harm but may still be running: %v", left.Job, err)
	}
	return succeeded
}

func (r *run) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	r.report.Warnings = append(r.report.Warnings, warning)
	r.Warn(warning)
}

// leave gives up the workspaces. After a failure it keeps those that a rerun can use.
func (r *run) leave(ctx context.Context, failure error) error {
	for _, w := range r.workspaces {
		if w.ousted() {
			if failure != nil {
				failure = &BusyError{Output: w.output}
			}
			w.abandon()
			continue
		}
		var keep bool
		var err error
		if failure != nil {
			keep, err = w.tidy(func(left receipt) bool { return r.confirmEnded(ctx, left) })
		}
		if keep || err != nil {
			err = errors.Join(err, w.release())
		} else {
			err = w.drop()
		}
		if err != nil {
			r.warn("cannot clean up %s, which the next run will do: %v", w.root, err)
		}
	}
	return failure
}

// confirmEnded covers a job that this run lost sight of, as when the ResourceManager could not be reached.
func (r *run) confirmEnded(ctx context.Context, own receipt) (succeeded bool) {
	if !own.OnYARN && !own.InPlace {
		return false
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	succeeded, err := r.Cluster.Kill(ctx, own.Job)
	if err != nil {
		r.warn("cannot make sure that %s has ended: %v", own.Job, err)
	}
	return succeeded
}

// WithDeadline returns a context that ends when the job file's time, counted from now, is up.
func WithDeadline(ctx context.Context, file *conf.JobFile) (context.Context, context.CancelFunc) {
	if file.Deadline == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, file.Deadline, fmt.Errorf("%w after %v; a rerun resumes at the first unfinished step", ErrDeadline, file.Deadline))
}
