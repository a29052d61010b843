package client

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"bobbin/internal/app/handover"
	"bobbin/internal/app/launch"
	"bobbin/internal/app/notify"
	"bobbin/internal/app/worker"
	"bobbin/internal/client/cluster"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/wire/yarn"
	"bobbin/job/stat"
)

// forgotten tells a job that the cluster has lost from one that is being submitted just now, or that
// went to another cluster with the same staging folder.
func (j *Job) forgotten(ctx context.Context, status stat.Status) bool {
	if status.State == stat.Waiting && time.Since(status.Submitted) < time.Minute {
		return false
	}
	manager, remote := j.Cluster.(*cluster.Remote)
	if !remote {
		return true
	}
	spec, err := j.Spec(ctx)
	return err == nil && manager.IsNamedBy(spec.Props)
}

// finishAlone ends a job whose application is gone. report is zero if the cluster has forgotten that.
func (j *Job) finishAlone(ctx context.Context, status stat.Status, report cluster.Report) (stat.Status, error) {
	proposed := status.Ended(stat.Failed, cmp.Or(report.Finished, time.Now()), launch.Gist(report.Diagnostics))
	switch {
	case report.State == 0:
		proposed.Diagnostics = "the cluster no longer knows the job: it was restarted without recovery, or the job never reached it"
	case report.State == yarn.Killed:
		proposed.State = stat.Killed
		if status.State == stat.Running && !status.HandedOver && time.Since(report.Finished) < partingPatience {
			j.awaitParting(ctx)
		}
	case report.State == yarn.Finished && j.Shared:
		proposed.Diagnostics = j.App.String() + ", which the job was to share, ended without having run it"
	case report.FinalStatus == yarn.FinalSucceeded:
		defer j.archive(ctx)
		return j.history(ctx).SetEnd(withoutCounters(status, report.Finished))
	}
	proposed.Stranded = !j.startedApplication() && status.State == stat.Waiting && proposed.State == stat.Failed
	j.removeScratch(ctx)
	if status.HandedOver {
		return j.abandonJava(ctx, proposed)
	}
	defer j.standIn(ctx)
	return j.settled(j.output(ctx, status).Abort(proposed))
}

// standIn does what is left after the end of a job whose master is gone.
func (j *Job) standIn(ctx context.Context) {
	if !j.history(ctx).HasEnded() {
		return
	}
	j.history(ctx).Sweep()
	j.archive(ctx)
	spec, err := j.Spec(ctx)
	if err != nil {
		return
	}
	if err := notify.FromRecord(ctx, j.history(ctx), spec.Props); err != nil {
		slog.Warn(err.Error())
	}
}

// withoutCounters is the end of a job that succeeded, but whose master could not say so in its record.
func withoutCounters(status stat.Status, at time.Time) stat.Status {
	status.Notices = append(status.Notices, "the job's record is incomplete, so its counters are missing")
	return status.Ended(stat.Succeeded, at, "")
}

func (j *Job) settled(end stat.Status, err error) (stat.Status, error) {
	if end, err = commit.Noted(end, err); err != nil {
		return stat.Status{}, fmt.Errorf("%s could not be finished, so %w: %w. `bobbin job status %[1]s` tries again", j.ID, ErrResultUnknown, err)
	}
	return end, nil
}

// removeScratch is for a local job whose process has died.
func (j *Job) removeScratch(ctx context.Context) {
	if !j.ID.Local {
		return
	}
	if spec, err := j.Spec(ctx); err == nil {
		for _, dir := range spec.Scratch {
			worker.RemoveTree(dir)
		}
	}
}

// abandonJava ends a job of Hadoop's jar, which has no verdict: the result is that of the jar's child.
func (j *Job) abandonJava(ctx context.Context, end stat.Status) (stat.Status, error) {
	if manager, remote := j.Cluster.(*cluster.Remote); remote {
		spec, job, err := j.resolve(ctx)
		client, loginErr := manager.Client(ctx)
		if err := cmp.Or(err, loginErr); err != nil {
			return j.settled(end, err)
		}
		complete, err := handover.Abandon(ctx, client, j.FS.With(ctx), spec, job)
		if complete {
			end = withoutCounters(end, end.Finished)
		} else if err != nil {
			return j.settled(end, err)
		}
	}
	return j.settled(j.history(ctx).SetEnd(end))
}
