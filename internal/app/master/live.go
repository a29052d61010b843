package master

import (
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// active describes the job's running attempts.
func (j *job) active() (attempts []stat.Active) {
	for _, w := range j.app.all {
		if w.job != j || w.running == nil || w.running.journalled {
			continue
		}
		id, last := w.running.id, w.running.last
		active := stat.Active{
			ID: id, Host: w.Host, Started: w.running.started, Phase: last.Phase, Progress: last.Fraction, StatusLine: last.Status,
			CPUMillis: last.CPU.Milliseconds(), Cores: last.Cores, RSS: last.RSS, Waits: last.Waits,
			Counters: last.Counters, Stderr: last.Stderr, StderrBytes: last.StderrBytes,
		}
		if id.Task.Kind == ids.Map {
			active.Input = j.Splits[id.Task.Index].String()
		}
		attempts = append(attempts, active)
	}
	return attempts
}
