package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bobbin/hdfsio"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	killed = "the job was killed"
	// partingPatience is how long a master that YARN has killed gets to store its last snapshot.
	partingPatience = 2 * time.Second
)

// Kill ends the job and returns once what it wrote is gone. A job that has ended keeps its result, and
// one that has decided to commit is helped to finish.
func (j *Job) Kill(ctx context.Context) (stat.Status, error) {
	return j.kill(ctx, killed, answerPatience)
}

// KillOutright is Kill that does not let the master end the job, so that YARN has the application as KILLED.
func (j *Job) KillOutright(ctx context.Context) (stat.Status, error) {
	if j.Shared {
		return j.Kill(ctx)
	}
	return j.kill(ctx, killed, 0)
}

func (j *Job) kill(ctx context.Context, why string, patience time.Duration) (stat.Status, error) {
	status, err := j.Status(ctx)
	if status.State.Final() || status.State == "" {
		return status, err
	}
	if status.HandedOver || status.Version == 1 { // whatever runs it would not look at a verdict
		if err := j.stop(ctx); err != nil {
			return status, err
		}
		return j.Status(ctx)
	}
	output := j.output(ctx, status)
	verdict, err := output.History.Decide(history.Verdict{Status: status.Ended(stat.Killed, time.Now(), why)})
	// As with YARNRunner.killJob, the master gets a moment to do it, since only that knows of the running attempts.
	hasMaster := !j.ID.Local && err == nil && verdict.Commit == nil && j.isRunning(ctx) && (!j.Shared || !isUnclaimed(status, output))
	if hasMaster && patience > 0 && j.await(ctx, patience, output.History.HasEnded) {
		j.await(ctx, unregisterGrace, func() bool { return j.Shared || !j.isRunning(ctx) })
		return j.settled(output.Settle(verdict))
	}
	var stopErr error
	if !j.Shared && (err != nil || verdict.Commit == nil) { // a shared application's master looks at the verdict
		if stopErr = j.stop(ctx); stopErr == nil && hasMaster {
			j.awaitParting(ctx)
		}
	}
	if err != nil {
		return j.settled(status, errors.Join(err, stopErr))
	}
	if !j.Shared || !hasMaster {
		defer j.standIn(ctx)
	}
	if status, err = j.settled(output.Settle(verdict)); err == nil && stopErr != nil {
		status.Notices = append(status.Notices, fmt.Sprintf("%s could not be stopped, but can commit nothing: %v", j.App, stopErr))
	}
	return status, err
}

// isUnclaimed tells a job that no master has begun, and that may never have reached an inbox. One that claims the
// output from now on finds the verdict.
func isUnclaimed(status stat.Status, output commit.Output) bool {
	if status.State != stat.Waiting {
		return false
	}
	claimed, err := hdfsio.Exists(output.FS, output.Dir)
	return err == nil && !claimed
}

// EndSharing lets the job's application end with its last job, if it is a shared one.
func (j *Job) EndSharing(ctx context.Context) error {
	if !j.Shared {
		return nil
	}
	if report, err := j.Cluster.Report(ctx, j.App); errors.Is(err, yarn.ErrNotFound) || report.State.Ended() {
		return nil
	}
	inbox := history.Folder{FS: j.FS.With(ctx), Dir: hdfsio.Join(hdfsio.Dir(j.Record), ids.Job(j.App).String())}
	joined, err := inbox.Joined(0)
	if err == nil {
		_, _, err = inbox.Post(len(joined), history.Slot{Closed: true})
	}
	return err
}

func (j *Job) isRunning(ctx context.Context) bool {
	report, err := j.Cluster.Report(ctx, j.App)
	return err == nil && report.State == yarn.Running
}

// awaitParting comes before the job's end, so that whoever sees that finds the attempts that were running.
func (j *Job) awaitParting(ctx context.Context) {
	j.await(ctx, partingPatience, func() bool {
		snapshot, _ := j.history(ctx).Snapshot()
		return snapshot.Parting || j.history(ctx).HasEnded()
	})
}

func (j *Job) stop(ctx context.Context) error {
	if err := j.Cluster.Kill(ctx, j.App); !errors.Is(err, yarn.ErrNotFound) {
		return err
	}
	return nil
}
