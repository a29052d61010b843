package sched

import (
	"fmt"
	"strings"
	"testing"

	"bobbin/conf"
)

func TestEndlessPreemptionEndsTheJob(t *testing.T) {
	script := "job maps=1\n"
	for i := range maxLosses {
		script += fmt.Sprintf("up w%d on a\npreempted w%d\n", i, i)
	}
	want := "preempted w99\n    job failed with m0.99: task m_000000 was preempted or lost with its node 100 times"
	if got := newPlayer(t).Transcribe(script); !strings.Contains(got, want) {
		t.Errorf("the transcript lacks %q:\n%s", want, got)
	}
}

func TestContainersThatNeverStartEndTheJob(t *testing.T) {
	got := newPlayer(t).Transcribe("job maps=1\n" + strings.Repeat("launch-failed a\n", maxLaunchFailures))
	if !strings.HasSuffix(got, "job failed: 20 containers in a row failed to start\n") {
		t.Error(got)
	}
}

func TestAShareAboveOneIsRefused(t *testing.T) {
	const name = "mapreduce.job.reduce.slowstart.completedmaps"
	props := conf.New()
	props.Set(name, "80", "-D")
	r := props.Read()
	ReadSettings(r, new(conf.Job))
	if err := r.Err(); err == nil || !strings.Contains(err.Error(), name) {
		t.Errorf("got %v", err)
	}
}
