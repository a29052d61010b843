package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bobbin/conf"
)

// newBackfill runs for the first four days of March. The mappers may have the day in their names.
func newBackfill(t *testing.T, exists string, steps ...string) *world {
	w := newWorld(t, "version: 2\ntimezone: UTC\nvars: {day: }\nexists: "+exists+"\nsteps:\n- {"+
		strings.ReplaceAll(strings.Join(steps, "}\n- {"), "#", "${day:%-d}")+"}")
	for day := 1; day <= 4; day++ {
		w.write(fmt.Sprint("logs/", day, "/data"), fmt.Sprint(day))
	}
	w.each = []string{"day=2024-03-01..2024-03-04"}
	return w
}

const (
	daily   = "name: daily, input: 'logs/#', mapper: 'd#', output: 'daily/#'"
	twoDays = "name: window, input: 'daily/${day-1d..day:%-d}', mapper: 'w#', output: 'window/#'"
)

func TestABackfillDoesOnlyWhatIsLeft(t *testing.T) {
	for _, exists := range []string{"fail", "skip", "replace", "refresh"} {
		w := newBackfill(t, exists, "input: 'logs/#', mapper: 'i#'", "mapper: 'd#', output: 'daily/#'")
		w.fail("d2")
		w.expect("succeeded failed succeeded succeeded", "1 of 4 runs are not complete; day=2024-03-02: step step2: the job failed")
		w.ran = nil
		w.fail()
		w.expect("skipped succeeded skipped skipped", "")
		w.expectRan("d2")
		before := w.snapshot()
		w.each = []string{"day=2024-03-03"}
		if w.expect("skipped", ""); w.snapshot() != before {
			t.Error("a run with nothing to do has changed something")
		}
		w.expectNoLitter()
	}
}

func TestAFailedDayStopsOnlyItsReaders(t *testing.T) {
	w := newBackfill(t, "refresh", daily, twoDays)
	w.fail("d2")
	w.expect("failed failed blocked succeeded", "day=2024-03-01: step window: Input path does not exist")
	w.expectRan("d1 d2 d3 d4 w4")
	w.writeOutput("daily/29", "0")
	w.fail()
	w.expect("succeeded succeeded succeeded skipped", "")
	w.expectRan("w1 d2 w2 w3")
	w.expectOutput("window/3", "2>d23>d3>w3")

	w.write("logs/2/late", "+")
	w.expectInPlan("day=2024-03-02 daily would_run: input logs/2/late is new",
		`day=2024-03-03 window would_run: it reads the step "daily" of day=2024-03-02, which is due`, "day=2024-03-04 window skipped")
	w.options.Parallel = 4
	w.expect("skipped succeeded succeeded skipped", "")
	w.expectRan("d2 w2 w3")
	w.expectOutput("window/3", "2+>d23>d3>w3")
	w.expectNoLitter()
}

func TestParallelBoundsTheRuns(t *testing.T) {
	w := newBackfill(t, "fail", daily, "mapper: 'e#', output: 'e/#'")
	w.expect("succeeded succeeded succeeded succeeded", "")
	if want := strings.Fields("d1 e1 d2 e2 d3 e3 d4 e4"); !slices.Equal(w.ran, want) {
		t.Errorf("one at a time, the jobs were %v", w.ran)
	}

	w = newBackfill(t, "fail", daily)
	w.meet("d1", "d2")
	var running atomic.Int32
	meet := w.during
	w.during = func(ctx context.Context, job *conf.Job) error {
		defer running.Add(-1)
		if running.Add(1) > 2 {
			t.Error("three runs are at work")
		}
		time.Sleep(5 * time.Millisecond)
		return meet(ctx, job)
	}
	w.options.Parallel = 2
	w.expect("succeeded succeeded succeeded succeeded", "")
}

func TestADayMayReadALaterOne(t *testing.T) {
	w := newBackfill(t, "refresh", daily, "input: 'daily/*', mapper: 'i#'", "mapper: 's#', output: 'share/#'")
	w.expect("succeeded succeeded succeeded succeeded", "")
	w.expectOutput("share/1", "1>d12>d23>d34>d4>i1>s1")
	w.expect("skipped skipped skipped skipped", "")
	w.write("logs/4/late", "+")
	w.expect("succeeded succeeded succeeded succeeded", "")
	w.expectOutput("share/1", "1>d12>d23>d34+>d4>i1>s1")
	w.expectNoLitter()
}

