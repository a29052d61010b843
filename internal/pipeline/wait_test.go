package pipeline

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
)

func TestWhatAStepWaitsFor(t *testing.T) {
	for keys, missing := range map[string]string{
		"input: [absent, in]":         "absent, and 1 more",
		"input: in":                   "in/_SUCCESS",
		"input: 'i*'":                 "in/_SUCCESS",
		"input: 'in/d*'":              "in/_SUCCESS",
		"input: done, ready: DONE":    "done/DONE",
		"input: copying, ready: none": "is still being copied",
		"input: done":                 "",
		"input: in/data":              "",
		"input: in, ready: none":      "",
	} {
		w := newWorld(t, "wait: 1ms\nsteps: [{"+keys+", mapper: a, output: out}]")
		w.writeOutput("done", "x")
		w.write("copying/a._COPYING_", "x")
		if missing == "" {
			w.expect("succeeded", "")
			continue
		}
		w.expectInPlan("would_run: out does not exist; it would wait up to 1ms for ", missing)
		if w.expect("failed", strings.Split(missing, ",")[0]); !errors.As(w.lastErr, new(*hdfsio.MissingInputError)) {
			t.Errorf("got %T", w.lastErr)
		}
		w.expectNoLitter()
	}
}

func TestAWaitingStepHoldsUpNothing(t *testing.T) {
	w := newWorld(t, `version: 2
wait: 1h
ready: _DONE
steps:
  - {input: late, mapper: a, output: a}
  - {input: in/data, mapper: b, output: b}
  - {input: b, mapper: c, output: c}
`)
	w.write("late/first", "1")
	go func() {
		for rested := false; !rested; time.Sleep(time.Millisecond) {
			w.mu.Lock()
			rested = w.rests > 0
			w.mu.Unlock()
		}
		if w.output("c") != "in>b>c" {
			t.Error("the containers were given back before the other steps had run")
		}
		w.write("late/second", "2")
		w.write("late/_DONE", "")
	}()
	w.expect("succeeded succeeded succeeded", "")
	w.expectOutput("a", "12>a")
}

func TestADeadlineEndsAWait(t *testing.T) {
	w := newWorld(t, "wait: 1h\ndeadline: 50ms\nsteps: [{input: in, mapper: a, output: out}]")
	w.during = func(context.Context, *conf.Job) error { return errors.New("it did not wait") }
	if _, err := w.run(); !errors.Is(err, ErrDeadline) {
		t.Errorf("got %v", err)
	}
	w.expectNoLitter()
}
