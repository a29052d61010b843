package master

import (
	"time"

	"bobbin/internal/wire/yarn"
)

// The ResourceManager cannot call a master, so news comes only in answer to a heartbeat. MRAppMaster
// sends one at a fixed interval. This master sends no more in all, but saves them up while it expects
// nothing, and spends them quickly when it does.
const (
	// firstBeats are a new job's to spend, for its first containers.
	firstBeats = 40
	mostSaved  = 10
	// beatsPerInterval leaves the rest for the client's reports, which MapReduce's client has from its master.
	beatsPerInterval = 0.8
	// idleIntervals is the longest gap.
	idleIntervals = 2
)

// heartbeat keeps to one request at a time, since the next must allow for the last one's grants.
type heartbeat struct {
	interval time.Duration
	saved    float64 // as of receivedAt

	sent, answered int // the number of the last that was sent, and of the last that succeeded
	underWay       bool
	needed         int       // a job waits for this one
	expecting      time.Time // since when news has been expected
	receivedAt     time.Time
	answeredAt     time.Time
	failure        error // of the last

	releases []yarn.ContainerID
	asking   []*job // those whose wants were in the last
	latest   yarn.Response
}

func (h *heartbeat) hurry(now time.Time) { h.expecting = now }

func (h *heartbeat) release(now time.Time, id yarn.ContainerID) {
	h.releases = append(h.releases, id)
	h.hurry(now)
}

// askForFresh returns the number of the first heartbeat to be sent from now on.
func (h *heartbeat) askForFresh() int {
	h.needed = h.sent + 1
	return h.needed
}

// wake is zero while a heartbeat is under way. They slow down as the savings go, and the longer that
// news takes.
func (h *heartbeat) wake() time.Time {
	if h.underWay {
		return time.Time{}
	}
	affordable := time.Duration(float64(h.interval) / (h.saved + beatsPerInterval))
	if h.failure != nil {
		affordable = max(affordable, h.interval)
	}
	return h.receivedAt.Add(min(max(h.receivedAt.Sub(h.expecting)/8, affordable), idleIntervals*h.interval))
}

func (h *heartbeat) isDue(now time.Time) bool {
	return !h.underWay && (h.needed > h.sent || !now.Before(h.wake()))
}

func (h *heartbeat) send() (releases []yarn.ContainerID) {
	h.sent++
	releases, h.releases, h.underWay = h.releases, nil, true
	return releases
}

func (h *heartbeat) receive(now time.Time, err error) {
	earned := beatsPerInterval * float64(now.Sub(h.receivedAt)) / float64(h.interval)
	h.saved = max(0, min(h.saved+earned, max(h.saved, mostSaved))-1)
	if h.underWay, h.receivedAt, h.failure = false, now, err; err == nil {
		h.answered, h.answeredAt = h.sent, now
	}
}
