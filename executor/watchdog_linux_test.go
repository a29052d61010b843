package executor

import (
	"testing"
	"time"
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

func TestASleepThatIsLeftBehindHoldsNothingUp(t *testing.T) {
	j := scriptJob(t, "sleep 600 & cat")
	j.plan.linger = 10 * time.Millisecond
	wantEqual(t, "output", j.run("a\n"), "a\t\n")
}
