package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"bobbin/executor"
	"bobbin/internal/app/control"
	"bobbin/internal/outcome/history"
	"bobbin/internal/task/shuffle"
)

// attempt runs a task once. Its output ends committed or discarded.
type attempt struct {
	*Runtime
	control.Start
	name    string
	master  *control.Master
	outputs *mapOutputs

	ctx      context.Context
	cancel   context.CancelCauseFunc
	granted  chan struct{}
	grant    func()
	progress executor.Progress
	ended    atomic.Bool
}

func (r *Runtime) newAttempt(ctx context.Context, start control.Start, master *control.Master, outputs *mapOutputs) *attempt {
	a := &attempt{Runtime: r, Start: start, name: start.Attempt.String(), master: master, outputs: outputs, granted: make(chan struct{})}
	a.ctx, a.cancel = context.WithCancelCause(ctx)
	a.grant = sync.OnceFunc(func() { close(a.granted) })
	return a
}

// almostDone keeps a program that has been given all its input from showing as finished.
const almostDone = 0.99

// report is nil when no attempt is running.
func (a *attempt) report() *control.Progress {
	if a == nil || a.ended.Load() {
		return nil
	}
	now := a.progress.Snapshot()
	return &control.Progress{
		Attempt: a.Attempt, Fraction: min(now.Fraction, almostDone), Shuffled: now.Phase == "reduce",
		PeakRSS: now.PeakRSS, Stderr: now.StderrTail,
	}
}

func (a *attempt) run() {
	defer a.cancel(nil)
	result, err := a.execute()
	if err == nil {
		err = a.commit()
	}
	if err != nil {
		_ = a.output.Discard(a.name) // the job's end removes it otherwise
	}
	ended := Describe(result, err)
	ended.ID, ended.Shuffle = a.name, a.Shuffle
	if err != nil && a.MemoryLimit > 0 && result.PeakRSS > a.MemoryLimit {
		ended.Outcome, ended.Ended = history.AttemptLost, ""
		ended.Cause = fmt.Sprintf("at %d MB it outgrew the master's container, and moves to one of its own", result.PeakRSS>>20)
	}
	if err != nil && a.ctx.Err() != nil {
		if !errors.Is(context.Cause(a.ctx), errKilled) {
			return // the container is going, and its exit status tells the master why
		}
		ended = history.Attempt{ID: a.name, Outcome: history.AttemptKilled}
	}
	a.ended.Store(true)
	a.master.Send(control.Report{Ended: &ended})
}

// Describe puts what the executor returned in the terms of a job's record.
func Describe(result executor.Result, err error) history.Attempt {
	ended := history.Attempt{Outcome: history.AttemptFailed, Stderr: result.StderrTail, PeakRSS: result.PeakRSS}
	var failure *executor.Failure
	switch {
	case err == nil:
		ended.Outcome, ended.Counters, ended.Notices = history.AttemptSucceeded, result.Counters, result.Notices
	case errors.As(err, &failure):
		ended.Command, ended.Input, ended.Ended, ended.Cause = failure.Command, failure.Input, failure.Ended, failure.Cause
	default:
		ended.Cause = err.Error()
	}
	return ended
}

func (a *attempt) writesFinalOutput() bool { return a.Attempt.Reduce || a.job.Reduces == 0 }

func (a *attempt) execute() (executor.Result, error) {
	stderr := a.OpenStderr(a.name)
	defer stderr.Close()
	dir := a.localDir(a.Attempt)
	task := executor.Attempt{
		ID: a.name, Partition: a.Attempt.Task, FS: a.FS, Split: a.Split,
		OutputDir: a.output.AttemptDir(a.name), Stderr: stderr, Progress: &a.progress, MemoryLimit: a.MemoryLimit,
	}
	run := a.plan.RunMap
	if a.Attempt.Reduce {
		run = a.plan.RunReduce
		task.Shuffle = executor.Shuffle{Fetcher: a.fetcher, Maps: a.maps, Source: &source{outputs: a.outputs, reduce: a.Attempt, master: a.master}}
	} else if a.RecordLimits != nil {
		task.MaxRecords = a.RecordLimits[a.Attempt.Task]
	}
	if !a.writesFinalOutput() {
		task.MapOutputDir, task.Shuffle.Shelf = shuffle.OutputDir(dir, a.name), a.Shelf
		if a.ReadsOwnOutput {
			a.made.Store(a.name, task.MapOutputDir)
		}
	} else if err := a.output.Begin(a.name); err != nil {
		return executor.Result{}, fmt.Errorf("cannot create the task's output folder: %w", err)
	}
	return InFolders(a.ctx, dir, a.Shipped, task, run)
}

func (a *attempt) commit() error {
	if a.writesFinalOutput() {
		a.master.Send(control.Report{AskCommit: &a.Attempt})
		select {
		case <-a.granted:
		case <-a.ctx.Done():
			return context.Cause(a.ctx)
		}
	} else if wrote, err := a.output.Wrote(a.name); !wrote {
		// A map that feeds reducers commits only side files. As in FileOutputCommitter, it has
		// some if its folder exists.
		return err
	}
	if err := a.output.Commit(a.name, a.Attempt.TaskID()); err != nil {
		return fmt.Errorf("cannot commit the task's output: %w", err)
	}
	return nil
}
