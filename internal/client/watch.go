package client

import (
	"context"
	"fmt"
	"strings"
	"time"

	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/yarn"
)

// explainQueueAfter is how long a job may wait for its master before the client says why.
const explainQueueAfter = 8 * time.Second

// pause waits between two looks at a job, which nothing can announce. It is a fixed share of the
// time spent so far, so a short job is noticed at once and a long one costs a call a second.
func pause(ctx context.Context, since time.Time) error {
	select {
	case <-time.After(min(max(time.Since(since)/50, 10*time.Millisecond), time.Second)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Wait follows a job to its end. Ending ctx leaves the job running.
func (s *Session) Wait(ctx context.Context, jobID string, observer Observer) (history.Status, error) {
	status, err := s.Status(ctx, jobID)
	if err == nil && !status.State.Final() && !history.IsLocal(jobID) {
		status, err = s.watch(ctx, jobID, observer)
	}
	for began := time.Now(); err == nil && !status.State.Final(); {
		observer.Update(status)
		if err = pause(ctx, began); err == nil {
			status, err = s.Status(ctx, jobID)
		}
	}
	if err == nil {
		observer.Finished(status)
	}
	return status, err
}

// watch follows a job on YARN: its end through the ResourceManager, its progress through its record.
func (s *Session) watch(ctx context.Context, jobID string, observer Observer) (history.Status, error) {
	folder, err := s.folderOf(jobID)
	if err != nil {
		return history.Status{}, err
	}
	began, announced, explained := time.Now(), false, false
	var lastRead time.Time
	for {
		report, err := s.report(ctx, jobID)
		if !announced {
			announced = true
			observer.Submitted(jobID, report.TrackingURL)
		}
		switch {
		case err != nil && ctx.Err() == nil:
			return history.Status{}, fmt.Errorf("lost sight of %s, which may well go on: %w. `bobbin job wait %s` takes it up again", jobID, err, jobID)
		case report.State.Ended():
			return s.settle(ctx, folder, &report)
		case report.State == yarn.Running && time.Since(lastRead) > max(250*time.Millisecond, time.Since(began)/100):
			lastRead = time.Now()
			if status, err := folder.Status(); err == nil && !status.State.Final() { // progress can wait
				observer.Update(status)
			}
		case report.State == yarn.Accepted && !explained && time.Since(began) > explainQueueAfter:
			if why := waitingForMaster(report); why != "" {
				explained = true
				observer.Warn(why)
			}
		}
		if err := pause(ctx, began); err != nil {
			return history.Status{}, err
		}
	}
}

func (s *Session) report(ctx context.Context, jobID string) (yarn.Report, error) {
	app, err := yarn.ParseAppID(jobID)
	if err != nil {
		return yarn.Report{}, err
	}
	cluster, err := s.Cluster()
	if err != nil {
		return yarn.Report{}, err
	}
	return cluster.Report(ctx, app)
}

// waitingForMaster is "" once the master has its container.
func waitingForMaster(report yarn.Report) string {
	if report.State != yarn.Accepted || report.Containers > 0 {
		return ""
	}
	text := fmt.Sprintf("the job is waiting for its first container: queue %s is full, or its share for masters is. "+
		"Wait, or choose another mapreduce.job.queuename", report.Queue)
	if said := strings.Join(strings.Fields(report.Diagnostics), " "); said != "" {
		text += ". YARN says: " + said
	}
	return text
}
