// Package page shows a job's record as HTML. A master serves it through YARN's web proxy, and
// `bobbin job page` on loopback or as a file.
//
// Whatever the size of the job, what is served stays small: the timeline and the partitions are drawn at a
// bounded resolution, and the attempts come a screenful at a time.
package page

import (
	"context"
	"slices"
	"time"

	"bobbin/conf"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Record is where a job's page comes from.
type Record struct {
	Next     func(context.Context) (stat.News, error)
	Settings *conf.Config // as its spec has them
}

// job is all that has been read of a Record.
type job struct {
	Record
	secrets   *conf.Secrets // a record of version 1 has them in the clear
	own, site []setting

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
	Time           time.Duration
	Class          string // how it is drawn
	urgency        int    // the higher, the sooner it is listed, and the less it may be hidden
}

func newJob(record Record) *job {
	j := &job{Record: record, secrets: record.Settings.Secrets(), place: map[ids.Attempt]int{}}
	j.own, j.site = settingsOf(record.Settings)
	return j
}

func (j *job) read(ctx context.Context, now time.Time) error {
	news, err := j.Next(ctx)
	if err != nil {
		return j.secrets.MaskError(err)
	}
	j.readAt, j.status, j.running = now, news.Status.Masked(j.secrets), nil
	for _, ended := range news.Ended {
		ended = ended.Masked(j.secrets)
		if at, again := j.place[ended.ID]; again { // a map whose output was lost
			ran := j.ended[at]
			ended.Started, ended.Finished, ended.Input, ended.Stderr = ran.Started, ran.Finished, ran.Input, ran.Stderr
			j.ended[at] = newAttempt(ended)
		} else {
			j.place[ended.ID], j.ended = len(j.ended), append(j.ended, newAttempt(ended))
		}
	}
	for _, active := range news.Active {
		if _, over := j.place[active.ID]; over || j.status.State.Final() {
			continue
		}
		soFar := active.AsAttempt()
		soFar.Finished, soFar.Counters = now, active.Counters
		a := newAttempt(soFar)
		a.Active, j.running = &active, append(j.running, a)
	}
	return nil
}

func newAttempt(from stat.Attempt) *attempt {
	// A running attempt's time is taken by two machines' clocks.
	a := &attempt{Attempt: from, Time: max(0, from.Finished.Sub(from.Started)), Class: "stopped"}
	switch from.Outcome {
	case stat.AttemptSucceeded:
		a.Class = a.ID.Task.Kind.String()
	case stat.AttemptRunning:
		a.Class, a.urgency = "running", 1
	case stat.AttemptFailed:
		a.Class, a.urgency = "failed", 2
	}
	if a.Counters, a.Files = nil, nil; a.ID.Task.Kind == ids.Map {
		a.Records, a.Bytes = from.Counters.Get(counters.Task, counters.MapInputRecords), from.Counters.Get(counters.FileInput, counters.BytesRead)
	} else {
		a.Records, a.Bytes = from.Counters.Get(counters.Task, counters.ReduceInputRecords), from.Counters.Get(counters.Task, counters.ReduceShuffleBytes)
	}
	return a
}

func (j *job) attempts() []*attempt { return slices.Concat(j.ended, j.running) }
