package client

import (
	"context"
	"fmt"
	"time"

	"bobbin/internal/client/cluster"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/gateway"
	"bobbin/job/stat"
)

const (
	// answerPatience is how long a master gets to answer a mark or a verdict. It looks for both each second.
	answerPatience = 5 * time.Second
	// faultPatience is how long a Feed goes on without being able to read, as when a file is replaced under it.
	faultPatience = time.Minute
	// recent is the age up to which a snapshot is as good as the next.
	recent = 1500 * time.Millisecond
)

// Feed gives the news of one job. It is not safe for concurrent use.
type Feed struct {
	job      *Job
	follower history.Follower

	began, reportedAt, seenAt time.Time
	report                    cluster.Report
	status                    stat.Status
	active                    []stat.Active
}

// Follow returns a Feed, whose news has the attempts' stderr line by line if that is asked for.
func (j *Job) Follow(stderr bool) *Feed {
	return &Feed{job: j, follower: history.Follower{Stderr: stderr}, began: time.Now()}
}

// Next returns what is new, and counts as watching the job. Like Status, it ends a job whose master is gone.
// Once it has had news it has none, and no error, while a fault may pass: a gateway's as long as with Wait.
func (f *Feed) Next(ctx context.Context) (stat.News, error) {
	news, err := f.next(ctx)
	patience := faultPatience
	if gateway.IsUnreachable(err) {
		patience = offlinePatience
	}
	if err == nil {
		f.status, f.active, f.seenAt = news.Status, news.Active, time.Now()
	} else if time.Since(f.seenAt) < patience && ctx.Err() == nil {
		return stat.News{Status: f.status, Active: f.active}, nil
	}
	return news, err
}

func (f *Feed) next(ctx context.Context) (stat.News, error) {
	j := f.job
	if f.status.State.Final() {
		return stat.News{Status: f.status}, nil
	}
	var reportErr error
	if j.ID.Local || reportIsDue(time.Since(f.began), time.Since(f.reportedAt)) {
		if f.report, reportErr = j.Cluster.Report(ctx, j.App); reportErr == nil {
			f.reportedAt = time.Now()
		}
	}
	status, err := j.judge(ctx, f.report, reportErr)
	if err != nil {
		return stat.News{}, err
	}
	f.follower.Folder = j.history(ctx)
	f.follower.Watch(status)
	return f.follower.Read(j.noteFetching(ctx, status))
}

// Inspect is Status with the running attempts and live counters, for which it may have to ask the master.
func (j *Job) Inspect(ctx context.Context) (stat.Status, error) {
	status, err := j.Status(ctx)
	if err != nil || status.State.Final() || status.HandedOver || status.Version == 1 {
		return status, err
	}
	record := j.history(ctx)
	record.Mark(false)
	first, _ := record.Snapshot()
	if time.Since(first.At).Abs() < recent {
		return first.Enliven(status), nil
	}
	if !j.isRunning(ctx) {
		return status, nil // there is no master to ask
	}
	latest := first
	answered := j.await(ctx, answerPatience, func() bool {
		if snapshot, err := record.Snapshot(); err == nil {
			latest = snapshot
		}
		return !latest.At.Equal(first.At) || record.HasEnded()
	})
	if status, err = j.Status(ctx); err != nil || status.State.Final() {
		return status, err
	}
	if !answered {
		known := "unknown"
		if !latest.At.IsZero() {
			known = "those of " + latest.At.Local().Format(time.DateTime)
		}
		status.Notices = append(status.Notices, fmt.Sprintf("the master has not answered for %v, so the running attempts and the counters are %s", answerPatience, known))
	}
	return latest.Enliven(status), nil
}

// await reports whether something has come to pass in time. A simulated job has no clock to wait by.
func (j *Job) await(ctx context.Context, patience time.Duration, done func() bool) bool {
	if j.Serial {
		return false
	}
	pause := 50 * time.Millisecond
	if j.byGateway {
		pause *= 10
	}
	for deadline := time.Now().Add(patience); !done(); pause += pause / 8 {
		if time.Now().After(deadline) {
			return false
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return false
		}
	}
	return true
}
