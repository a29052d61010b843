package counters

import (
	"fmt"
	"strings"
	"testing"
)

func TestFormatPutsTheFrameworkFirst(t *testing.T) {
	var s Set
	s.Add("App", "b", 2)
	s.Add("App", "a", -1)
	s.Add(Task, MapOutputBytes, 5)
	s.Add(Task, MapOutputRecords, 0)
	want := "Counters: 4\n\tMap-Reduce Framework\n\t\tMap output records=0\n\t\tMap output bytes=5\n\tApp\n\t\ta=-1\n\t\tb=2"
	if got := s.Format(); got != want {
		t.Errorf("got %q", got)
	}
}

func TestMergeAddsButKeepsTheLargestPeak(t *testing.T) {
	var total Set
	for _, n := range []int64{3, 9, 4} {
		total.Merge(Set{Task: {PeakMapMemory: n, SpilledRecords: n}})
	}
	if peak, sum := total.Get(Task, PeakMapMemory), total.Get(Task, SpilledRecords); peak != 9 || sum != 16 {
		t.Errorf("peak %d, sum %d", peak, sum)
	}
}

func TestLimits(t *testing.T) {
	limits := ReadLimits(func(_ string, fallback int) int { return fallback })
	if group, name := limits.Shorten(strings.Repeat("é", 128), strings.Repeat("n", 65)); len(group) != 256 || len(name) != 63 {
		t.Errorf("shortened to %d and %d bytes", len(group), len(name))
	}
	s := Set{Task: {SpilledRecords: 1}}
	for i := range 120 {
		s.Add("App", fmt.Sprint(i), 1)
	}
	if err := limits.Check(s); err != nil {
		t.Error(err)
	}
	s.Add("App", "one more", 1)
	if err := limits.Check(s); err == nil || !strings.Contains(err.Error(), "mapreduce.job.counters.max") {
		t.Errorf("got %v", err)
	}
}
