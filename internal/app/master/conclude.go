package master

import (
	"errors"
	"fmt"
	"time"

	"bobbin/internal/app/sched"
	"bobbin/internal/hadoop/counters"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
)

// conclude publishes the output if there was no failure and removes it otherwise, then writes the
// final status.
func (m *master) conclude(failure error) history.Status {
	// A master that dies while it publishes leaves its counters to the next one this way.
	m.ledger.flushJournal()
	status := &m.ledger.status
	if failure == nil {
		failure = m.publishOutput()
	}
	if failure == nil {
		status.State, status.MapProgress = history.Succeeded, 1
		status.ReduceProgress = float64(min(m.job.Reduces, 1))
	} else {
		if m.schedule != nil {
			status.MapProgress, status.ReduceProgress = m.schedule.Progress()
		}
		var taken *commit.ExistsError
		status.State, status.Diagnostics, status.OutputTaken = history.Failed, failure.Error(), errors.As(failure, &taken)
		if errors.Is(failure, errKilled) {
			status.State = history.Killed
		}
		if complete, err := m.output.Abort(); err != nil {
			m.ledger.notice(fmt.Sprintf("%s could not be cleaned up, so remove it before running the job again: %v", m.output.Dir, err))
		} else if complete {
			status.State, status.Diagnostics = history.Succeeded, ""
		}
	}
	m.countAttempts()
	status.Finished, status.Waiting = time.Now(), ""
	final := m.ledger.close()
	// The claim goes last: until the status is stored, it is what tells a later master that the
	// folder is this job's.
	if failure == nil {
		if err := m.output.Release(); err != nil {
			final.Notices = append(final.Notices, fmt.Sprintf("the output is complete, but its _temporary folder is left: %v", err))
		}
	}
	return final
}

func (m *master) publishOutput() error {
	published, err := m.output.Publish(m.job.Props.Read().Bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true))
	if published.Clashes > 0 {
		m.ledger.caveat(fmt.Sprintf("%d output file(s) had the same name as another task's. Hadoop would keep only one; "+
			"bobbin keeps all, with the task's number in front, such as %s", published.Clashes, published.Example))
	}
	return err
}

// countAttempts fills in the Job Counters group.
func (m *master) countAttempts() {
	if m.schedule == nil {
		return
	}
	add := func(name string, n int64) {
		if n > 0 {
			m.ledger.totals.Add(counters.Job, name, n)
		}
	}
	for kind, names := range [][6]string{
		sched.Map:    {counters.LaunchedMaps, counters.FailedMaps, counters.KilledMaps, counters.MapMillis, counters.MapVcoreMillis, counters.MapMBMillis},
		sched.Reduce: {counters.LaunchedReduces, counters.FailedReduces, counters.KilledReduces, counters.ReduceMillis, counters.ReduceVcoreMillis, counters.ReduceMBMillis},
	} {
		counts, phase := m.schedule.Counts(sched.Kind(kind)), phaseOf(m.job, sched.Kind(kind))
		millis := counts.Time.Milliseconds()
		for i, n := range []int64{int64(counts.Launched), int64(counts.Failed), int64(counts.Killed), millis, millis * int64(phase.Cores), millis * int64(phase.MemoryMB)} {
			add(names[i], n)
		}
	}
	if maps := m.schedule.Counts(sched.Map); m.pool != nil {
		add(counters.DataLocalMaps, int64(maps.DataLocal))
		add(counters.OtherLocalMaps, int64(maps.Launched-maps.DataLocal))
	}
}
