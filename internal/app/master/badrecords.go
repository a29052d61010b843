package master

import (
	"cmp"
	"fmt"

	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/internal/app/control"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const noneGood = "the mapper fails on every record that it is tried on, so " + executor.RejectProperty +
	" sets none aside; check the mapper, and that this is the input that it expects"

// inquiry is what the failed attempts of one task have shown.
type inquiry struct {
	search executor.Search
	record *stat.BadRecord
}

// brief tells an attempt what is known of its task's bad records.
func (j *job) brief(start *control.Start) {
	task := start.Attempt.Task
	if known := j.ledger.inquiries[task]; known != nil {
		start.Search = known.search
	}
	start.Search.Retries = j.schedule.Retries(task)
	switch {
	case task.Kind == ids.Reduce:
	case j.ledger.accepted[ids.Map][task.Index] != nil: // its output was lost, and the new is to be the same
		start.Without = j.ledger.rejected[task.Index]
	case j.Settings.MaxRejected > 0:
		start.SetsAside, start.Room = true, j.Settings.MaxRejected-j.ledger.rejectedCount
	}
}

// inquire takes in an ended attempt's findings, and gives it the best that its task has. It returns why the job
// must fail, if that is so.
func (j *job) inquire(ended *stat.Attempt, search executor.Search) (fatal string) {
	l, task := j.ledger, ended.ID.Task
	if ended.Outcome == stat.AttemptSucceeded {
		if task.Kind == ids.Map && l.accepted[ids.Map][task.Index] == nil {
			rejected := l.rejectedCount + len(ended.Rejected)
			// Maps that ran side by side may each have used the same room.
			search.TooMany = rejected > j.Settings.MaxRejected
			search.NoneGood = rejected > 0 && l.counted[ids.Map] == len(j.Splits)-1 &&
				l.totals.Get(counters.Task, counters.MapInputRecords)+ended.Counters.Get(counters.Task, counters.MapInputRecords) == 0
		}
		if !search.TooMany && !search.NoneGood {
			ended.BadRecord = nil
			delete(l.inquiries, task)
			return ""
		}
		ended.Outcome, ended.Ended, ended.Command, ended.Counters = stat.AttemptFailed, search.Ended, j.Settings.Phases[ids.Map].Program, nil
		ended.Rejected = ended.Rejected[:max(0, len(ended.Rejected)-1)]
	}
	if search.TooMany {
		return fmt.Sprintf("the input has more than %d bad record(s), which is all that %s allows", j.Settings.MaxRejected, executor.RejectProperty)
	}
	if search.NoneGood {
		return noneGood
	}
	if ended.Outcome != stat.AttemptFailed {
		return ""
	}
	known := cmp.Or(l.inquiries[task], new(inquiry))
	if l.inquiries[task] = known; search.Ended != "" {
		known.search = search
	}
	if ended.BadRecord == nil || known.record != nil && known.record.Confirmed && !ended.BadRecord.Confirmed {
		ended.BadRecord = known.record
	}
	known.record = ended.BadRecord
	return ""
}

// noteRejected is for the closing summary.
func (l *ledger) noteRejected() {
	if l.rejectedCount > 0 {
		l.caveat(fmt.Sprintf("%d bad record(s) were set aside, of the %d that %s allows; they are in %s",
			l.rejectedCount, l.settings.MaxRejected, executor.RejectProperty, hdfsio.Join(l.status.Output, executor.RejectedFolder)))
	}
}
