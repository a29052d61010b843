//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bobbin/job/stat"
)

// randomWords is seeded text of about that size, ten words a line.
func randomWords(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	zipf := rand.NewZipf(random, 1.1, 2, 50_000)
	var text strings.Builder
	for n := 1; text.Len() < size || n%10 != 1; n++ {
		text.WriteString("w" + strconv.FormatUint(zipf.Uint64(), 36))
		text.WriteByte(" \n"[max(0, 1-n%10)])
	}
	return text.String()
}

const gatedMaps = 4

// A gatedJob counts words in four maps and two reduces, whose attempts the test can find and hold.
type gatedJob struct {
	*testing.T
	c             *testCluster
	input, output string
	gates         string // a folder that tasks and the test share
	client        *runningProgram
	want          map[string]string
}

func newGatedJob(t *testing.T, c *testCluster) *gatedJob {
	// The state folder is the one that a cluster in a container shares with this machine.
	gates, err := os.MkdirTemp(c.Getenv("BOBBIN_CLUSTER_STATE"), "gates-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(gates) })
	dir := c.Dir(t)
	j := &gatedJob{T: t, c: c, input: dir + "/in", output: dir + "/out", gates: gates}
	j.must(os.Chmod(gates, 0o777))
	j.hold("nothing")

	// The undisturbed run is a local one; the conformance cases tie that to Hadoop.
	local := t.TempDir()
	for i := range gatedMaps {
		name, text := fmt.Sprintf("/%d.txt", i), randomWords(uint64(i), 200_000-i*1000)
		c.Put(t, j.input+name, text)
		j.must(os.WriteFile(local+name, []byte(text), 0o644))
	}
	localBobbin(t, "streaming", "-input", local+"/*.txt", "-output", local+"/out", "-mapper", `tr ' ' '\n'`, "-reducer", "uniq -c", "-numReduceTasks", "2").OK(t)
	j.want = map[string]string{}
	for _, name := range []string{"part-00000", "part-00001"} {
		part, err := os.ReadFile(filepath.Join(local, "out", name))
		j.must(err)
		j.want[name] = string(part)
	}
	return j
}

func (j *gatedJob) must(err error) {
	j.Helper()
	if err != nil {
		j.Fatal(err)
	}
}

// inWorkers keeps tasks out of the master's container.
const inWorkers = "bobbin.master.runs.tasks=false"

// args takes settings as NAME=value, and anything that starts with a dash as it is.
func (j *gatedJob) args(settings ...string) []string {
	args := []string{"streaming", "-D", "mapreduce.map.speculative=false", "-D", "mapreduce.reduce.speculative=false"}
	for _, setting := range settings {
		if !strings.HasPrefix(setting, "-") {
			args = append(args, "-D")
		}
		args = append(args, setting)
	}
	gate := "sh gate.sh " + j.gates
	return append(args, "-files", filepath.Join(projectRoot, "integration/testdata/gate.sh"), "-input", j.input, "-output", j.output,
		"-mapper", gate+` tr ' ' '\n'`, "-reducer", gate+" uniq -c", "-numReduceTasks", "2")
}

func (j *gatedJob) start(settings ...string) { j.client = j.c.StartBobbin(j, j.args(settings...)...) }

// hold makes the attempts that match a shell pattern, such as m_000001_0 or r_*, wait. It lets
// all others go.
func (j *gatedJob) hold(pattern string) {
	j.must(os.WriteFile(j.gates+"/.hold", []byte(pattern+"\n"), 0o644))
	j.must(os.Rename(j.gates+"/.hold", j.gates+"/hold"))
}

// A sighting is where an attempt ran.
type sighting struct {
	worker, program           int // process IDs
	host, container, localDir string
}

func (j *gatedJob) sighted(attempt string) (s sighting, ok bool) {
	text, _ := os.ReadFile(j.gates + "/at-" + attempt)
	_, err := fmt.Sscan(string(text), &s.worker, &s.program, &s.host, &s.container, &s.localDir)
	return s, err == nil
}

func (j *gatedJob) until(what string, condition func() bool) {
	j.Helper()
	awaitCondition(j, what, func() bool { return condition() || j.client.Ended() && j.client.cmd.ProcessState.ExitCode() > 0 })
	if !condition() {
		j.Fatalf("the job ended before %s: %v", what, j.client.Wait(j))
	}
}

func (j *gatedJob) await(attempt string) (s sighting) {
	j.Helper()
	j.until(attempt, func() (ok bool) { s, ok = j.sighted(attempt); return ok })
	return s
}

var runningJobLine = regexp.MustCompile(`Running job: (job_\w+)`)

func (j *gatedJob) id() string {
	j.Helper()
	j.client.AwaitStderr(j, "Running job: ")
	return runningJobLine.FindStringSubmatch(j.client.Stderr())[1]
}

// awaitMapOutput returns the data file of a map's first attempt, once that is published.
func (j *gatedJob) awaitMapOutput(task int) (string, sighting) {
	j.Helper()
	attempt := fmt.Sprintf("m_%06d_0", task)
	at := j.await(attempt)
	path := fmt.Sprintf("%s/output/attempt_%s_%s/file.out", at.localDir, strings.TrimPrefix(j.id(), "job_"), attempt)
	j.until(path, func() bool { _, err := os.Stat(path + ".index"); return err == nil })
	return path, at
}

// awaitJournal returns once a later master would learn of the attempt's end. `bobbin job logs` shows that
// up to a second sooner, from the master's snapshot.
func (j *gatedJob) awaitJournal(attempt string) {
	j.Helper()
	j.until(attempt+" in the journal", func() bool {
		journal := j.c.Bobbin(j, "fs", "-cat", j.c.record(j.id())+"/attempts-*.json").Stdout
		return strings.Contains(journal, `_`+attempt+`"`)
	})
}

func (j *gatedJob) kill(pid int) { j.must(syscall.Kill(pid, syscall.SIGKILL)) }

// finish lets the job go, and checks that it ends as an undisturbed run does and has said these things.
func (j *gatedJob) finish(said ...string) outcome {
	j.Helper()
	j.hold("nothing")
	out := j.client.Wait(j).OK(j)
	j.checkOutput()
	wantSaid(j, out, said...)
	return out
}

func (j *gatedJob) checkOutput() {
	j.Helper()
	if names := j.c.List(j, j.output); !slices.Equal(names, []string{"_SUCCESS", "part-00000", "part-00001"}) {
		j.Errorf("the output folder holds %q", names)
	}
	if !maps.Equal(j.c.Parts(j, j.output), j.want) {
		j.Errorf("the output differs from an undisturbed run's:\n%s", j.client.Stderr())
	}
	if names := j.c.List(j, filepath.Dir(j.output)); !slices.Equal(names, []string{"in", "out"}) {
		j.Errorf("beside the output lie %q", names)
	}
}

// checkNothingLeft is for a job that did not succeed.
func (j *gatedJob) checkNothingLeft() {
	j.Helper()
	if names := j.c.List(j, filepath.Dir(j.output)); !slices.Equal(names, []string{"in"}) {
		j.Errorf("the job left %q", names)
	}
	seen, _ := filepath.Glob(j.gates + "/at-*")
	for _, path := range seen {
		at, _ := j.sighted(strings.TrimPrefix(filepath.Base(path), "at-"))
		awaitCondition(j, "the end of "+path, func() bool { return !processRuns(at.worker) && !processRuns(at.program) })
		awaitCondition(j, "the removal of "+at.localDir, func() bool { _, err := os.Stat(at.localDir); return err != nil })
	}
}

func processRuns(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

// wantSaid checks stderr against regular expressions.
func wantSaid(t testing.TB, out outcome, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(out.Stderr) {
			t.Errorf("stderr lacks /%s/: %v", pattern, out)
		}
	}
}

func jobJSON[T any](t testing.TB, c *testCluster, args ...string) (value T) {
	t.Helper()
	out := c.Bobbin(t, slices.Concat([]string{"job"}, args, []string{"--json"})...).OK(t)
	if err := json.Unmarshal([]byte(out.Stdout), &value); err != nil {
		t.Fatal(err, out)
	}
	return value
}

// firstMaster returns its container, which need not be the application's first: a full cluster spends numbers on reservations.
func firstMaster(t testing.TB, c *testCluster, jobID string) string {
	t.Helper()
	var masters []stat.Master
	awaitCondition(t, "the master of "+jobID, func() bool {
		masters = jobJSON[stat.Status](t, c, "status", jobID).Masters
		return len(masters) > 0
	})
	return masters[0].Container
}

func (j *gatedJob) attempts() []stat.Attempt {
	return jobJSON[[]stat.Attempt](j, j.c, "logs", j.id())
}
