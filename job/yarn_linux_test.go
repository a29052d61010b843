package job_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/internal/wire/yarn/yarntest"
	"bobbin/job"
	"bobbin/job/counters"
	"bobbin/job/stat"
)

func onCluster(t *testing.T) (*yarntest.Cluster, *job.Client) {
	inNewFolder()
	cluster, site := must(yarntest.Start(must(filepath.Abs("cluster")), "PATH="+os.Getenv("PATH"))), conf.New()
	t.Cleanup(cluster.Close)
	for name, value := range cluster.Site() {
		site.Set(name, value, "the test")
	}
	client := must(job.Open(site))
	t.Cleanup(client.Close)
	return cluster, client
}

func TestJobsShareAnApplication(t *testing.T) {
	cluster, client := onCluster(t)
	const history = "cluster/staging/history/done_intermediate"
	check(os.MkdirAll(history, 0o700))
	share := func(output, script string, options ...string) *job.Job {
		check(os.WriteFile("map.sh", []byte(script), 0o700))
		wanted := must(client.Parse(append(options, "-D", "bobbin.master.runs.tasks=false", "-D", "mapreduce.job.maps=1",
			"-files", "map.sh", "-input", "fruit.txt", "-output", output, "-mapper", "sh map.sh", "-numReduceTasks", "0")...))
		return must(must(client.Plan(t.Context(), wanted)).Submit(t.Context(), job.Options{Share: true}))
	}
	held := share("held", "sleep 600")
	var statuses []stat.Status
	for _, fruit := range []string{"apple", "pear"} {
		status := must(share(fruit, "grep -m1 "+fruit).Wait(t.Context()))
		if got, _ := os.ReadFile(fruit + "/part-00000"); string(got) != fruit+"\t\n" {
			t.Errorf("a later job ran with other files, and wrote %q: %+v", got, status)
		}
		statuses = append(statuses, status)
	}
	if status := must(held.Kill(t.Context())); status.State != stat.Killed {
		t.Errorf("the first job has %s", status.State)
	}
	for _, status := range append(statuses, must(share("after", "cat").Wait(t.Context()))) {
		if status.State != stat.Succeeded || status.App().String() != "application_1_0001" {
			t.Errorf("%s has %s in %s", status.JobID, status.State, status.App())
		}
	}
	for _, disagreement := range [][]string{{"-D", "yarn.app.mapreduce.am.resource.mb=2000"}, {"-cmdenv", "API_TOKEN=hunter2-hunter2"}} {
		if status := must(share(disagreement[0][1:], "cat", disagreement...).Wait(t.Context())); status.State != stat.Succeeded || status.App().Sequence == 1 {
			t.Errorf("with %s a job has %s in %s", disagreement, status.State, status.App())
		}
	}
	client.Close()
	for slices.ContainsFunc(cluster.Applications(), func(line string) bool { return !strings.Contains(line, "FINISHED") }) {
		time.Sleep(10 * time.Millisecond)
	}
	if apps := cluster.Applications(); len(apps) != 3 {
		t.Errorf("the cluster has %q", apps)
	}
	// Each has a history under its own ID, and a figure of its own.
	for len(must(filepath.Glob(history+"/*/job_1_000[1-4]-*-map.sh-*.jhist"))) < 4 {
		time.Sleep(10 * time.Millisecond)
	}
	succeeded := must(client.Find(t.Context(), job.Query{States: []stat.State{stat.Succeeded}}))
	if first := succeeded[0]; len(succeeded) != 5 || first.Queue != "default" || first.MemoryMBSeconds != (first.Counters.Get(counters.Job, counters.MapMBMillis)+999)/1000 {
		t.Errorf("the list has %+v", succeeded)
	}
}

