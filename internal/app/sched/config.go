package sched

import (
	"time"

	"bobbin/conf"
	"bobbin/job/ids"
)

// Config describes a job to the scheduler.
type Config struct {
	Settings
	Job  ids.Job
	Maps []Split

	// FirstAttempt numbers each task's first attempt: 0, or 1000 in a second master.
	FirstAttempt int
	Recovered    []Recovered
	// Fixed means that no container can be asked for, as in local mode. There is
	// then no Want, Release, AvoidNode or speculation.
	Fixed bool
}

// Recovered is an attempt that an earlier master accepted.
type Recovered struct {
	Attempt ids.Attempt
	Node    string // which serves a map's output
}

// Settings are a job's scheduling properties.
type Settings struct {
	Reduces     int
	Map, Reduce Phase

	// SlowStart is the share of maps that must have finished before a reducer starts.
	SlowStart float64
	// ReduceShare is the most of the job's workers that reducers get while maps wait.
	ReduceShare float64
	// PreemptDelay is how long maps wait behind reducers in a full queue before
	// reducers are killed; ForcedPreemptDelay is the same when the queue claims
	// to have room. A ForcedPreemptDelay of 0 or less believes that claim for ever.
	PreemptDelay, ForcedPreemptDelay time.Duration
	// A map runs again once FetchFailures reports name its output and they
	// number FetchFailureShare of the reducers that are shuffling.
	FetchFailures     int
	FetchFailureShare float64
	// MaxNodeFailures is how many attempts may fail on a node before it is avoided. 0 avoids none.
	MaxNodeFailures int
}

// Split is what the scheduler needs to know of a map's input.
type Split struct {
	Hosts []string
	Bytes int64
}

// Phase holds the settings that maps and reduces have separately.
type Phase struct {
	MaxAttempts      int // failures that end a task; at least 1
	MaxFailedPercent int // share of tasks that may fail without failing the job
	RunningLimit     int // attempts at a time; 0 is no limit
	Speculative      bool
}

// ReadSettings reads them.
func ReadSettings(r *conf.Reader, job *conf.Job) Settings {
	share := func(name string, def float64) float64 {
		f := r.Float(name, def)
		if f < 0 || f > 1 {
			r.RejectTyped(name, "between 0 and 1")
		}
		return min(max(f, 0), 1)
	}
	seconds := func(name string, def int) time.Duration { return time.Duration(r.Int(name, def)) * time.Second }
	phase := func(p conf.Phase) Phase {
		return Phase{p.MaxAttempts, p.MaxFailedPercent, p.RunningLimit, p.Speculative}
	}
	c := Settings{
		Reduces: job.Reduces, Map: phase(job.Map), Reduce: phase(job.Reduce),
		SlowStart:          share("mapreduce.job.reduce.slowstart.completedmaps", 0.05),
		ReduceShare:        share("yarn.app.mapreduce.am.job.reduce.rampup.limit", 0.5),
		PreemptDelay:       seconds("mapreduce.job.reducer.preempt.delay.sec", 0),
		ForcedPreemptDelay: seconds("mapreduce.job.reducer.unconditional-preempt.delay.sec", 300),
		FetchFailures:      r.Int("mapreduce.reduce.shuffle.max-fetch-failures-notifications", 3),
		FetchFailureShare:  share("mapreduce.reduce.shuffle.max-fetch-failures-fraction", 0.5),
	}
	if r.Bool("yarn.app.mapreduce.am.job.node-blacklisting.enable", true) {
		c.MaxNodeFailures = r.Int("mapreduce.job.maxtaskfailures.per.tracker", 3)
	}
	return c
}
