package master

import (
	"testing"
	"time"
)

// beatsBetween counts the heartbeats of a new job that always expects news.
func beatsBetween(interval, from, to time.Duration) (count int) {
	start := time.Unix(1e9, 0)
	h := heartbeat{interval: interval, saved: firstBeats}
	for now := start; now.Sub(start) < to; now = h.wake() {
		h.hurry(now)
		h.send()
		if h.receive(now, nil); now.Sub(start) >= from {
			count++
		}
	}
	return count
}

func TestHeartbeatsAreQuickOnlyAtFirst(t *testing.T) {
	if n := beatsBetween(time.Second, 0, time.Second); n < 20 || n > firstBeats {
		t.Errorf("%d in the first second", n)
	}
	for _, interval := range []time.Duration{time.Second, 3 * time.Second} {
		if n := beatsBetween(interval, 5*interval, 105*interval); n < 75 || n > 85 {
			t.Errorf("%d in 100 intervals of %v", n, interval)
		}
	}
}