func TestJobsThatShareCarryTheirOwnFiles(t *testing.T) {
	_, client := onCluster(t)
	for _, name := range []string{"first", "second"} {
		check(os.WriteFile(name, []byte(name+"\n"), 0o600))
		// With this default file system, which is never asked, local files are not shared.
		wanted := must(client.Parse("-fs", "wasb://127.0.0.1", "-input", "file:"+name, "-output", "file:"+name+".out", "-mapper", "cat"))
		running := must(must(client.Plan(t.Context(), wanted)).Submit(t.Context(), job.Options{Share: true}))
		check(os.Mkdir(name+".out", 0o700))
		if status, err := running.Wait(t.Context()); job.KindOf(err) != job.NotFetched || status.State != stat.Succeeded || status.App().Sequence != 1 {
			t.Fatalf("%v: %+v", err, status)
		}
		check(os.Remove(name + ".out"))
		status := must(running.Wait(t.Context()))
		if got, _ := os.ReadFile(name + ".out/part-00000"); string(got) != name+"\t\n" || status.Unfetched != "" {
			t.Errorf("it wrote %q: %+v", got, status)
		}
	}
}

func TestACancelledCallLeavesTheClientAndTheJob(t *testing.T) {
	_, client := onCluster(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := client.Submit(cancelled, withMapper(client, "cat")); job.KindOf(err) != job.Interrupted {
		t.Errorf("a cancelled Submit gives %v", err)
	}
	running := must(client.Submit(t.Context(), withMapper(client, "cat")))
	if status, err := running.Wait(cancelled); !errors.Is(err, context.Canceled) && !status.State.Final() {
		t.Errorf("a cancelled Wait gives %v", err)
	}
	if err := job.Err(running.Wait(t.Context())); err != nil {
		t.Error(err)
	}
}

func TestTheResultIsUnknownWhenTheClusterGoes(t *testing.T) {
	cluster, client := onCluster(t)
	running := must(client.Submit(t.Context(), withMapper(client, "sleep 600")))
	cluster.Close()
	if _, err := running.Wait(t.Context()); job.KindOf(err) != job.ResultUnknown {
		t.Errorf("got %v", err)
	}
}

func TestAnOutsideModule(t *testing.T) {
	cluster, _ := onCluster(t)
	check(os.CopyFS("outside", os.DirFS(filepath.Join(project, "job", "testdata", "outside"))))
	// bobbin's own requirements are in the module cache already.
	module := strings.Replace(string(must(os.ReadFile(filepath.Join(project, "go.mod")))), "module bobbin", "module example.com/outside", 1)
	check(os.WriteFile("outside/go.mod", []byte(module+"\nrequire bobbin v0.0.0\nreplace bobbin => "+project+"\n"), 0o600))
	check(os.WriteFile("outside/go.sum", must(os.ReadFile(filepath.Join(project, "go.sum"))), 0o600))
	build := exec.Command("go", "build", "-C", "outside", "-o", "program")
	if build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), t.Output(); build.Run() != nil {
		t.FailNow()
	}
	program := exec.Command("outside/program", string(must(json.Marshal(cluster.Site()))))
	if out, err := program.CombinedOutput(); err != nil || string(out) != "job_1_0001 SUCCEEDED\napple\t\npear\t\nby hand:\napple\t\npear\t\n" {
		t.Fatalf("%v\n%s", err, out)
	}
	shipped := must(filepath.Glob("cluster/local/*/container_*/bobbin-*"))
	if len(shipped) != 1 || !bytes.Equal(must(os.ReadFile(shipped[0])), must(os.ReadFile(filepath.Join(home, "bin", "bobbin")))) {
		t.Errorf("the container has %q, and not the bobbin on PATH", shipped)
	}

	check(os.RemoveAll("out"))
	program = exec.Command(program.Path, program.Args[1:]...)
	program.Env = append(os.Environ(), "PATH=")
	if out, err := program.CombinedOutput(); err == nil || !strings.Contains(string(out), "there is no bobbin on PATH") {
		t.Errorf("without a bobbin: %v\n%s", err, out)
	}
}
