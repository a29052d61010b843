package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/app/master"
	"bobbin/internal/client/cluster"
	"bobbin/internal/sys/units"
	"bobbin/internal/wire/gateway"
	"bobbin/internal/wire/yarn"
	"bobbin/job/stat"
)

const (
	// explainQueueAfter is how long a job may wait for its master before the client says why.
	explainQueueAfter = 5 * time.Second
	// progressTimeout keeps a slow DataNode from holding up the news of a job's end.
	progressTimeout = 5 * time.Second
	// unregisterGrace is how long an application gets to end after its only job, so that it has left its
	// queue by the time that the next is submitted.
	unregisterGrace = 3 * time.Second
	// offlinePatience is how long a gateway may be out of reach, not counting sleep: a night, but not for ever.
	offlinePatience = 12 * time.Hour
)

// Wait follows the job to its end. Ending ctx leaves the job running.
func (j *Job) Wait(ctx context.Context, observer Observer) (stat.Status, error) {
	w := &watch{Job: j, observer: observer, began: time.Now(), readAt: time.Now(), seenAt: time.Now(), stillSince: time.Now(), announced: j.announced}
	if j.Shared && j.announced { // its submitter has just had a report
		w.reportedAt = w.began
	}
	if w.pace = directPace; j.byGateway {
		w.pace = gatewayPace
	}
	for {
		if status, done, err := w.look(ctx); ctx.Err() != nil && !status.State.Final() {
			return stat.Status{}, context.Cause(ctx)
		} else if done {
			return status, err
		}
		// Nothing can announce the end of a job on a cluster. A pause is a fixed share of the time spent so
		// far, so a short job is noticed at once and a long one costs a call a second. Jobs side by side share the pace.
		select {
		case <-time.After(min(max(time.Since(w.began)/50, w.pace.looks*time.Duration(max(1, w.pool.unfinished()))), time.Second)):
		case <-w.report.Ends:
		case <-ctx.Done():
			return stat.Status{}, context.Cause(ctx)
		}
	}
}

// A pace is the least time between two looks for a job's end, and between two reads of its progress.
type pace struct{ looks, reads time.Duration }

var (
	directPace = pace{10 * time.Millisecond, 250 * time.Millisecond}
	// A gateway serves everyone, and Knox derives a key each time that a file is opened.
	gatewayPace = pace{100 * time.Millisecond, 2 * time.Second}
)

// watch is one call of Wait.
type watch struct {
	*Job
	pace                               pace
	observer                           Observer
	began, readAt, reportedAt, endSeen time.Time
	seenAt                             time.Time // when the record could last be read
	report                             cluster.Report
	announced                          bool
	queued                             string // what was said of the wait for a master

	progress   float64
	stillSince time.Time
	stuck      string // what the store has to do with that
}

// reportIsDue spares the ResourceManager, which everyone shares. The record shows the job's end, so a report
// is needed only to learn that there is no master to write one.
func reportIsDue(age, sinceLast time.Duration) bool {
	return sinceLast >= min(max(age/3, 100*time.Millisecond), 10*time.Second)
}

func (w *watch) look(ctx context.Context) (_ stat.Status, done bool, _ error) {
	if w.endSeen.IsZero() && w.history(ctx).HasEnded() {
		w.endSeen = time.Now()
	}
	ended := !w.endSeen.IsZero()
	var reportErr error
	if ended && !w.Shared || w.ID.Local || reportIsDue(time.Since(w.began), time.Since(w.reportedAt)) {
		w.report, reportErr = w.Cluster.Report(ctx, w.App)
		w.reportedAt = time.Now()
	}
	last := reportErr != nil || w.report.State.Ended() || ended && (w.Shared || w.report.Ends == nil && time.Since(w.endSeen) > unregisterGrace)
	if !last && (ended || w.announced && time.Since(w.readAt) < max(w.pace.reads, time.Since(w.began)/100)) {
		return stat.Status{}, false, nil
	}
	if w.readAt = time.Now(); !last {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, progressTimeout)
		defer cancel()
	}
	status, err := w.judge(ctx, w.report, reportErr)
	if err == nil {
		w.seenAt = time.Now()
	}
	switch {
	case err != nil && !last: // progress can wait
	case gateway.IsUnreachable(err) && time.Since(w.seenAt) < offlinePatience:
	case errors.Is(err, ErrResultUnknown):
		return status, true, err
	case err != nil:
		return status, true, fmt.Errorf("lost sight of %s, which may well go on, so %w: %w. `bobbin job wait %[1]s` takes it up again", w.ID, ErrResultUnknown, err)
	case !status.State.Final():
		w.show(ctx, status)
	case last:
		status, err = w.conclude(ctx, status, w.observer)
		return status, true, err
	default:
		w.endSeen = w.readAt // version 1 has no end of its own
	}
	return stat.Status{}, false, nil
}

