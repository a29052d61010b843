package executor

import (
	"testing"
	"time"

	"bobbin/job/counters"
)

func TestTimeoutSaysWhetherCPUWasUsed(t *testing.T) {
	scriptJob(t, "sleep 600", "-D", "mapreduce.task.timeout=1500").fails("", "it was not using CPU")
	scriptJob(t, "(while :; do :; done) | cat", "-D", "mapreduce.task.timeout=1500").fails("", "it was using CPU")
}

func TestPeakMemoryCoversDescendants(t *testing.T) {
	j := scriptJob(t, "(held=$(yes | head -c 40000000); sleep 600; echo $held) | cat", "-D", "mapreduce.task.timeout=3000")
	j.fails("", "timed out")
	if j.total.PeakRSS <= 20<<20 {
		t.Errorf("the peak is %d", j.total.PeakRSS)
	}
}

func TestARunningAttemptIsMeasured(t *testing.T) {
	j := scriptJob(t, "cat; echo reporter:counter:mine,rows,7 >&2; until [ -e calm ]; do :; done; until [ -e done ]; do sleep 0.5; done")
	j.attempt.Progress = new(Progress)
	go func() {
		await := func(what string, is func(Snapshot) bool) {
			for deadline := time.Now().Add(time.Minute); !is(j.attempt.Progress.Snapshot()); time.Sleep(20 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Errorf("it never %s: %+v", what, j.attempt.Progress.Snapshot())
					return
				}
			}
		}
		await("counts", func(s Snapshot) bool {
			return s.Counters.Get("mine", "rows") == 7 && s.Counters.Get(counters.Task, counters.MapOutputRecords) == 2
		})
		await("works", func(s Snapshot) bool { return s.CPU > 0 && s.Cores > 0 && s.RSS > 0 && s.Waits == "" })
		j.write("calm", "")
		await("waits", func(s Snapshot) bool { return s.Waits == "other" })
		j.write("done", "")
	}()
	j.run("a\nb\n")
	wantEqual(t, "rows", j.total.Counters.Get("mine", "rows"), 7)
	wantEqual(t, "records", j.total.Counters.Get(counters.Task, counters.MapOutputRecords), 2)
}

func TestASleepThatIsLeftBehindHoldsNothingUp(t *testing.T) {
	j := scriptJob(t, "sleep 600 & cat")
	j.plan.linger = 10 * time.Millisecond
	wantEqual(t, "output", j.run("a\n"), "a\t\n")
}
