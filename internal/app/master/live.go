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
		active := stat.Active{ID: id, Host: w.Host, Started: w.running.started, Progress: last.Fraction, Stderr: last.Stderr}
		if id.Task.Kind == ids.Map {
			active.Input = j.Splits[id.Task.Index].String()
		}
		attempts = append(attempts, active)
	}
	return attempts
}
