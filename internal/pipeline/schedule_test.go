package pipeline

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
)

// meet holds the jobs of the given mappers until all of them are running.
func (w *world) meet(mappers ...string) {
	var all sync.WaitGroup
	all.Add(len(mappers))
	w.during = func(_ context.Context, job *conf.Job) error {
		if slices.Contains(mappers, job.Map.Command) {
			all.Done()
			all.Wait()
		}
		return nil
	}
}

func (w *world) fail(mappers ...string) {
	w.during = func(_ context.Context, job *conf.Job) error {
		if slices.Contains(mappers, job.Map.Command) {
			return errors.New("the job failed")
		}
		return nil
	}
}

const diamond = `version: 2
steps:
  - {name: left, input: in, mapper: a}
  - {name: right, input: in, mapper: b, output: right}
  - {name: both, from: [left, right], mapper: c, output: both}
  - {name: apart, input: in, mapper: d, output: apart}
`

func TestIndependentStepsRunAtOnce(t *testing.T) {
	w := newWorld(t, diamond)
	w.meet("a", "b", "d")
	w.expect("succeeded succeeded succeeded succeeded", "")
	w.expectOutput("both", "in>ain>b>c")
	w.expectNoLitter()
}

func TestAFailedStepStopsOnlyWhatNeedsIt(t *testing.T) {
	w := newWorld(t, diamond)
	w.fail("b")
	w.expect("succeeded failed not_run succeeded", "step right: the job failed")
	w.fail()
	w.expect("resumed succeeded succeeded resumed", "")
	w.expectNoLitter()

	w = newWorld(t, diamond)
	w.fail("a", "d")
	w.expect("failed succeeded not_run failed", "step left: the job failed\nstep apart: the job failed")
}

func TestVersion1KeepsItsOrder(t *testing.T) {
	w := newWorld(t, strings.Replace(diamond, "2", "1", 1))
	w.fail("b")
	w.expect("succeeded failed not_run not_run", "step right")
}

func TestWaysToNeedAStep(t *testing.T) {
	for need, needs := range map[string]bool{
		"input: out/a":                               true,
		"input: 'out/*'":                             true,
		"input: 'o?t/{a,z}/part-0'":                  true,
		"input: in, files: out/a/part-0":             true,
		"input: in, after: first":                    true,
		"input: in, env: {TABLE: out/a}":             true,
		"input: in, reducer: 'cat DIR/out/a/part-0'": true,
		"input: in, env: {TABLE: out/ab}":            false,
		"input: '*/data'":                            false,
	} {
		w := newWorld(t, "")
		w.write("job.yaml", "version: 2\nsteps:\n- {name: first, input: in, mapper: a, output: out/a}\n- {"+strings.ReplaceAll(need, "DIR", w.dir)+", mapper: b, output: b/c}")
		if w.fail("a"); needs {
			w.expect("failed not_run", "failed")
			w.fail()
			w.expect("succeeded succeeded", "")
		} else {
			w.expect("failed succeeded", "failed")
		}
	}
}

func TestAnEarlierStepNeverSeesALaterOnesOutput(t *testing.T) {
	w := newWorld(t, "version: 2\nsteps: [{input: 'days/*', mapper: a, output: before}, {input: in, mapper: b, output: days/2}]")
	w.writeOutput("days/1", "1")
	w.fail("a")
	w.expect("failed not_run", "failed")
	w.fail()
	w.expect("succeeded succeeded", "")
	w.expectOutput("before", "1>a")
}

func TestAMissingInputFailsOnlyItsOwnStep(t *testing.T) {
	w := newWorld(t, strings.Replace(diamond, "input: in, mapper: b", "input: [x, in, y], mapper: b", 1))
	w.expect("succeeded failed not_run succeeded", "/x\nInput path does not exist")
	if !errors.As(w.lastErr, new(*hdfsio.MissingInputError)) {
		t.Errorf("got %T", w.lastErr)
	}
}

func TestOneStepAndWhatItNeeds(t *testing.T) {
	w := newWorld(t, diamond)
	w.options.Steps = []string{"RIGHT"}
	w.expect("skipped succeeded skipped skipped", "")
	w.expectNoLitter()
	w.options.Steps = []string{"left"}
	w.expect("succeeded skipped skipped skipped", "")
	w.options.Steps = []string{"both", "apart"}
	w.expect("resumed skipped succeeded succeeded", "")
	w.expectNoLitter()
	w.options.Steps = []string{"bth"}
	w.expect("not_run not_run not_run not_run", "the steps are left, right, both, apart")
}

func TestForce(t *testing.T) {
	for _, exists := range []string{"refresh", "skip"} {
		w := newWorld(t, diamond+"exists: "+exists)
		w.expect("succeeded succeeded succeeded succeeded", "")
		w.options = Options{Steps: []string{"both"}, Force: true}
		w.expect("succeeded skipped succeeded skipped", "")
		w.options.Steps = nil
		w.expect("succeeded succeeded succeeded succeeded", "")
		w.options.Force = false
		w.expect("skipped skipped skipped skipped", "")
	}
	w := newWorld(t, diamond)
	w.writeOutput("apart", "old")
	w.options.Force = true
	w.expect("not_run not_run not_run not_run", "already exists")
}

func TestPlan(t *testing.T) {
	w := newWorld(t, diamond)
	w.expectInPlan(`left would_run: the step "both" needs it: both does not exist`, "right would_run: right does not exist")
	w.fail("c")
	w.expect("succeeded succeeded failed succeeded", "failed")
	w.expectInPlan("left resumed: an earlier run has finished it, as job_a", "right resumed", "both would_run")
	w.check(os.RemoveAll(filepath.Join(w.dir, "in")))
	w.expectInPlan("left failed: Input path does not exist", `both not_run: it needs the step "left", which has not succeeded`)
	w.writeOutput("both", "theirs")
	w.expectInPlan("both not_run: the output both already exists", `apart not_run: the step "both" stops the run`)
}
