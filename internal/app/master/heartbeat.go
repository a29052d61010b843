package master

import (
	"time"

	"bobbin/internal/wire/yarn"
)

// The ResourceManager cannot call a master, so news comes only in answer to a heartbeat. They come
// quickly while an answer is expected, and slow down the longer it takes.
const (
	quickestBeat = 10 * time.Millisecond
	slowestBeat  = time.Second
)

// heartbeat keeps to one request at a time, since the next must allow for the last one's grants.
type heartbeat struct {
	sent, answered int // the number of the last that was sent, and of the last that succeeded
	underWay       bool
	needed         int       // a job waits for this one
	expecting      time.Time // since when news has been expected
	receivedAt     time.Time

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

// wake is zero while a heartbeat is under way.
func (h *heartbeat) wake() time.Time {
	if h.underWay {
		return time.Time{}
	}
	return h.receivedAt.Add(min(max(h.receivedAt.Sub(h.expecting)/10, quickestBeat), slowestBeat))
}

func (h *heartbeat) isDue(now time.Time) bool {
	return !h.underWay && (h.needed > h.sent || !now.Before(h.wake()))
}

func (h *heartbeat) send() (releases []yarn.ContainerID) {
	h.sent++
	releases, h.releases, h.underWay = h.releases, nil, true
	return releases
}

func (h *heartbeat) receive(now time.Time, succeeded bool) {
	if h.underWay, h.receivedAt = false, now; succeeded {
		h.answered = h.sent
	}
}
