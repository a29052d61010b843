package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"bobbin/internal/sys/proc"
	"bobbin/internal/task/sorter"
	"bobbin/job/counters"
	"bobbin/job/stat"
)

// run is one attempt under way.
type run struct {
	Attempt
	plan  *Plan
	phase *phase
	env   []string
	// course is how its mapper or reducer is fed.
	course     course
	inputKinds kinds // of a map, once its split is open

	ctx  context.Context
	stop context.CancelCauseFunc
	// fetching stops the task's timeout: a reducer may wait long for its maps.
	fetching atomic.Bool

	mu           sync.Mutex
	counters     counters.Set
	notices      []string
	written      int64
	mapOutputDir string
	seen         *sighting
	keys         map[int64]string // that go with it
	spread       *stat.Spread
	running      map[*proc.Process]*step

	stderrMu sync.Mutex
}

// execute runs body under the watchdog and gathers what there is to report.
func (p *Plan) execute(ctx context.Context, a Attempt, phase *phase, body func(*run) error) (Result, error) {
	if a.Progress == nil {
		a.Progress = new(Progress)
	}
	if a.Stderr == nil {
		a.Stderr = io.Discard
	}
	if a.Shuffle == nil {
		a.Shuffle, _ = p.NewShuffle(ShuffleOptions{}) // only certificates can be refused
		defer a.Shuffle.Close()
	}
	r := &run{Attempt: a, plan: p, phase: phase, running: map[*proc.Process]*step{}}
	r.course = *cmp.Or(a.probe, new(a.Search.next(phase.isMap)))
	r.env = phase.env.forAttempt(&a, phase.isMap)
	r.ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)

	done := make(chan error, 1)
	go func() { done <- body(r) }()
	err := r.watch(done)
	var record *stat.BadRecord
	switch {
	case err == nil:
		r.Progress.setFraction(1)
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	default:
		failure := r.explain(err)
		if !r.course.isTrial() || failure.Ended != "" && r.Search.Retries != unlimited {
			r.debug(ctx, failure)
		}
		err, record = failure, r.conclude()
	}
	if a.ran != nil {
		a.ran(r)
	}
	result := r.result()
	result.BadRecord, result.Search, result.Without = record, r.Search, a.Without
	return result, err
}

func (r *run) result() Result {
	last := r.Progress.Snapshot()
	if last.PeakRSS > 0 {
		r.count(r.phase.peakCounter, last.PeakRSS)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return Result{
		Counters: r.counters.Clone(), Notices: slices.Clone(r.notices),
		StderrTail: last.StderrTail, PeakRSS: last.PeakRSS, OutputBytes: r.written, MapOutputDir: r.mapOutputDir,
		Spread: r.spread,
	}
}

// alive notes a sign of life, and returns an error if the attempt is to stop.
func (r *run) alive() error {
	r.Progress.tick()
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	return nil
}

// count adds to a counter of the framework.
func (r *run) count(name string, n int64) { r.countIn(counters.Task, name, n) }

func (r *run) countIn(group, name string, n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counters.Add(group, name, n)
}

func (r *run) notice(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.notices, text) {
		r.notices = append(r.notices, text)
	}
}

func (r *run) sortOptions() sorter.Options {
	options := r.plan.sort
	options.Disks, options.Tick = append([]string{r.ScratchDir}, r.OtherScratchDirs...), r.alive
	options.Key = r.Shuffle.key
	if r.MemoryBudget > 0 {
		options.Budget = r.MemoryBudget
	}
	return options
}

// explain makes a Failure of whatever ended the attempt.
func (r *run) explain(err error) *Failure {
	if r.ctx.Err() != nil {
		err = context.Cause(r.ctx)
	}
	var failure *Failure
	if !errors.As(err, &failure) {
		failure = r.phase.failure("", r.plan.withoutRecords(err.Error())+r.storageRemedy(err))
		failure.err = err
	}
	failure.Input = r.Split.String()
	return failure
}
