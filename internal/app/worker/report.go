package worker

import (
	"sync"

	"bobbin/internal/app/control"
	"bobbin/job/stat"
)

// almostDone keeps a program that has read all its input from showing as finished.
const almostDone = 0.99

// reporting is what the master has been told of an attempt. Its lock keeps the reports in order.
type reporting struct {
	sync.Mutex
	ended       bool
	stderrBytes int64
	talking     bool // the last report had new stderr
}

// beat shows that the worker is alive, and how its attempt is doing if it has one.
func (a *attempt) beat(master *control.Master) {
	if a == nil {
		master.Send(control.Report{})
		return
	}
	a.told.Lock()
	defer a.told.Unlock()
	if a.told.ended {
		master.Send(control.Report{})
		return
	}
	now := a.progress.Snapshot()
	progress := &control.Progress{
		Attempt: a.Attempt, Fraction: min(now.Fraction, almostDone), Shuffled: now.Phase == "reduce", PeakRSS: now.PeakRSS,
		Phase: now.Phase, Status: now.Status, Measures: now.Measures, StderrBytes: now.StderrBytes, Relayed: a.Relay > 0,
	}
	if a.told.talking = now.StderrBytes != a.told.stderrBytes; a.told.talking {
		progress.Stderr, a.told.stderrBytes = now.StderrTail, now.StderrBytes
	}
	master.Send(control.Report{Progress: progress, Stderr: a.newStderr()})
}

func (a *attempt) breaksSilence() bool {
	if a == nil {
		return false
	}
	a.told.Lock()
	defer a.told.Unlock()
	return !a.told.ended && !a.told.talking && a.progress.Snapshot().StderrBytes != a.told.stderrBytes
}

func (a *attempt) setRelay(limit int) {
	a.told.Lock()
	a.Relay = limit
	a.told.Unlock()
	a.beat(a.master)
}

// reportEnd adds the stderr, however the attempt has ended.
func (a *attempt) reportEnd(report control.Report) {
	a.told.Lock()
	defer a.told.Unlock()
	now := a.progress.Snapshot()
	report.Ended.Stderr, report.Ended.StderrBytes, report.Stderr = now.StderrTail, now.StderrBytes, a.newStderr()
	a.told.ended = true
	a.master.Send(report)
}

func (a *attempt) newStderr() *stat.Chunk {
	offset, text := a.progress.Relay(a.Relay)
	if len(text) == 0 {
		return nil
	}
	return &stat.Chunk{Attempt: a.Attempt, Offset: offset, Bytes: text}
}
