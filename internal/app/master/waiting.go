package master

import (
	"fmt"
	"time"

	"bobbin/internal/sys/units"
	"bobbin/job/ids"
)

// explainWaitAfter is how long a job may have nothing running before it says why.
const explainWaitAfter = 5 * time.Second

// waitingFor explains a job that has nothing running.
func (j *job) waitingFor() string {
	a, d := j.app, &j.demand
	if j.schedule.Counts(ids.Map).Running+j.schedule.Counts(ids.Reduce).Running > 0 {
		d.busyAt = a.now
	}
	switch {
	case a.now.Sub(d.busyAt) <= explainWaitAfter:
		return ""
	case d.starting != [2]int{}:
		return "the job is waiting for its containers to start: their nodes are localizing " + units.Size(j.LocalizedBytes)
	case a.beat.failure != nil:
		return "the job is waiting for the ResourceManager to take its request: " + a.beat.failure.Error()
	case a.now.Sub(a.beat.answeredAt) > explainWaitAfter+idleIntervals*a.beat.interval:
		return "the job is waiting for the ResourceManager, which does not answer its master"
	}
	for kind, count := range j.wanted() {
		if count == 0 {
			continue
		}
		size, headroom := j.Settings.Phases[kind].Container, a.beat.latest.Headroom
		amount, setting := fmt.Sprintf("%d MB", size.MemoryMB), memorySetting(ids.Kind(kind))
		if a.beat.latest.CountsCores && headroom.Cores < size.Cores && headroom.MemoryMB >= size.MemoryMB {
			amount, setting = fmt.Sprintf("%d core(s)", size.Cores), fmt.Sprintf("mapreduce.%s.cpu.vcores", ids.Kind(kind))
		}
		return fmt.Sprintf("the job is waiting for containers of %s: queue %s, or the user's share of it, is full or no node has that much free. "+
			"Wait, choose another mapreduce.job.queuename, or lower %s", amount, a.config.Queue, setting)
	}
	return ""
}
