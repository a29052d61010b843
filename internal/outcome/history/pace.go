package history

import (
	"time"

	"bobbin/job/stat"
)

// Pace keeps a job's progress from being stored more often than it is worth.
type Pace struct {
	Gap   time.Duration // the least between two writes
	shown shown
	at    time.Time
}

// shown is the part of a status whose change is worth a write.
type shown struct {
	state             stat.State
	maps, reduces     int // percent
	failures, notices int
	remarks, hotKeys  int
	waiting           string
}

// Due reports whether a status is to be stored now, and then takes it that it will be.
func (p *Pace) Due(now time.Time, status stat.Status) bool {
	next := shown{
		status.State, int(status.MapProgress * 100), int(status.ReduceProgress * 100), status.FailureCount, len(status.Notices),
		len(status.Remarks), len(status.HotKeys), status.Waiting,
	}
	if next == p.shown || now.Sub(p.at) < p.Gap {
		return false
	}
	p.shown, p.at = next, now
	return true
}
