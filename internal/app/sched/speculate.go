package sched

import (
	"cmp"
	"slices"
	"time"

	"bobbin/job/ids"
)

const (
	// An attempt is slow once it has run this long, and this many times its expected time.
	slowAfter  = 5 * time.Second
	slowFactor = 1.5

	minBackups = 10
)

// pace sums up the attempts that have succeeded.
type pace struct {
	attempts       int
	seconds, bytes float64
}

func (p *pace) add(took time.Duration, bytes int64) {
	p.attempts++
	p.seconds += took.Seconds()
	p.bytes += float64(bytes)
}

// expect returns the seconds that an attempt should take. Starting up costs
// the same for any input, so a small one is not expected to beat the mean.
func (p *pace) expect(bytes int64) float64 {
	mean := p.seconds / float64(p.attempts)
	if p.bytes == 0 {
		return mean
	}
	return max(mean, p.seconds/p.bytes*float64(bytes))
}

// workingSince leaves out the time for which a reducer waited for maps.
func (s *State) workingSince(a *attempt) time.Time {
	if a.id.Task.Kind == ids.Reduce && s.mapsDoneAt.After(a.started) {
		return s.mapsDoneAt
	}
	return a.started
}

// speculate queues backups for the attempts that a fresh start would beat by most.
func (s *State) speculate(p *phase) {
	if !p.Speculative || s.config.Fixed || p.pace.attempts == 0 || p.waiting > 0 {
		return
	}
	if p == s.reduces && s.maps.done < len(s.maps.tasks) {
		return
	}
	// The same cap as DefaultSpeculator's defaults.
	room := max(minBackups, len(p.tasks)/100, len(p.running)/10) - p.backups
	var slow []*attempt
	for _, a := range p.running {
		t := a.task
		worthwhile := len(t.attempts) == 1 && s.backupGain(a) > 0
		switch {
		case a.backup && len(t.attempts) > 1:
			room--
		case worthwhile && t.wants == nothing:
			slow = append(slow, a)
		case !worthwhile && t.wants == aBackup:
			s.dequeue(t)
		}
	}
	slices.SortStableFunc(slow, func(a, b *attempt) int { return cmp.Compare(s.backupGain(b), s.backupGain(a)) })
	for _, a := range slow[:max(0, min(room, len(slow)))] {
		s.enqueue(a.task, aBackup)
	}
}

// backupGain returns the seconds by which an attempt started now should beat a.
func (s *State) backupGain(a *attempt) float64 {
	t, p := a.task, s.phaseOf(a.task)
	// A backup that failed is not replaced: the first attempt's verdict is awaited.
	retried := a.id.Number != s.config.FirstAttempt+t.launched-1 && t.failures > 0
	// After two failures an attempt may be a trial in the search for a bad record. A backup would be one too, and
	// the two could use up the task's attempts with none on the whole input.
	if a.killed || retried || t.failures >= min(2, p.MaxAttempts) || t.losses >= maxLosses {
		return 0
	}
	elapsed, expected := s.now.Sub(s.workingSince(a)).Seconds(), p.pace.expect(s.inputBytes(t))
	if elapsed < max(slowAfter.Seconds(), slowFactor*expected) {
		return 0
	}
	// A streaming task reaches 100% when its input is in the pipe, however long
	// the program then takes, so standing still counts as time to come.
	remaining := min(elapsed, s.now.Sub(a.advanced).Seconds())
	if a.fraction > 0 {
		remaining = max(remaining, elapsed*(1-a.fraction)/a.fraction)
	}
	return remaining - expected
}
