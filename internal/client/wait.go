package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/client/cluster"
	"bobbin/internal/wire/yarn"
	"bobbin/job/stat"
)

const (
	// explainQueueAfter is how long a job may wait for its master before the client says why.
	explainQueueAfter = 8 * time.Second
	// unregisterGrace is how long an application gets to end after its only job, so that it has left its
	// queue by the time that the next is submitted.
	unregisterGrace = 3 * time.Second
)

// Wait follows the job to its end. Ending ctx leaves the job running.
func (j *Job) Wait(ctx context.Context, observer Observer) (stat.Status, error) {
	w := &watch{Job: j, observer: observer, began: time.Now(), readAt: time.Now(), announced: j.announced}
	for {
		report, err := j.Cluster.Report(ctx, j.App)
		if status, done, err := w.look(ctx, report, err); ctx.Err() != nil && !status.State.Final() {
			return stat.Status{}, context.Cause(ctx)
		} else if done {
			return status, err
		}
		// Nothing can announce the end of a job on a cluster. A pause is a fixed share of the time spent so
		// far, so a short job is noticed at once and a long one costs a call a second.
		select {
		case <-time.After(min(max(time.Since(w.began)/50, 10*time.Millisecond), time.Second)):
		case <-report.Ends:
		case <-ctx.Done():
			return stat.Status{}, context.Cause(ctx)
		}
	}
}

// watch is one call of Wait.
type watch struct {
	*Job
	observer               Observer
	began, readAt, endSeen time.Time
	announced              bool
	queued                 string // what was first said of the wait for a master
}

func (w *watch) look(ctx context.Context, report cluster.Report, reportErr error) (_ stat.Status, done bool, _ error) {
	// The record is read less often than the report, unless it alone can show the job's end.
	alone := reportErr != nil || report.State.Ended() || w.Shared
	if !alone && w.announced && time.Since(w.readAt) < max(250*time.Millisecond, time.Since(w.began)/100) {
		return stat.Status{}, false, nil
	}
	w.readAt = time.Now()
	status, err := w.judge(ctx, report, reportErr)
	switch {
	case err != nil && !alone: // progress can wait
	case errors.Is(err, ErrResultUnknown):
		return status, true, err
	case err != nil:
		return status, true, fmt.Errorf("lost sight of %s, which may well go on, so %w: %w. `bobbin job wait %[1]s` takes it up again", w.ID, ErrResultUnknown, err)
	case !status.State.Final():
		w.show(status, report)
	default:
		if w.endSeen = cmp.Or(w.endSeen, w.readAt); alone || time.Since(w.endSeen) > unregisterGrace {
			w.observer.Finished(status)
			return status, true, nil
		}
	}
	return stat.Status{}, false, nil
}

func (w *watch) show(status stat.Status, report cluster.Report) {
	if !w.announced {
		w.announced = true
		w.observer.Submitted(w.ID, w.App, report.TrackingURL)
	}
	if report.State == yarn.Accepted {
		if time.Since(w.began) > explainQueueAfter {
			w.queued = cmp.Or(w.queued, status.Waiting) // YARN's words change with the queue's figures
		}
		status.Waiting = w.queued
	}
	w.observer.Update(status)
}

// WaitOrKill is Wait, except that ending ctx kills the job.
func (j *Job) WaitOrKill(ctx context.Context, observer Observer) (stat.Status, error) {
	status, err := j.Wait(ctx, observer)
	if ctx.Err() == nil || status.State.Final() {
		return status, err
	}
	observer.Warn("interrupted: killing " + j.ID.String())
	why := "the job was killed: " + conf.New().Secrets().Mask(context.Cause(ctx).Error())
	if status, err = j.kill(context.WithoutCancel(ctx), why); err == nil {
		observer.Finished(status)
	}
	return status, err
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
