package master

import (
	"slices"

	"bobbin/executor"
	"bobbin/internal/app/control"
	"bobbin/internal/app/sched"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// mapOutputs is what a job's reducers are told. The log only grows, so workers are sent slices of it.
type mapOutputs struct {
	log       []executor.MapOutput
	announced int
}

// recover keeps what earlier masters finished. Their maps' output stays with its NodeManager for as long
// as the application runs, but if it is encrypted its key went with them.
func (j *job) recover(earlier Earlier) (kept []sched.Recovered) {
	j.ledger.status.Remarks, j.ledger.status.HotKeys = earlier.Progress.Remarks, earlier.Progress.HotKeys
	for _, attempt := range j.ledger.recover(earlier) {
		if !j.ledger.writesFinalOutput(attempt.ID.Task) {
			if attempt.Shuffle == "" || j.app.lostNodes[attempt.Node] || j.Key != nil {
				continue
			}
			j.mapReady(attempt)
		}
		kept = append(kept, sched.Recovered{Attempt: attempt.ID, Node: attempt.Node})
	}
	return kept
}

func (j *job) mapReady(ended stat.Attempt) {
	j.outputs.log = append(j.outputs.log, executor.MapOutput{Attempt: ended.ID, Address: ended.Shuffle})
}

func (j *job) mapLost(lost sched.MapLost) {
	j.outputs.log = append(j.outputs.log, executor.MapOutput{Attempt: lost.Attempt, Lost: true})
	j.ledger.add(stat.Attempt{ID: lost.Attempt, Outcome: stat.AttemptLost, Cause: lost.Reason})
}

func (j *job) abandon(last ids.Attempt) {
	if !j.ledger.writesFinalOutput(last.Task) {
		j.outputs.log = append(j.outputs.log, executor.MapOutput{Attempt: last, Abandoned: true})
	}
	j.ledger.abandon(last)
}

func (j *job) announceMapOutputs() {
	if j.outputs.announced == len(j.outputs.log) {
		return
	}
	j.outputs.announced = len(j.outputs.log)
	if j.schedule.Counts(ids.Reduce).Running == 0 {
		return
	}
	for _, w := range j.app.all {
		if w.job == j && w.running != nil && w.running.id.Task.Kind == ids.Reduce {
			j.catchUp(w)
		}
	}
}

func (j *job) catchUp(w *peer) {
	if fresh := j.outputs.log[w.told[j]:]; len(fresh) > 0 {
		w.told[j] = len(j.outputs.log)
		j.app.emit(Send{w.ID, control.Order{Job: j.id, MapOutputs: slices.Clip(fresh)}})
	}
}