func (w *watch) show(ctx context.Context, status stat.Status) {
	if !w.announced {
		w.announced = true
		w.observer.Submitted(w.ID, w.App, w.report.TrackingURL)
	}
	if lacksMaster(w.report.Report, status) {
		// YARN's words change with the queue's figures.
		if ours, _, _ := strings.Cut(status.Waiting, yarnSays); w.reportedAt.Sub(w.began) > explainQueueAfter && !strings.HasPrefix(w.queued, ours) {
			w.queued = status.Waiting
		}
		status.Waiting = w.queued
	}
	if progress := status.Progress(); progress != w.progress {
		w.progress, w.stillSince, w.stuck = progress, time.Now(), ""
	} else if time.Since(w.stillSince) > explainQueueAfter {
		w.stillSince, w.stuck = time.Now(), w.waitingForStore(ctx, status)
	}
	status.Waiting = cmp.Or(w.stuck, status.Waiting)
	w.observer.Update(status)
	if w.pool != nil && status.Waiting != "" {
		w.pool.makeRoom()
	}
}

// WaitOrKill is Wait, except that ending ctx kills the job.
func (j *Job) WaitOrKill(ctx context.Context, observer Observer) (stat.Status, error) {
	status, err := j.Wait(ctx, observer)
	if ctx.Err() == nil || status.State.Final() {
		return status, err
	}
	observer.Warn("interrupted: killing " + j.ID.String())
	why := killed + ": " + conf.New().Secrets().Mask(context.Cause(ctx).Error())
	if status, err = j.kill(context.WithoutCancel(ctx), why, answerPatience); err == nil {
		return j.conclude(ctx, status, observer)
	}
	return status, err
}

// waitingForStore is for the client to find out, since a master could not write it down.
func (j *Job) waitingForStore(ctx context.Context, status stat.Status) string {
	ctx, cancel := context.WithTimeout(ctx, progressTimeout)
	defer cancel()
	if files := j.FS.With(ctx); files.InSafeMode(j.Record) || files.InSafeMode(status.Output) {
		return "the job is waiting for HDFS to leave safe mode, in which nothing can be written"
	}
	return ""
}

const yarnSays = ". YARN says: "

// lacksMaster allows for a report that is older than the status.
func lacksMaster(report yarn.Report, status stat.Status) bool {
	return report.State == yarn.Accepted && (status.State == stat.Waiting || report.Attempt > 1)
}

func (j *Job) waitingForMaster(ctx context.Context, report yarn.Report) string {
	if report.Containers > 0 {
		if j.localized.Load() == 0 {
			if spec, err := j.Spec(ctx); err == nil {
				j.localized.Store(spec.LocalizedBytes())
			}
		}
		return "the job is waiting for its master to start: its node is localizing " + units.Size(j.localized.Load())
	}
	return "the job " + waitingInQueue(report)
}

func waitingInQueue(report yarn.Report) string {
	text := fmt.Sprintf("is waiting for its first container: queue %s is full, or its share for masters is. "+
		"Wait, choose another mapreduce.job.queuename, or lower %s", report.Queue, master.MemorySetting)
	if said := strings.Join(strings.Fields(report.Diagnostics), " "); said != "" {
		text += yarnSays + said
	}
	return text
}
