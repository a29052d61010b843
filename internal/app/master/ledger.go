package master

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"bobbin/internal/outcome/commit"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	// maxNotices keeps a status small when every task has something to say.
	maxNotices = 50
	// The journal keeps the stderr of attempts that did not fail up to this total.
	quietStderrBudget = 16 << 20
	// journalBatch is how many attempts make a batch worth writing however recent the last was.
	journalBatch = 2000
	// finalOutputDelay leaves a tick's room in the second within which finished output is journalled.
	finalOutputDelay = time.Second - tick
)

// ledger keeps a job's status, counters and journal, and the attempt that counts for each task.
type ledger struct {
	status   stat.Status
	settings Settings

	accepted  [2][]*commit.Accepted // by kind and task
	counted   [2]int
	totals    counters.Set
	overLimit error
	outliers  outliers
	notices   int
	losses    tally

	inquiries     map[ids.Task]*inquiry
	rejected      map[int][]int64 // by map, what its accepted attempt set aside
	rejectedCount int

	unwritten  []stat.Attempt
	urgent     bool // one of them is final output, or the last map's
	batches    int
	batchedAt  time.Time
	stderrKept int
}

func newLedger(job Job, now time.Time) *ledger {
	l := &ledger{status: job.Status, settings: job.Settings, batchedAt: now, outliers: newOutliers(job)}
	l.inquiries, l.rejected = map[ids.Task]*inquiry{}, map[int][]int64{}
	l.status.State, l.status.Started = stat.Running, now
	l.accepted = [2][]*commit.Accepted{make([]*commit.Accepted, len(job.Splits)), make([]*commit.Accepted, job.Settings.Schedule.Reduces)}
	return l
}

func (l *ledger) writesFinalOutput(task ids.Task) bool {
	return task.Kind == ids.Reduce || len(l.accepted[ids.Reduce]) == 0
}

// add journals an ended attempt.
func (l *ledger) add(attempt stat.Attempt) {
	switch {
	case attempt.Accepted:
		l.count(attempt)
		l.urgent = l.urgent || l.writesFinalOutput(attempt.ID.Task) || l.counted[ids.Map] == len(l.accepted[ids.Map])
	case attempt.Outcome == stat.AttemptFailed || attempt.Outcome == stat.AttemptLost:
		l.status.AddFailure(attempt)
	}
	if attempt.Outcome != stat.AttemptFailed {
		if l.stderrKept += len(attempt.Stderr); l.stderrKept > quietStderrBudget {
			attempt.Stderr = ""
		}
	}
	attempt.Spread = nil
	l.unwritten = append(l.unwritten, attempt)
}

// count takes an attempt's files and counters, unless its task has had them from an earlier one, as a
// map has that ran again for its lost output.
func (l *ledger) count(attempt stat.Attempt) (first bool) {
	task := attempt.ID.Task
	if tasks := l.accepted[task.Kind]; task.Index >= len(tasks) || tasks[task.Index] != nil {
		return false
	}
	l.accepted[task.Kind][task.Index] = &commit.Accepted{Attempt: attempt.ID, Files: attempt.Files}
	l.counted[task.Kind]++
	if len(attempt.Rejected) > 0 {
		l.rejected[task.Index] = attempt.Rejected
		l.rejectedCount += len(attempt.Rejected)
	}
	l.totals.Merge(attempt.Counters)
	l.overLimit = cmp.Or(l.overLimit, l.settings.Counters.Check(l.totals))
	l.outliers.add(attempt)
	for _, notice := range attempt.Notices {
		l.losses.add(notice)
	}
	return true
}

// abandon follows the last attempt of a task that the job goes on without, which is yet to be journalled.
func (l *ledger) abandon(last ids.Attempt) {
	for i, attempt := range slices.Backward(l.unwritten) {
		if attempt.ID == last {
			l.unwritten[i].Abandoned = true
			break
		}
	}
	l.noteLack(last.Task)
}

func (l *ledger) noteLack(task ids.Task) {
	l.caveat(fmt.Sprintf("the output lacks %s: it failed every attempt, which mapreduce.%s.failures.maxpercent=%d tolerates",
		task.In(l.status.JobID), task.Kind, l.settings.Phases[task.Kind].MaxFailedPercent))
}

