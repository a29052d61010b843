package master

import (
	"fmt"
	"strings"

	"bobbin/internal/app/launch"
	"bobbin/internal/sys/lazy"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// memoryUsage finds the figures in ContainersMonitorImpl's message.
var memoryUsage = lazy.Pattern{Text: `Current usage: (.*?) of .*? physical memory used; (.*?) of (.*?) virtual memory used`}

// explainExit says why a worker's container ended, in the user's terms.
func explainExit(w *peer, completion yarn.Completion) stat.Attempt {
	kind, peak := w.shape.kind, "more"
	if w.running != nil {
		kind = w.running.id.Task.Kind
		peak = fmt.Sprintf("%d MB or more", w.running.last.PeakRSS>>20)
	}
	usage := memoryUsage.Get().FindStringSubmatch(completion.Diagnostics)
	if usage != nil {
		peak = usage[1]
	}
	ended := stat.Attempt{Outcome: stat.AttemptFailed}
	switch status := completion.ExitStatus; {
	case status == yarn.ExitPhysicalMemory:
		ended.Ended = "killed by YARN for using too much memory"
		ended.Cause = fmt.Sprintf("its peak was %s, in a container of %d MB: raise %s", peak, w.granted.Size.MemoryMB, memorySetting(kind))
	case status == yarn.ExitVirtualMemory && usage != nil:
		ended.Ended = "killed by YARN for using too much virtual memory"
		ended.Cause = fmt.Sprintf("its peak was %s of address space (%s resident), and a container of %d MB may map %s: raise %s",
			usage[2], usage[1], w.granted.Size.MemoryMB, usage[3], memorySetting(kind))
	case status == yarn.ExitPreempted:
		ended.Outcome, ended.Cause = stat.AttemptLost, "its container was preempted, which costs no attempt"
	case completion.Blameless():
		ended.Outcome, ended.Cause = stat.AttemptLost, "YARN took its container away: "+launch.Gist(completion.Diagnostics)
	default:
		ended.Ended, ended.Cause = fmt.Sprintf("its container ended with status %d", status), launch.Gist(completion.Diagnostics)
		if status == 128+9 {
			ended.Ended = "its container was killed by SIGKILL"
			ended.Cause = strings.TrimSpace("if the node's kernel did that for want of memory, raise " + memorySetting(kind) + ". " + ended.Cause)
		}
	}
	return ended
}

func memorySetting(kind ids.Kind) string { return fmt.Sprintf("mapreduce.%s.memory.mb", kind) }
