package master

import (
	"fmt"
	"slices"

	"bobbin/internal/app/control"
	"bobbin/internal/app/sched"
	"bobbin/internal/outcome/history"
	"bobbin/internal/task/shuffle"
)

// mapOutputs is what reducers are told. The log only grows, so workers are sent slices of it.
type mapOutputs struct {
	log       []shuffle.Location
	announced int

	lastFetchFailure control.FetchFailed
}

func (m *master) mapReady(attempt sched.AttemptID) {
	id := m.attemptID(attempt)
	ended := m.ledger.lastSuccess
	m.outputs.log = append(m.outputs.log, shuffle.Location{Attempt: ended.ID, Map: id.Task, Address: ended.Shuffle})
	m.ledger.count(id)
}

func (m *master) mapLost(lost sched.MapLost) {
	id := m.attemptID(lost.Attempt).String()
	m.outputs.log = append(m.outputs.log, shuffle.Location{Attempt: id, Map: lost.Attempt.Task.Index, Lost: true})
	cause := lost.Reason
	if failure := m.outputs.lastFetchFailure; failure.Map == id {
		cause += ": " + failure.Cause
	}
	m.ledger.add(history.Attempt{ID: id, Outcome: history.AttemptLost, Cause: cause})
}

func (m *master) fetchFailed(failure control.FetchFailed) {
	if id, err := history.ParseAttemptID(failure.Map); err == nil {
		m.outputs.lastFetchFailure = failure
		m.step(sched.FetchFailed{Reduce: scheduleID(failure.Reduce), Map: scheduleID(id)})
	}
}

func (m *master) abandon(task sched.TaskID) {
	if task.Kind == sched.Map {
		m.outputs.log = append(m.outputs.log, shuffle.Location{Map: task.Index, Abandoned: true})
	}
	m.ledger.caveat(fmt.Sprintf("the output lacks %s: it failed every attempt, which mapreduce.%s.failures.maxpercent=%d tolerates",
		m.attemptID(sched.AttemptID{Task: task}).TaskID(), task.Kind, phaseOf(m.job, task.Kind).MaxFailedPercent))
}

// announceMapOutputs runs when the loop has nothing else to do, so a busy master sends batches.
func (m *master) announceMapOutputs() {
	if m.outputs.announced == len(m.outputs.log) {
		return
	}
	m.outputs.announced = len(m.outputs.log)
	for _, worker := range m.workers {
		if worker.running != nil && worker.running.id.Reduce {
			m.catchUp(worker)
		}
	}
}

func (m *master) catchUp(worker *peer) {
	if fresh := m.outputs.log[worker.told:]; len(fresh) > 0 {
		worker.told = len(m.outputs.log)
		worker.conn.Send(control.Order{MapOutputs: slices.Clip(fresh)})
	}
}
