//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// A child's peak counts its parent's at the fork, so a small process must stand between.
const reportPeak = `import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
sys.exit(status)`

// A load is a folder in which shell commands make input and check output.
type load struct {
	*testing.T
	invocation
}

func newLoad(t *testing.T, makeInput string) load {
	l := load{t, invocation{Dir: t.TempDir(), Env: append(localEnv(), "LC_ALL=C")}}
	l.shell(makeInput)
	return l
}

func (l load) shell(script string) string {
	l.Helper()
	return strings.TrimSpace(l.invocation.Run(l.T, "sh", "-c", script).OK(l.T).Stdout)
}

// job runs one attempt at a time, so that the process's peak is a task's.
func (l load) job(budgetMB int, args ...string) outcome {
	l.Helper()
	out := l.invocation.Run(l.T, "python3", append([]string{
		"-c", reportPeak, bobbinBinary(l.T), "streaming", "-input", "in", "-output", "out",
		"-D", "mapreduce.local.map.tasks.maximum=1", "-D", "mapreduce.local.reduce.tasks.maximum=1",
	}, args...)...)
	peak, err := strconv.Atoi(strings.TrimSpace(out.Stdout))
	if l.Logf("peak %d MB, of %d allowed", peak, budgetMB); err != nil || peak > budgetMB {
		l.Errorf("over its memory: %.2000s", out)
	}
	return out
}

func (l load) want(script, want string) {
	l.Helper()
	if got := l.shell(script); got != want {
		l.Errorf("%s gives %q, want %q", script, got, want)
	}
}

func TestOracleSortOfTenTimesTheBuffer(t *testing.T) {
	const buffer = 20
	l := newLoad(t, "head -c 160000000 /dev/urandom | base64 -w 99 >in")
	l.job(buffer+100, "-D", fmt.Sprint("mapreduce.task.io.sort.mb=", buffer), "-D", "fs.local.block.size=1073741824", "-mapper", "cat", "-reducer", "cat").OK(t)
	l.want("tr -d '\\t' <out/part-00000 | cksum", l.shell("sort -S 500M in | cksum"))
}

func TestOracleLongLine(t *testing.T) {
	l := newLoad(t, "{ echo first; head -c 200000000 /dev/zero | tr '\\0' x; echo; echo last; } >in")
	l.job(1024, "-mapper", "cat", "-reducer", "cat").OK(t)
	l.want("wc -lc <out/part-00000 | xargs; rm -r out", "3 200000015")
	refused := l.job(200, "-D", "bobbin.record.max.bytes=50m", "-D", "mapreduce.map.maxattempts=1", "-mapper", "cat")
	wantSaid(t, refused, `/in\b.*\b6\b.*bobbin.record.max.bytes`)
}

func TestOracleFloodOfStderr(t *testing.T) {
	for _, filler := range []string{`\\n`, "x"} {
		l := newLoad(t, "echo kept >in")
		l.job(100, "-mapper", `sh -c "head -c 200000000 /dev/zero | tr '\0' `+filler+` >&2; cat"`).OK(t)
		l.want("cat out/part-00000", "kept")
	}
}

func TestOracleManyFilesAndReducers(t *testing.T) {
	l := newLoad(t, "mkdir in")
	for i := range 5000 {
		if err := os.WriteFile(filepath.Join(l.Dir, "in", strconv.Itoa(i)), fmt.Appendf(nil, "%d\n", i%2500), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	l.job(256, "-mapper", "cat", "-reducer", "uniq -c").OK(t)
	l.want("grep -c '^ *2 ' out/part-00000; rm -r out in; seq 50000 >in", "2500")
	l.job(256, "-D", "mapreduce.job.maps=10", "-mapper", "cat", "-reducer", "cat", "-numReduceTasks", "1000").OK(t)
	l.want("ls out | wc -l; cat out/part-* | sort -u | wc -l", "1001\n50000")
}
