package client

import (
	"testing"
	"time"
)

// With the master's 0.8 heartbeats a second, that keeps a job within the one call a second of MapReduce's.
func TestReportsAreRareAfterTheFirstSeconds(t *testing.T) {
	var last time.Duration
	reports := 0
	for age := last; age < time.Minute+5*time.Second; age += 10 * time.Millisecond {
		if !reportIsDue(age, age-last) {
			continue
		}
		if last = age; age > 5*time.Second {
			reports++
		}
	}
	if reports < 6 || reports > 12 {
		t.Errorf("%d reports in a minute", reports)
	}
}
