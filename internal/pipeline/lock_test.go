package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"bobbin/conf"
)

const oneStep = "steps: [{input: in, mapper: a, output: out, exists: replace}]"

func elsewhere() holder {
	return holder{Version: holderVersion, Host: "far", Machine: "far", PID: deadPID, Started: time.Now()}
}

func TestASecondRunIsLockedOutForAsLongAsTheFirstLives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, oneStep)
		w.during = func(context.Context, *conf.Job) error {
			time.Sleep(10*staleAfter + time.Second)
			w.write("job.yaml", "version: 1\nsteps: [{input: in, mapper: x, output: another}, {mapper: y, output: out}]")
			w.expect("not_run not_run", "on far")
			if !errors.As(w.lastErr, new(*BusyError)) {
				t.Errorf("got %T", w.lastErr)
			}
			return nil
		}
		_, err := w.runAs(elsewhere(), w.fs)
		w.check(err)
		w.expectOutput("out", "in>a")
		w.expectNoLitter()
	})
}

// backdate makes the holder of out look long silent.
func (w *world) backdate() {
	files, _ := filepath.Glob(filepath.Join(w.dir, "_bobbin_out", "*", stateDir, "holder-*"))
	h := elsewhere()
	h.Seen = time.Now().Add(-2 * staleAfter)
	data, _ := json.Marshal(h)
	w.check(os.WriteFile(files[0], data, 0o600))
}

func TestARunThatWasOnlyThoughtDeadCanDoNoHarm(t *testing.T) {
	w := newWorld(t, oneStep)
	w.during = func(context.Context, *conf.Job) error {
		w.during = nil
		w.backdate()
		w.write("in/data", "newer")
		w.expect("succeeded", "")
		return nil // and the first run's job writes on
	}
	if _, err := w.runAs(elsewhere(), w.fs); !errors.As(err, new(*BusyError)) {
		t.Errorf("the ousted run got %v", err)
	}
	if !slices.Equal(w.killed, []string{"job_a"}) {
		t.Errorf("killed %v", w.killed)
	}
	w.expectOutput("out", "newer>a")
	w.expectNoLitter()
}

func TestAnOustedRunStopsItsJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, oneStep)
		w.during = func(ctx context.Context, _ *conf.Job) error {
			w.during = nil
			w.backdate()
			w.expect("succeeded", "")
			<-ctx.Done()
			return ctx.Err()
		}
		w.expect("failed", "another run has taken over")
	})
}

func TestAJobThatOutlivedItsRunIsNotRepeated(t *testing.T) {
	w := newWorld(t, oneStep)
	crashing := &faultyFS{FS: w.fs, mode: crash, at: -1}
	w.during = func(_ context.Context, job *conf.Job) error {
		crashing.down = true
		w.writeOutput(job.Output[len("file:"+w.dir):], "finished alone")
		return nil
	}
	if _, err := w.runAs(doomed(), crashing); err == nil {
		t.Fatal("the run survived")
	}
	w.expect("resumed", "")
	w.expectOutput("out", "finished alone")
	w.expectNoLitter()
}

func TestManyRunsAtOnce(t *testing.T) {
	w := newWorld(t, oneStep)
	var inside, succeeded atomic.Int32
	w.during = func(context.Context, *conf.Job) error {
		if inside.Add(1) > 1 {
			t.Error("two jobs at once")
		}
		time.Sleep(time.Millisecond)
		inside.Add(-1)
		return nil
	}
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			for range 25 {
				if _, err := w.run(); err == nil {
					succeeded.Add(1)
				} else if !errors.As(err, new(*BusyError)) {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
	if int(succeeded.Load()) != len(w.ran) || len(w.ran) == 0 {
		t.Errorf("%d runs succeeded and %d jobs ran", succeeded.Load(), len(w.ran))
	}
	w.expectOutput("out", "in>a")
	w.expectNoLitter()
}

func TestAJobThatCommitsDuringATakeoverIsUsed(t *testing.T) {
	w := newWorld(t, oneStep)
	dying := &faultyFS{FS: w.fs}
	w.during = func(_ context.Context, job *conf.Job) error {
		dying.down = true
		w.commits = func() { w.writeOutput(strings.TrimPrefix(job.Output, "file:"+w.dir), "in>a") }
		return errInjected
	}
	_, _ = w.runAs(doomed(), dying)
	w.during = nil
	w.expect("resumed", "")
	w.expectOutput("out", "in>a")
	w.expectNoLitter()
}
