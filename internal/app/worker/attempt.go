package worker

import (
	"context"
	"errors"
	"fmt"

	"bobbin/executor"
	"bobbin/internal/app/control"
	"bobbin/internal/outcome/commit"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// attempt runs a task once. Its files end reported or discarded.
type attempt struct {
	*Host
	control.Start
	master  *control.Master
	outputs *mapOutputs

	cancel   context.CancelCauseFunc
	progress executor.Progress
	told     reporting
}

func (a *attempt) run(ctx context.Context) {
	defer a.cancel(nil)
	if a.Limits != (Limits{}) {
		go a.Limits.guard(ctx, a.cancel)
	}
	result, files, err := a.execute(ctx)
	ended := Describe(result, err)
	ended.ID, ended.Shuffle, ended.Files = a.Attempt, a.Address, files
	switch stopped := context.Cause(ctx); {
	case err == nil || stopped == nil:
	case errors.Is(stopped, errOutgrown):
		ended.Outcome, ended.Ended, ended.Cause = stat.AttemptLost, "", stopped.Error()
	case errors.Is(stopped, errKilled):
		ended = stat.Attempt{ID: a.Attempt, Outcome: stat.AttemptKilled}
	default:
		return // the container is going, and its exit status tells the master why
	}
	a.reportEnd(control.Report{Ended: &ended, Search: result.Search})
}

// Describe puts what the executor returned in the terms of a job's record.
func Describe(result executor.Result, err error) stat.Attempt {
	ended := stat.Attempt{Outcome: stat.AttemptFailed, Stderr: result.StderrTail, PeakRSS: result.PeakRSS}
	ended.BadRecord, ended.Rejected = result.BadRecord, result.Without
	var failure *executor.Failure
	switch {
	case err == nil:
		ended.Outcome, ended.Counters, ended.Notices = stat.AttemptSucceeded, result.Counters, result.Notices
		ended.Spread = result.Spread
	case errors.As(err, &failure):
		ended.Command, ended.Input, ended.Ended, ended.Cause = failure.Command, failure.Input, failure.Ended, failure.Cause
	default:
		ended.Cause = err.Error()
	}
	return ended
}

func (a *attempt) execute(ctx context.Context) (result executor.Result, files []stat.File, err error) {
	job, err := a.job(ctx, a.Attempt.Job)
	if err != nil {
		return result, nil, err
	}
	output := commit.Output{FS: job.FS.With(ctx), Dir: job.Conf.Output, Job: a.Attempt.Job}
	if result, err = a.runTask(ctx, job, output); err == nil {
		files, err = written(output, a.Attempt, result.OutputBytes)
	}
	if err != nil {
		output.FS = job.FS
		_ = output.Discard(a.Attempt) // the job's end removes it otherwise
	}
	return result, files, err
}

func (a *attempt) runTask(ctx context.Context, job *Job, output commit.Output) (executor.Result, error) {
	stderr := a.OpenStderr(a.Attempt.String())
	defer stderr.Close()
	task := executor.Attempt{
		ID: a.Attempt, FS: output.FS, Split: a.Split, Maps: a.Maps, Shuffle: job.shuffle, Search: a.Search, Without: a.Without,
		OutputDir: output.AttemptDir(a.Attempt), FinalDir: output.Dir, Stderr: stderr, Progress: &a.progress,
	}
	if !a.SetsAside {
		return a.runOnce(ctx, job, output, task)
	}
	runs := 0
	return executor.SetAside(task, a.Room, func(task executor.Attempt) (executor.Result, error) {
		if runs++; runs > 1 {
			if err := output.Discard(a.Attempt); err != nil {
				return executor.Result{}, fmt.Errorf("cannot empty the task's output folder: %w", err)
			}
		}
		return a.runOnce(ctx, job, output, task)
	})
}

func (a *attempt) runOnce(ctx context.Context, job *Job, output commit.Output, task executor.Attempt) (executor.Result, error) {
	run := job.plan.RunMap
	if a.Attempt.Task.Kind == ids.Reduce {
		run, task.MapOutputs = job.plan.RunReduce, &source{attempt: a, job: job}
	}
	// A map that feeds reducers has a folder only if its program makes one, for side files.
	if a.Attempt.Task.Kind == ids.Map && job.Conf.Reduces > 0 {
		task.MapOutputDir, task.OtherMapOutputDirs = a.mapOutputDirs(a.Attempt)
	} else if err := output.Begin(a.Attempt); err != nil {
		return executor.Result{}, fmt.Errorf("cannot create the task's output folder: %w", err)
	}
	result, err := job.Folders.Run(ctx, a.LocalDirs, task, run)
	if a.ReadsOwnOutput && result.MapOutputDir != "" {
		job.made.Store(a.Attempt, result.MapOutputDir)
	}
	return result, err
}

// written lists an attempt's files, and notices one that was removed while it was open.
func written(output commit.Output, id ids.Attempt, bytes int64) ([]stat.File, error) {
	files, err := output.Files(id)
	if err != nil {
		return nil, fmt.Errorf("cannot list the task's output: %w", err)
	}
	for _, file := range files {
		bytes -= file.Size
	}
	if bytes > 0 {
		return nil, fmt.Errorf("some of the task's output was removed from %s while it ran: keep other programs out of _temporary", output.AttemptDir(id))
	}
	return files, nil
}