// recover takes over what earlier masters journalled, and returns the attempt that stands for each task
// that has one.
func (l *ledger) recover(earlier Earlier) (standing []stat.Attempt) {
	if before := earlier.Progress; !before.Started.IsZero() {
		l.status.Started, l.status.Failures, l.status.FailureCount = before.Started, before.Failures, before.FailureCount
	}
	var lacking []ids.Task
	served := make([]*stat.Attempt, len(l.accepted[ids.Map])) // a map's latest output, unless that was lost
	for i, attempt := range earlier.Attempts {
		switch task := attempt.ID.Task; {
		case l.writesFinalOutput(task):
			if attempt.Accepted && l.count(attempt) {
				standing = append(standing, attempt)
			}
		case task.Index >= len(served):
		case attempt.Accepted && !attempt.Abandoned:
			l.count(attempt)
			served[task.Index] = &earlier.Attempts[i]
		case attempt.Abandoned && !slices.Contains(lacking, task):
			lacking, served[task.Index] = append(lacking, task), nil
		case served[task.Index] != nil && served[task.Index].ID == attempt.ID:
			served[task.Index] = nil
		}
	}
	// An abandoned map gets another chance, but not with the reducers that have done without it.
	for i := 0; i < len(lacking) && len(standing) > 0; i++ {
		l.noteLack(lacking[i])
	}
	for _, attempt := range served {
		if attempt != nil {
			standing = append(standing, *attempt)
		}
	}
	return standing
}

func (l *ledger) files() (files []commit.Accepted) {
	for _, accepted := range slices.Concat(l.accepted[:]...) {
		if accepted != nil && len(accepted.Files) > 0 {
			files = append(files, *accepted)
		}
	}
	return files
}

func (l *ledger) notice(text string) {
	if l.notices++; l.notices <= maxNotices {
		l.status.Notices = append(l.status.Notices, text)
	}
}

// caveat is a notice that bears on the result.
func (l *ledger) caveat(text string) {
	if slices.Contains(l.status.Caveats, text) {
		return
	}
	if l.notice(text); len(l.status.Caveats) < maxNotices {
		l.status.Caveats = append(l.status.Caveats, text)
	}
}

// journalIsDue puts batches further apart as the job ages, so that a long job leaves few files.
func (l *ledger) journalIsDue(now time.Time, ending bool) bool {
	gap := max(time.Second, now.Sub(l.status.Started)/20)
	if l.urgent {
		gap = finalOutputDelay
	}
	return len(l.unwritten) > 0 && (ending || len(l.unwritten) >= journalBatch || now.Sub(l.batchedAt) >= gap)
}

func (l *ledger) takeBatch(now time.Time) (number int, attempts []stat.Attempt) {
	l.batches++
	attempts, l.unwritten, l.urgent, l.batchedAt = l.unwritten, nil, false, now
	return l.batches, attempts
}

// close returns the status with all that is known only at the end.
func (l *ledger) close() stat.Status {
	for _, text := range l.losses.lines() {
		l.caveat(text)
	}
	if l.notices > maxNotices {
		l.status.Notices = append(l.status.Notices, fmt.Sprintf("%d more notices are left out; `bobbin job logs` has each task's", l.notices-maxNotices))
	}
	l.status.Counters = l.totals
	l.outliers.conclude(&l.status)
	return l.status
}

// tally gathers the tasks' notices, so that one that many tasks give is said once.
type tally struct {
	order []string
	times map[string]int
}

func (t *tally) add(text string) {
	if t.times == nil {
		t.times = map[string]int{}
	}
	if t.times[text]++; t.times[text] == 1 {
		t.order = append(t.order, text)
	}
}

func (t *tally) lines() []string {
	lines := slices.Clone(t.order)
	for i, text := range lines {
		if n := t.times[text]; n > 1 {
			lines[i] = fmt.Sprintf("%s (in each of %d tasks)", text, n)
		}
	}
	return lines
}
