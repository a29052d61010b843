package master

import (
	"fmt"
	"slices"
	"time"

	"bobbin/conf"
	"bobbin/internal/app/sched"
	"bobbin/internal/hadoop/counters"
	"bobbin/internal/outcome/history"
	"bobbin/staging"
)

const (
	// maxNotices keeps a status small when every task has something to say.
	maxNotices = 50
	// The journal keeps the stderr of attempts that did not fail up to this total.
	quietStderrBudget = 16 << 20
	// journalBatch is how many attempts make a batch worth writing however recent the last was.
	journalBatch = 2000
)

// ledger keeps a job's status, counters and journal. Only the master's loop calls it.
type ledger struct {
	*history.Writer
	folder  history.Folder
	status  history.Status
	observe func(history.Status) // a client in the same process

	totals    counters.Set
	limits    counters.Limits
	overLimit error
	counted   map[sched.TaskID]bool
	spread    spread

	// lastSuccess is the attempt that the scheduler is about to accept or pass over.
	lastSuccess    history.Attempt
	unwritten      []history.Attempt
	journalWritten time.Time
	stderrKept     int
	notices        int
	losses         tally
}

func newLedger(spec *staging.Spec, job *conf.Job, folder history.Folder, master int) *ledger {
	status := spec.Status(job)
	status.State, status.Started = history.Running, time.Now()
	return &ledger{
		Writer: history.NewWriter(folder, master, job.Props.Secrets()), folder: folder, status: status, observe: func(history.Status) {},
		limits: counters.ReadLimits(job.Props.Read().Int), counted: map[sched.TaskID]bool{}, journalWritten: time.Now(),
	}
}

// add journals an ended attempt.
func (l *ledger) add(attempt history.Attempt) {
	switch attempt.Outcome {
	case history.AttemptSucceeded:
		l.lastSuccess = attempt
	case history.AttemptFailed, history.AttemptLost:
		l.status.FailureCount++
		recent := l.status.Failures[max(0, len(l.status.Failures)-history.MaxFailures+1):]
		l.status.Failures = append(slices.Clip(recent), attempt) // a copy: the writer may be reading the old one
	}
	if attempt.Outcome != history.AttemptFailed {
		if l.stderrKept += len(attempt.Stderr); l.stderrKept > quietStderrBudget {
			attempt.Stderr = ""
		}
	}
	l.unwritten = append(l.unwritten, attempt)
}

// count adds lastSuccess to the totals, unless its task is in them from an earlier run.
func (l *ledger) count(id history.AttemptID) {
	task := scheduleID(id).Task
	if l.counted[task] {
		return
	}
	l.counted[task] = true
	l.totals.Merge(l.lastSuccess.Counters)
	l.overLimit = l.limits.Check(l.totals)
	l.spread.add(id, l.lastSuccess)
	for _, notice := range l.lastSuccess.Notices {
		l.losses.add(notice)
	}
}

func (l *ledger) notice(text string) {
	if l.notices++; l.notices <= maxNotices {
		l.status.Notices = append(l.status.Notices, text)
	}
}

// caveat is a notice that bears on the result.
func (l *ledger) caveat(text string) {
	if l.notice(text); len(l.status.Caveats) < maxNotices {
		l.status.Caveats = append(l.status.Caveats, text)
	}
}

// publish never waits for the file system. The journal's batches come further apart as the job
// ages, so a long job leaves few files.
func (l *ledger) publish() {
	l.observe(l.status)
	l.Offer(l.status)
	age := time.Since(l.status.Started)
	if len(l.unwritten) >= journalBatch || time.Since(l.journalWritten) > max(time.Second, age/20) {
		l.writeJournal()
	}
}

func (l *ledger) writeJournal() {
	if len(l.unwritten) > 0 {
		l.Append(l.unwritten)
		l.unwritten, l.journalWritten = nil, time.Now()
	}
}

func (l *ledger) flushJournal() {
	l.writeJournal()
	l.Wait()
}

// close stores the final status and returns it.
func (l *ledger) close() history.Status {
	for _, text := range l.losses.lines() {
		l.caveat(text)
	}
	if l.notices > maxNotices {
		l.status.Notices = append(l.status.Notices, fmt.Sprintf("%d more notices are left out; `bobbin job logs` has each task's", l.notices-maxNotices))
	}
	l.status.Counters, l.status.Remarks = l.totals, l.spread.remarks()
	if err := l.Finish(l.status); err != nil {
		l.status.Notices = append(l.status.Notices, fmt.Sprintf("the job's record could not be stored: %v", err))
	}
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
