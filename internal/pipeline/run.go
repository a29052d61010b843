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

// Cluster runs streaming jobs, on YARN or on this machine, several at once.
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

// Options are the command line's say in what runs.
type Options struct {
	Steps    []string // only these, and what they need; none for all
	Force    bool     // those run even if they are up to date
	DryRun   bool
	Parallel int // how many runs of a backfill may have jobs at once; 0 is 1
}

// Runner runs job files.
type Runner struct {
	Options
	// FS must outlive the context of Run, which cleans up after that has ended.
	FS      FS
	Cluster Cluster
	Carrier Carrier // may be nil if the nodes see every output
	// Info and Warn take one line for the user, from any goroutine.
	Info, Warn func(string)

	me holder // the zero holder stands for this process
}

// A batch is one call of Run: a single run, or those of a backfill.
type batch struct {
	Runner
	schedule
	base     context.Context
	runs     []*run
	holdings map[string]*holding // by output
	contents sync.Map            // the digests of shipped files, by path and version
	claims   claims
	stopped  map[string]bool // the jobs of earlier runs, and whether each had succeeded
	warnings []string
}

// A run is the job file with one value for each variable.
type run struct {
	*batch
	file  *conf.JobFile
	steps []*step
	home  *step // whose workspace has the intermediate data; nil if the run writes nothing

	ctx      context.Context
	stop     func()
	held     []*holding
	putAside bool // it has found an output busy, and gets one more try
	jobs     int  // its steps at work
	result   RunReport
}

// cleanupGrace is how long a run that is past its deadline may take to kill its jobs and tidy up.
const cleanupGrace = 2 * time.Minute

// Run runs a job file, or the files of a backfill. The report is good whatever the error. It returns soon after
// a deadline even if the cluster does not answer, since leaving a run half done is as safe as a crash.
func (runner Runner) Run(ctx context.Context, files ...*conf.JobFile) (Report, error) {
	b := &batch{Runner: runner, schedule: newSchedule(), base: ctx, holdings: map[string]*holding{}, stopped: map[string]bool{}}
	if b.me.PID == 0 {
		b.me = thisProcess()
	}
	report, done := NewReport(), make(chan error, 1)
	secrets := files[0].Site.Secrets()
	report.Name = secrets.Mask(files[0].Name)
	go func() { done <- b.work(files, secrets) }()
	select {
	case <-b.overdue:
		return report, ErrNoAnswer
	case err := <-done:
		err = cmp.Or(err, b.failure())
		b.fill(&report)
		return report, secrets.MaskError(err)
	}
}

func (b *batch) work(files []*conf.JobFile, secrets *conf.Secrets) error {
	for _, file := range files {
		if err := context.Cause(b.base); err != nil && b.runs != nil { // thousands take a while to check
			return err
		}
		r := newRun(b, file, secrets)
		b.runs = append(b.runs, r)
		if err := r.mask(r.prepare()); err != nil {
			return r.named(err)
		}
		if len(files) > 1 {
			r.forgetTemplates()
		}
	}
	if err := b.link(); err != nil {
		return err
	}
	release, err := b.excludeTwin()
	if err != nil {
		return err
	}
	defer release()
	b.loop()
	return nil
}

func newRun(b *batch, file *conf.JobFile, secrets *conf.Secrets) *run {
	r := &run{batch: b, file: file, stop: func() {}}
	r.result = RunReport{Each: secrets.MaskAll(file.Each), Outcome: NotRun, Steps: make([]StepReport, len(file.Steps))}
	for i, given := range file.Steps {
		r.result.Steps[i] = StepReport{Name: given.Name, Outcome: NotRun}
		r.steps = append(r.steps, &step{Step: given, run: r, report: &r.result.Steps[i]})
	}
	return r
}

func (b *batch) isBackfill() bool { return len(b.runs[0].file.Each) > 0 }

// label tells a run from the others of a backfill, and is "" outside one.
func (r *run) label() string { return strings.Join(r.result.Each, " ") }

func (r *run) named(err error) error {
	if err == nil || !r.isBackfill() {
		return err
	}
	return fmt.Errorf("%s: %w", r.label(), err)
}

func (r *run) mask(err error) error {
	for _, s := range r.steps {
		if s.secrets != nil {
			err = s.secrets.MaskError(err)
		}
	}
	return err
}

// open takes the run's outputs and decides which steps are due. Its error ends the run before any step.
func (r *run) open() error {
	r.result.started = time.Now()
	ctx, cancel := context.WithCancelCause(r.base)
	ctx, endDeadline := WithDeadline(ctx, r.file)
	overdue := time.AfterFunc(r.file.Deadline+cleanupGrace, r.giveUp)
	if r.file.Deadline == 0 {
		overdue.Stop()
	}
	unwatch := context.AfterFunc(ctx, r.poke)
	r.ctx, r.stop = ctx, func() { unwatch(); overdue.Stop(); endDeadline(); cancel(nil) }
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if r.DryRun || r.isBackfill() {
		// Most days of a long backfill have nothing left to do, and are not worth a lock.
		leftovers, err := r.peek()
		if err == nil {
			err = r.plan()
		}
		if r.DryRun || err == nil && !leftovers && !slices.ContainsFunc(r.steps, func(s *step) bool { return s.needed }) {
			return err
		}
	}
	if err := r.lockOutputs(cancel); err != nil {
		return err
	}
	if err := r.plan(); err != nil {
		return err
	}
	for _, s := range r.steps {
		if s.needed && s.err == nil && s.output != "" {
			if err := r.shield(s); err != nil {
				return s.blame(err)
			}
		}
	}
	return nil
}

// close ends a run of which no step is at work.
func (r *run) close(err error) {
	var failures []error
	for _, s := range r.steps {
		if s.phase = ended; s.err != nil && s.report.Outcome != NotRun {
			failures = append(failures, s.blame(s.err))
		}
	}
	if i := slices.IndexFunc(r.steps, func(s *step) bool { return s.err != nil }); failures == nil && i >= 0 {
		failures = []error{r.steps[i].blame(r.steps[i].err)}
	}
	if err == nil && failures != nil {
		err = failures[0] // which alone decides the exit status
		for _, other := range failures[1:] {
			err = fmt.Errorf("%w\n%s", err, other.Error())
		}
	}
	r.result.end(r.mask(r.leave(err)), r.base.Err() != nil)
	r.stop()
	r.forgetTemplates()
	if r.isBackfill() && !r.DryRun && r.result.Outcome == Failed {
		r.Warn(r.named(r.result.Err).Error())
	}
}

// failure is that of the first run to have failed of itself.
func (b *batch) failure() error {
	failed := slices.DeleteFunc(slices.Clone(b.runs), func(r *run) bool { return r.result.Err == nil })
	if len(failed) == 0 {
		return nil
	}
	first := failed[max(0, slices.IndexFunc(failed, func(r *run) bool { return !errors.Is(r.result.Err, errBlocked) }))]
	if !b.isBackfill() {
		return first.result.Err
	}
	return fmt.Errorf("%d of %d runs are not complete; %w", len(failed), len(b.runs), first.named(first.result.Err))
}

// warn is for the goroutine of the loop.
func (b *batch) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	b.warnings = append(b.warnings, text)
	b.Warn(text)
}

// WithDeadline returns a context that ends when the job file's time, counted from now, is up.
func WithDeadline(ctx context.Context, file *conf.JobFile) (context.Context, context.CancelFunc) {
	if file.Deadline == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, file.Deadline, fmt.Errorf("%w after %v; a rerun resumes at the first unfinished step", ErrDeadline, file.Deadline))
}
