//go:build unix

package executor

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bobbin/job/counters"
	"bobbin/job/ids"
)

// announced is MapOutputs that a test feeds.
type announced struct {
	*testing.T
	news chan MapOutput
}

func (a announced) Next(ctx context.Context) ([]MapOutput, error) {
	select {
	case output := <-a.news:
		return []MapOutput{output}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (a announced) Failed(_ MapOutput, err error) { a.Errorf("reported: %v", err) }

func (j *testJob) runMap(a Attempt, input string) Result {
	a.Split = j.split(0, input)
	result, err := j.plan.RunMap(j.Context(), a)
	j.must(err)
	return result
}

func (j *testJob) runReduce(a Attempt, outputs MapOutputs) string {
	out := j.TempDir()
	a.ID.Task.Kind, a.OutputDir, a.MapOutputs, a.Maps = ids.Reduce, "file:"+out, outputs, 1
	_, err := j.plan.RunReduce(j.Context(), a)
	j.must(err)
	part, err := os.ReadFile(filepath.Join(out, "part-00000"))
	j.must(err)
	return string(part)
}

func TestWaitingForANodeOutlastsTheTaskTimeout(t *testing.T) {
	j, patient := newJob(t, "-mapper", "cat", "-D", "mapreduce.task.timeout=1000"), newJob(t, "-mapper", "cat")
	a := j.attempt
	a.MapOutputDir = t.TempDir()
	rerun := MapOutput{Dir: patient.runMap(a, "k\tv\n").MapOutputDir}

	restarting := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer restarting.Close()
	outputs := announced{t, make(chan MapOutput, 2)}
	outputs.news <- MapOutput{Address: restarting.Listener.Addr().String()}
	time.AfterFunc(2*time.Second, func() { outputs.news <- rerun })
	wantEqual(t, "the output", j.runReduce(a, outputs), "k\tv\n")
}

func TestSpillsAndMapOutputGoToAnotherDisk(t *testing.T) {
	j := newJob(t, "-mapper", "cat", "-D", "mapreduce.task.io.sort.mb=1")
	const records = 100_000
	var input strings.Builder
	for i := range records {
		fmt.Fprintf(&input, "%020d\tv\n", i)
	}
	a, notAFolder, other := j.attempt, j.write("file", ""), t.TempDir()
	a.ScratchDir, a.OtherScratchDirs = notAFolder, []string{other + "/scratch"}
	a.MapOutputDir, a.OtherMapOutputDirs = notAFolder+"/output", []string{other + "/output"}
	result := j.runMap(a, input.String())
	wantEqual(t, "the folder", result.MapOutputDir, other+"/output")
	wantEqual(t, "spilled records", result.Counters.Get(counters.Task, counters.SpilledRecords) >= 2*records, true)
	wantEqual(t, "the output", j.runReduce(a, Finished(MapOutput{Dir: result.MapOutputDir})), input.String())
}
