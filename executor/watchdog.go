package executor

import (
	"context"
	"fmt"
	"maps"
	"time"

	"bobbin/job/counters"
)

const (
	watchInterval = 200 * time.Millisecond
	// stopPatience is how long a stopped attempt may take to return. Its
	// programs are dead by then, but a read or write may hang for ever.
	stopPatience = 5 * time.Second
	// busySpan is about how far back Measures.Cores looks.
	busySpan = 2 * time.Second
)

// watch enforces the timeout, and takes the measures, until the attempt is done.
func (r *run) watch(done <-chan error) error {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var quiet, cpuBefore time.Duration
	var measured Measures
	began, ticks := time.Now(), r.Progress.ticks.Load()
	last := began
	for {
		select {
		case err := <-done:
			if err == nil && r.ctx.Err() != nil {
				return context.Cause(r.ctx)
			}
			return err
		case <-r.ctx.Done():
			select {
			case <-done:
			case <-time.After(stopPatience):
			}
			return context.Cause(r.ctx)
		case <-ticker.C:
		}
		now, use := time.Now(), r.measure()
		measured = r.remeasure(measured, use, now.Sub(last), now.Sub(began))
		r.Progress.note(measured)
		// Time for which this process was suspended is not held against the task.
		quiet, last = quiet+min(now.Sub(last), 5*watchInterval), now
		if latest := r.Progress.ticks.Load(); latest != ticks || r.fetching.Load() {
			quiet, ticks, cpuBefore = 0, latest, use.cpu
		} else if timeout := r.plan.job.Timeout; timeout > 0 && quiet >= timeout {
			r.stop(r.timedOut(use, float64(use.cpu-cpuBefore)/float64(quiet)))
		}
	}
}

// usage is what the attempt's programs use together.
type usage struct {
	step  *step // of the program that uses most memory; nil if none is running
	known bool
	rss   int64
	cpu   time.Duration
	waits string // as in stat.Active
}

func (r *run) measure() (total usage) {
	r.mu.Lock()
	running := maps.Clone(r.running)
	r.mu.Unlock()
	largest, busy, starved := int64(-1), false, false
	for process, step := range running {
		use, known := process.Usage()
		if use.RSS > largest {
			total.step, largest = step, use.RSS
		}
		total.known, total.rss, total.cpu = known, total.rss+use.RSS, total.cpu+use.CPU
		empty, unheard := process.Backlog() // one that waits for its output to be taken is not to blame
		busy, starved = busy || use.Runnable || unheard, starved || empty
	}
	switch {
	case !total.known || busy:
	case starved:
		total.waits = "input"
	default:
		total.waits = "other"
	}
	return total
}

// remeasure follows the measures of a step ago, in an attempt of the given age.
func (r *run) remeasure(before Measures, use usage, step, age time.Duration) Measures {
	r.mu.Lock()
	now := Measures{RSS: use.rss, Waits: use.waits, Counters: r.counters.Clone()}
	r.mu.Unlock()
	ended := time.Duration(now.Counters.Get(counters.Task, counters.CPUMillis)) * time.Millisecond
	if now.CPU = max(before.CPU, ended+use.cpu); now.CPU > 0 {
		now.Counters.Add(counters.Task, counters.CPUMillis, (now.CPU - ended).Milliseconds())
	}
	span := max(step, min(age, busySpan), 1).Seconds()
	now.Cores = (before.Cores*(span-step.Seconds()) + (now.CPU - before.CPU).Seconds()) / span
	return now
}

// timedOut describes a silent task, whose programs used the given share of a core.
func (r *run) timedOut(use usage, cpuShare float64) *Failure {
	ended := fmt.Sprintf("timed out after %v without reading, writing or reporting", r.plan.job.Timeout)
	if use.step == nil {
		return r.phase.failure("", "the task "+ended+"; no program was running, so check the disks and HDFS, or raise mapreduce.task.timeout")
	}
	remedy := "if it needs the time, have it print reporter:status: lines on stderr, or raise mapreduce.task.timeout"
	switch {
	case !use.known:
	case cpuShare >= 0.02:
		remedy = fmt.Sprintf("it was using CPU (%.0f%% of a core), so it is computing or looping; %s", 100*cpuShare, remedy)
	default:
		remedy = "it was not using CPU, so it is waiting for something; " + remedy
	}
	return use.step.failure(ended, remedy)
}
