package master

import (
	"fmt"
	"strings"

	"bobbin/internal/app/sched"
	"bobbin/internal/outcome/history"
)

// recover finds what earlier masters finished. The output folder says which tasks committed; the
// journal has their counters. publishing means that all had, and only the job's commit is left.
func (m *master) recover() (committed []sched.TaskID, publishing bool, err error) {
	if publishing, err = m.output.Publishing(); err != nil {
		return nil, false, err
	}
	kept := map[sched.TaskID]bool{}
	if !publishing {
		names, err := m.output.Committed()
		if err != nil {
			return nil, false, err
		}
		for _, name := range names {
			// A map of a job with reducers is there for its side files only.
			if id, err := history.ParseAttemptID(strings.Replace(name, "task_", "attempt_", 1) + "_0"); err == nil && id.Reduce == (m.job.Reduces > 0) {
				kept[scheduleID(id).Task] = true
				committed = append(committed, scheduleID(id).Task)
			}
		}
	}
	if earlier, err := m.ledger.folder.Status(); err == nil {
		status := &m.ledger.status
		status.Started, status.Failures, status.FailureCount = earlier.Started, earlier.Failures, earlier.FailureCount
	}
	// An unreadable journal costs only counters, which the notice below owns up to.
	_ = m.ledger.folder.Attempts(func(attempt history.Attempt) {
		id, err := history.ParseAttemptID(attempt.ID)
		if err == nil && attempt.Outcome == history.AttemptSucceeded {
			m.ledger.lastSuccess = attempt
			m.ledger.count(id)
			delete(kept, scheduleID(id).Task)
		}
	})
	notice := fmt.Sprintf("the master was lost; master %d keeps the %d task(s) that had committed", m.number, len(committed))
	if publishing {
		notice = fmt.Sprintf("the master was lost while it committed the job; master %d finishes the commit", m.number)
	}
	m.ledger.notice(notice)
	if len(kept) > 0 {
		m.ledger.notice(fmt.Sprintf("the counters lack %d task(s) that committed just before the master was lost; their output is kept", len(kept)))
	}
	return committed, publishing, nil
}
