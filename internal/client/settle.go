package client

import (
	"context"
	"fmt"
	"time"

	"bobbin/internal/app/launch"
	"bobbin/internal/app/worker"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/yarn"
)

// settle returns the final status of a job that no longer runs, and does what its master did not
// live to do. report is YARN's last word, if there is one. It is safe to repeat, since an output
// folder is touched only while it names this job.
func (s *Session) settle(ctx context.Context, folder history.Folder, report *yarn.Report) (history.Status, error) {
	status, err := s.recorded(folder)
	if report != nil && report.State == yarn.Finished {
		// The master saw the job through, so the record is wanted only for its details.
		if status.State.Final() {
			return status, nil
		}
		status.JobID, status.State, status.Diagnostics = report.ID.JobID(), history.Failed, report.Diagnostics
		if report.FinalStatus == yarn.FinalSucceeded {
			status.State, status.MapProgress, status.ReduceProgress = history.Succeeded, 1, float64(min(status.Reduces, 1))
		}
		status.Finished, status.Notices = report.Finished, append(status.Notices, "the job's record in "+folder.Dir+" is incomplete, so its counters are missing")
		return status, nil
	}
	if err != nil {
		return status, err
	}
	if !status.State.Final() && report != nil && report.State == yarn.Killed {
		s.outlastContainers(ctx, report)
		if status, err = s.recorded(folder); err != nil {
			return status, err
		}
	}
	complete, err := s.abort(ctx, status)
	if status.State.Final() {
		return status, nil
	}
	status.State, status.Finished, status.Waiting = history.Failed, time.Now(), ""
	switch {
	case complete:
		status.State = history.Succeeded
		status.Notices = append(status.Notices, "the master was lost just after it had committed the output, so the counters are missing")
	case report != nil:
		status.Finished, status.Diagnostics = report.Finished, launch.Gist(report.Diagnostics)
		if report.State == yarn.Killed {
			status.State = history.Killed
		}
	case history.IsLocal(status.JobID):
		status.Diagnostics = "the bobbin process that ran the job died"
	default:
		status.Diagnostics = "the ResourceManager no longer knows the job: it was restarted without recovery, or the job never reached it"
	}
	if history.IsLocal(status.JobID) {
		if spec, _, err := s.Spec(status.JobID); err == nil {
			for _, dir := range spec.Scratch {
				worker.RemoveTree(dir)
			}
		}
	}
	if err != nil { // the record stays open, so that the next look at the job tries again
		status.Notices = append(status.Notices, fmt.Sprintf("%s could not be cleaned up: %v", status.Output, err))
		return status, nil
	}
	_ = folder.SetStatus(status) // or else the next look comes to the same status
	return status, nil
}

// outlastContainers waits for a killed job's master to be gone. The ResourceManager reports the
// kill before the master's node has heard of it.
func (s *Session) outlastContainers(ctx context.Context, report *yarn.Report) {
	beat := time.Duration(s.Props.Read().Int64("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 1000)) * time.Millisecond
	grace := beat + 500*time.Millisecond
	select {
	case <-time.After(min(grace, grace-time.Since(report.Finished))):
	case <-ctx.Done():
	}
}
