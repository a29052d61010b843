// Package page shows a job's record as HTML. A master serves it through YARN's web proxy, and
// `bobbin job page` on loopback or as a file.
//
// Whatever the size of the job, what is served stays small: the timeline and the partitions are drawn at a
// bounded resolution, and the attempts come a screenful at a time.
package page

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bobbin/conf"
	"bobbin/internal/outcome/history"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Record is where a job's page comes from.
type Record struct {
	Next     func(context.Context) (history.News, error)
	Settings *conf.Config // as its spec has them
}

// job is all that has been read of a Record.
type job struct {
	Record
	secrets *conf.Secrets // a record of version 1 has them in the clear

	readAt  time.Time
	status  stat.Status
	ended   []*attempt
	place   map[ids.Attempt]int // in ended
	running []*attempt
}

// attempt is one that runs or has ended, without its counters, which would be most of a large job's memory.
type attempt struct {
	stat.Attempt
	Active         *stat.Active // nil once it has ended; until then Finished is the time of reading
	Records, Bytes int64        // of its input
}

func newJob(record Record) *job {
	return &job{Record: record, secrets: record.Settings.Secrets(), place: map[ids.Attempt]int{}}
}

func (j *job) read(ctx context.Context, now time.Time) error {
	news, err := j.Next(ctx)
	if err != nil {
		return j.secrets.MaskError(err)
	}
	j.readAt, j.status, j.running = now, news.Status.Masked(j.secrets), nil
	for _, ended := range news.Ended {
		a := newAttempt(ended.Masked(j.secrets))
		if at, again := j.place[a.ID]; again {
			before := j.ended[at]
			a.Started, a.Stderr = cmp.Or(before.Started, a.Started), cmp.Or(a.Stderr, before.Stderr)
			a.Finished, a.Input = cmp.Or(before.Finished, a.Finished), cmp.Or(a.Input, before.Input)
			j.ended[at] = a
		} else {
			j.place[a.ID], j.ended = len(j.ended), append(j.ended, a)
		}
	}
	for _, active := range news.Active {
		if _, over := j.place[active.ID]; over || j.status.State.Final() {
			continue
		}
		a := newAttempt(stat.Attempt{
			ID: active.ID, Host: active.Host, Started: active.Started, Finished: now, Input: active.Input, Stderr: active.Stderr, Counters: active.Counters,
		})
		a.Active, j.running = &active, append(j.running, a)
	}
	return nil
}

func newAttempt(from stat.Attempt) *attempt {
	a := &attempt{Attempt: from}
	if a.Counters, a.Files = nil, nil; a.ID.Task.Kind == ids.Map {
		a.Records, a.Bytes = from.Counters.Get(counters.Task, counters.MapInputRecords), from.Counters.Get(counters.FileInput, counters.BytesRead)
	} else {
		a.Records, a.Bytes = from.Counters.Get(counters.Task, counters.ReduceInputRecords), from.Counters.Get(counters.Task, counters.ReduceShuffleBytes)
	}
	return a
}

func (j *job) attempts() []*attempt { return slices.Concat(j.ended, j.running) }

// State is an Outcome, or RUNNING.
func (a *attempt) State() string { return cmp.Or(string(a.Outcome), string(stat.Running)) }

// Time is never negative, though a running attempt's is taken by two machines' clocks.
func (a *attempt) Time() time.Duration { return max(0, a.Finished.Sub(a.Started)) }

// Class is how an attempt is drawn.
func (a *attempt) Class() string {
	switch a.Outcome {
	case "":
		return "running"
	case stat.AttemptSucceeded:
		return a.ID.Task.Kind.String()
	case stat.AttemptFailed:
		return "failed"
	}
	return "stopped"
}