func TestAnOutputOfAllDaysIsMadeOnce(t *testing.T) {
	w := newBackfill(t, "refresh", "name: dims, input: in, mapper: dims, output: dims", daily+", files: dims", "input: 'daily/*', mapper: i", "mapper: 't#', output: total")
	w.options.Parallel = 4
	w.meet("d1", "d2", "d3", "d4")
	w.expect("succeeded succeeded succeeded succeeded", "")
	w.expectRan("dims d1 d2 d3 d4 i t4")
	w.fail()
	w.write("logs/1/late", "+")
	w.expect("succeeded skipped skipped succeeded", "")
	w.expectRan("d1 i t4")
	w.expectOutput("total", "1+>d12>d23>d34>d4>i>t4")
	w.expectNoLitter()
}

func TestRunsTakeTurnsAtAScratchOutput(t *testing.T) {
	w := newBackfill(t, "replace", "input: 'logs/#', mapper: 's#', output: scratch", "mapper: 'd#', output: 'daily/#'")
	w.options.Parallel = 4
	w.meet("s1", "s2", "s3", "s4")
	w.expect("succeeded succeeded succeeded succeeded", "")
	for day := 1; day <= 4; day++ {
		w.expectOutput(fmt.Sprint("daily/", day), fmt.Sprintf("%d>s%[1]d>d%[1]d", day))
	}
	w.expectOutput("scratch", "4>s4")
	w.expectNoLitter()
}

func TestOneStepOfABackfillUsesTheOutputsThatAreThere(t *testing.T) {
	w := newBackfill(t, "fail", daily, "name: next, mapper: 'n#', output: 'next/#'")
	w.writeOutput("daily/2", "theirs")
	w.options.Steps = []string{"next"}
	w.expect("succeeded succeeded succeeded succeeded", "")
	w.expectOutput("next/2", "theirs>n2")
	w.options.Steps = nil
	w.expect("skipped failed skipped skipped", "already exists")
}

func TestTheDataOfANamedStepIsKeptForTheWholeBackfill(t *testing.T) {
	w := newBackfill(t, "refresh", "name: first, input: 'logs/#', mapper: 'i#'", "name: a, mapper: 'a#', output: 'a/#'",
		"from: first, mapper: 'b#', output: 'b/#'", "input: 'b/*', mapper: t, output: total")
	w.options.Steps = []string{"first", "a"}
	w.expect("succeeded succeeded succeeded succeeded", "")
	w.options.Steps = nil
	w.expect("succeeded succeeded succeeded succeeded", "")
	w.expectRan("i1 i2 i3 i4 a1 a2 a3 a4 b1 b2 b3 b4 t")
	w.expectNoLitter()
}

func TestMistakesBetweenRuns(t *testing.T) {
	for problem, steps := range map[string][]string{
		"job.yaml:6: the runs for day=2024-03-01 and day=2024-03-02 would both write": {"input: 'logs/#', output: out"},
		"job.yaml:6: the output": {"input: in, output: 'out/#'", "input: in, output: 'out/${day+1d:%-d}/x'"},
		"which in turn needs it": {"input: ['out/${day-1d:%-d}', 'out/${day+1d:%-d}'], output: 'out/#'"},
	} {
		w := newBackfill(t, "fail", steps...)
		if _, err := w.run(); !errors.As(err, new(*conf.JobFileError)) || !strings.Contains(strings.ReplaceAll(err.Error(), ":7:", ":6:"), problem) {
			t.Errorf("got %v, want %q", err, problem)
		}
		w.expectRan("")
	}
}

func TestABackfillAndOtherRuns(t *testing.T) {
	w := newBackfill(t, "refresh", daily, twoDays)
	w.writeOutput("daily/29", "0")
	other, err := lock(w.fs, "file:"+w.dir+"/daily/2", thisProcess())
	w.check(err)
	w.expect("succeeded failed blocked succeeded", "another run is writing")
	w.write("logs/4/late", "+")
	w.onJob("d4", func() {
		twin := &world{T: t, dir: w.dir, fs: w.fs, each: w.each}
		twin.expect("", "and the rest of this backfill")
		w.check(other.drop())
	})
	w.expect("skipped succeeded succeeded succeeded", "")
	w.expectNoLitter()
}

func TestEveryOperationOfABackfillFails(t *testing.T) {
	t.Parallel()
	eachFault(t, crash, func(t *testing.T, faulty *faultyFS) {
		w := newBackfill(t, "fail", daily)
		w.each, faulty.FS = []string{"day=2024-03-01,2024-03-02"}, w.fs
		_, _ = w.runAs(doomed(), faulty)
		_, err := w.run()
		w.check(err)
		w.expectOutput("daily/1", "1>d1")
		w.expectOutput("daily/2", "2>d2")
		w.expect("skipped skipped", "")
	})
}
