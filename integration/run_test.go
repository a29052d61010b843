//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

type runReport struct {
	ExitStatus int `json:"exit_status"`
	Steps      []struct {
		Outcome, Job string
		Failure      struct{ Ended, Stderr string }
	}
}

// expectRun checks the exit status and the steps' outcomes of a run with --json.
func expectRun(t *testing.T, o outcome, status int, outcomes string) runReport {
	t.Helper()
	var report runReport
	if err := json.Unmarshal([]byte(o.Stdout), &report); err != nil {
		t.Fatalf("%v\n%v", err, o)
	}
	var got []string
	for _, step := range report.Steps {
		got = append(got, step.Outcome)
	}
	if o.Status != status || report.ExitStatus != status || strings.Join(got, " ") != outcomes {
		t.Fatalf("want status %d and steps %q\n%v", status, outcomes, o)
	}
	return report
}

// jobFolder writes files, given as names and contents, and returns the path of job.yaml among them.
func jobFolder(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		if err := os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "job.yaml")
}

func copyOfNightly(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(nightlyExample)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func expectLocalResult(t *testing.T, output, want string) {
	t.Helper()
	got, err := os.ReadFile(filepath.Join(output, "part-00000"))
	litter, _ := filepath.Glob(filepath.Join(filepath.Dir(output), "_*"))
	if err != nil || string(got) != want || len(litter) > 0 {
		t.Errorf("got %q, %v, beside %v; want %q", got, err, litter, want)
	}
}

// TestOracleRunNightlyExample runs it as it is, with its own places for data and reports.
func TestOracleRunNightlyExample(t *testing.T) {
	n := newNightly(t, nil, "2024-03-01")
	n.root = copyOfNightly(t)
	for range 2 {
		if o := localBobbin(t, "run", "--quiet", "--set", "day=2024-03-01", n.root+"/job.yaml").OK(t); o.Stdout+o.Stderr != "" {
			t.Errorf("--quiet printed something\n%v", o)
		}
		n.checkReports()
	}
	expectRun(t, localBobbin(t, "run", "--json", "--set", "day=never", n.root+"/job.yaml"), 2, "")
}

// gatedJobFile's second step runs whatever the variable "second" says.
const gatedJobFile = `version: 1
deadline: ${deadline}
vars: {second: cat, deadline: 1h, exists: replace}
files: [fail.sh, hang.sh]
steps:
  - {input: in, mapper: rev, reducer: cat}
  - {mapper: "${second}", reduces: 0, output: out, exists: "${exists}", properties: {mapreduce.job.maps: 1}}
`

func gatedJobFolder(t *testing.T) string {
	return jobFolder(t, "job.yaml", gatedJobFile, "in", "olleh\n",
		"fail.sh", "#!/bin/sh\necho no such table >&2\nexit 7\n", "hang.sh", "#!/bin/sh\necho hanging now >&2\nexec sleep 600\n")
}

func TestOracleRunFailsAndResumes(t *testing.T) {
	job := gatedJobFolder(t)
	o := localBobbin(t, "run", "--quiet", "--json", "--set", "second=fail.sh", job)
	failure := expectRun(t, o, 1, "succeeded failed").Steps[1].Failure
	if failure.Ended != "exit status 7" || !strings.Contains(failure.Stderr, "no such table") || !strings.Contains(o.Stderr, "no such table") {
		t.Errorf("the failure is not explained\n%v", o)
	}
	if o := localBobbin(t, "run", "--set", "second=hang.sh", "--set", "deadline=1s", job); o.Status != 6 {
		t.Errorf("want status 6\n%v", o)
	}
	expectRun(t, localBobbin(t, "run", "--json", job), 0, "resumed succeeded")
	expectRun(t, localBobbin(t, "run", "--json", "--set", "exists=skip", job), 0, "skipped skipped")
	expectRun(t, localBobbin(t, "run", "--json", "--set", "exists=fail", job), 3, "not_run not_run")
	expectLocalResult(t, filepath.Join(filepath.Dir(job), "out"), "hello\t\n")
}

func TestOracleRunOverlapsAndDies(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGTERM: 130, syscall.SIGKILL: -1} {
		job := gatedJobFolder(t)
		first := invocation{Env: localEnv()}.Start(t, bobbinBinary(t), "run", "--set", "second=hang.sh", job)
		first.AwaitStderr(t, "hanging now")
		expectRun(t, localBobbin(t, "run", "--json", job), 5, "not_run not_run")
		first.Signal(t, signal)
		if o := first.Wait(t); o.Status != status {
			t.Errorf("want status %d\n%v", status, o)
		}
		expectRun(t, localBobbin(t, "run", "--json", job), 0, "resumed succeeded")
		expectLocalResult(t, filepath.Join(filepath.Dir(job), "out"), "hello\t\n")
	}
}

func TestSimpleRunTakesOverFromAKilledClient(t *testing.T) {
	c := shareCluster(t, "simple")
	dir := c.Dir(t)
	c.Put(t, dir+"/in", "olleh\n")
	c.Put(t, dir+"/out/_SUCCESS", "")
	c.Put(t, dir+"/out/part-00000", "old\n")
	job := jobFolder(t, "job.yaml", fmt.Sprintf(`version: 1
vars: {second: cat}
steps:
  - {input: %s/in, mapper: rev, reducer: cat}
  - {mapper: "${second}", reducer: cat, output: %[1]s/out, exists: replace}
`, dir))

	first := c.StartBobbin(t, "run", "--set", "second=sleep 600", job)
	awaitCondition(t, "the second step's job", func() bool { return strings.Count(first.Stderr(), "Running job: ") == 2 || first.Ended() })
	expectRun(t, c.Bobbin(t, "run", "--json", job), 5, "not_run not_run")
	first.Signal(t, syscall.SIGKILL)
	log := first.Wait(t).Stderr
	orphan := strings.Fields(log[strings.LastIndex(log, "Running job: "):])[2]
	if old := c.Read(t, dir+"/out/part-00000"); old != "old\n" {
		t.Errorf("the old output is now %q", old)
	}

	expectRun(t, c.Bobbin(t, "run", "--json", job), 0, "resumed succeeded")
	if got, names := c.Read(t, dir+"/out/part-00000"), c.List(t, dir); got != "hello\t\n" || !slices.Equal(names, []string{"in", "out"}) {
		t.Errorf("got %q among %v", got, names)
	}
	if o := c.Bobbin(t, "job", "status", orphan); !strings.Contains(o.Stdout, "KILLED") {
		t.Errorf("the first run's job was not killed\n%v", o)
	}
}

func TestKerberosRunNightlyExampleWithAKeytab(t *testing.T) {
	c := useCluster(t, "kerberos")
	local := copyOfNightly(t)
	n := newNightly(t, c, "2024-03-01")
	n.file, n.env = local+"/job.yaml", c.With("KRB5CCNAME="+local+"/no-ticket", "day=2024-03-01").Env
	n.must(os.WriteFile(n.file, []byte(n.readLocal(n.file)+"keytab: own.keytab\nprincipal: "+c.Getenv("BOBBIN_CLUSTER_PRINCIPAL")+"\n"), 0o644))
	n.must(os.WriteFile(local+"/own.keytab", []byte(n.readLocal(c.Keytab())), 0o600))

	expectRun(t, n.start("--json").Wait(t), 0, "succeeded succeeded succeeded succeeded")
	n.checkReports()
}
