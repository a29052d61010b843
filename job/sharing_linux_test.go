package job_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/internal/wire/yarn"
	"bobbin/internal/wire/yarn/yarntest"
	"bobbin/job"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// startShared runs a script as a job's one map. $HERE is the test's folder.
func startShared(t *testing.T, client *job.Client, output, script string, options ...string) *job.Job {
	check(os.WriteFile(output+".sh", []byte(script), 0o700))
	wanted := must(client.Parse(append(options, "-D", "mapreduce.job.maps=1", "-D", "mapreduce.map.maxattempts=1", "-files", output+".sh#map.sh",
		"-cmdenv", "HERE="+must(os.Getwd()), "-input", "fruit.txt", "-output", output, "-mapper", "sh map.sh", "-numReduceTasks", "0")...))
	return must(must(client.Plan(t.Context(), wanted)).Submit(t.Context(), job.Options{Share: true, ApplicationName: "nightly"}))
}

func until(holds func() bool) {
	for !holds() {
		time.Sleep(10 * time.Millisecond)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func endedApplications(cluster *yarntest.Cluster) (results []string) {
	until(func() bool {
		return !slices.ContainsFunc(cluster.Applications(), func(line string) bool { return !strings.Contains(line, "FINISHED") })
	})
	for _, line := range cluster.Applications() {
		results = append(results, strings.Fields(line)[2])
	}
	return results
}

func TestJobsThatComeAtOnceRunSideBySideInOneApplication(t *testing.T) {
	cluster, client := onCluster(t)
	jobs := make([]*job.Job, 8)
	var submitting sync.WaitGroup
	for i := range jobs {
		script := fmt.Sprintf("cat >/dev/null; touch $HERE/began-%d; until [ -e $HERE/go ]; do sleep 0.02; done; echo %[1]d; [ %[1]d != 5 ]", i)
		submitting.Go(func() {
			jobs[i] = startShared(t, client, fmt.Sprint("out", i), script, "-D", fmt.Sprint("dfs.replication=", i+1), "-D", fmt.Sprint("mapreduce.map.memory.mb=", 1000+i))
		})
	}
	submitting.Wait()
	until(func() bool { return len(must(filepath.Glob("began-*"))) >= 3 }) // as many as the cluster holds
	client.EndSharing()
	check(os.WriteFile("go", nil, 0o600))
	for i, running := range jobs {
		status := must(running.Wait(t.Context()))
		if got, _ := os.ReadFile(fmt.Sprintf("out%d/part-00000", i)); i == 5 && status.State != stat.Failed || i != 5 && string(got) != fmt.Sprint(i, "\t\n") {
			t.Errorf("job %d wrote %q: %+v", i, got, status)
		}
	}
	check(job.Err(startShared(t, client, "later", "cat").Wait(t.Context())))
	client.EndSharing()
	if results := endedApplications(cluster); !slices.Equal(results, []string{"FAILED", "SUCCEEDED"}) {
		t.Errorf("the cluster has %q", cluster.Applications())
	}
	app := must(jobs[5].Status(t.Context())).App()
	if name, diagnostics := cluster.Describe(app); name != "nightly" || !strings.HasPrefix(diagnostics, "1 of its 8 jobs did not succeed, the first of them "+jobs[5].ID().String()) {
		t.Errorf("YARN has %q: %s", name, diagnostics)
	}
}

func TestALostMasterCostsOnlyTheRunningJob(t *testing.T) {
	cluster, client := onCluster(t)
	var done []stat.Status
	for _, output := range []string{"moved", "kept"} {
		done = append(done, must(startShared(t, client, output, "cat; echo >>$HERE/runs").Wait(t.Context())))
	}
	check(os.Rename("moved", "elsewhere"))
	cut := must(startShared(t, client, "cut", "cat; if mkdir $HERE/lost; then kill -9 $PPID; fi").Wait(t.Context()))
	if cut.State != stat.Succeeded || len(cut.Masters) == 0 || !strings.Contains(cut.Masters[len(cut.Masters)-1].Container, "_02_") {
		t.Errorf("the job that was running has %+v", cut)
	}
	// It would have no master left to lose.
	if later := must(startShared(t, client, "later", "cat").Wait(t.Context())); later.State != stat.Succeeded || later.App() == cut.App() {
		t.Errorf("a later job has %+v", later)
	}
	client.EndSharing()
	if results := endedApplications(cluster); !slices.Equal(results, []string{"SUCCEEDED", "SUCCEEDED"}) {
		t.Errorf("the cluster has %q", cluster.Applications())
	}
	if runs := must(os.ReadFile("runs")); len(runs) != 2 || exists("moved") || !exists("kept/_SUCCESS") || !exists("kept/part-00000") {
		t.Errorf("two jobs that had ended have run %d times, or their outputs have changed", len(runs))
	}
	for _, before := range done {
		if now := must(must(client.Job(t.Context(), before.JobID)).Status(t.Context())); now.State != stat.Succeeded || !now.Finished.Equal(before.Finished) {
			t.Errorf("%+v has become %+v", before, now)
		}
	}
}

func TestAJobThatItsApplicationNeverBeganIsStranded(t *testing.T) {
	cluster, client := onCluster(t)
	first := startShared(t, client, "first", "kill -STOP $PPID; echo $PPID >$HERE/draft; mv $HERE/draft $HERE/master")
	until(func() bool { return exists("master") })
	second := startShared(t, client, "second", "cat")
	cluster.Put(ids.App(first.ID()), yarn.Failed, yarn.FinalFailed, "its masters were lost")
	check(syscall.Kill(must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile("master")))))), syscall.SIGKILL))
	for running, stranded := range map[*job.Job]bool{first: false, second: true} {
		if status := must(running.Wait(t.Context())); status.State != stat.Failed || status.Stranded != stranded {
			t.Errorf("got %+v", status)
		}
	}
	check(job.Err(startShared(t, client, "second", "cat").Wait(t.Context())))
}

func TestAnotherClientEndsTheApplicationOfOneThatDied(t *testing.T) {
	cluster, client := onCluster(t)
	check(job.Err(startShared(t, client, "done", "cat").Wait(t.Context())))
	orphan := must(client.Job(t.Context(), startShared(t, client, "held", "sleep 600").ID()))
	check(orphan.EndSharing(t.Context()))
	later := must(startShared(t, client, "later", "cat").Wait(t.Context()))
	if end := must(orphan.Kill(t.Context())); end.State != stat.Killed || exists("held") || later.State != stat.Succeeded || later.App() == end.App() {
		t.Errorf("the orphan has %+v, and a later job %+v", end, later)
	}
	client.EndSharing()
	if results := endedApplications(cluster); !slices.Equal(results, []string{"KILLED", "SUCCEEDED"}) {
		t.Errorf("the cluster has %q", cluster.Applications())
	}
}

func TestPruningSparesAnOpenInbox(t *testing.T) {
	_, client := onCluster(t)
	first, second := startShared(t, client, "first", "cat"), startShared(t, client, "second", "cat")
	check(errors.Join(job.Err(first.Wait(t.Context())), job.Err(second.Wait(t.Context()))))
	records := must(filepath.Glob("cluster/staging/*/.bobbin/jobs/*"))
	until(func() bool { // the master may yet write there
		_ = os.Remove(filepath.Join(records[0], "../../pruned"))
		for _, record := range records {
			_ = os.Chtimes(record, time.Time{}, time.Now().AddDate(0, -1, 0))
		}
		check(os.RemoveAll("out"))
		check(job.Err(must(client.Submit(t.Context(), withMapper(client, "cat"))).Wait(t.Context())))
		return !exists(records[1])
	})
	if !exists(records[0] + "/spec.json") {
		t.Error("the first job's record is gone")
	}
}

func TestLocalJobsRunSideBySide(t *testing.T) {
	inNewFolder()
	client := must(job.Open(conf.New()))
	defer client.Close()
	check(os.WriteFile("map.sh", []byte("#!/bin/sh\nsed \"s/^/$N /\"\n"), 0o700))
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() {
			output := fmt.Sprint("out", i)
			wanted := must(client.Parse("-D", "mapreduce.map.maxattempts=1", "-files", "map.sh", "-cmdenv", fmt.Sprint("N=", i),
				"-input", "fruit.txt", "-output", output, "-mapper", "./map.sh", "-reducer", "uniq"))
			err := job.Err(must(must(client.Plan(t.Context(), wanted)).Submit(t.Context(), job.Options{Share: true})).Wait(t.Context()))
			if got, _ := os.ReadFile(output + "/part-00000"); err != nil || string(got) != fmt.Sprintf("%d apple\t\n%[1]d pear\t\n", i) {
				t.Errorf("job %d wrote %q: %v", i, got, err)
			}
		})
	}
	all.Wait()
}

func TestEndSharingBesideSubmissionsLosesNoJob(t *testing.T) {
	cluster, client := onCluster(t)
	var all sync.WaitGroup
	for lane := range 4 {
		all.Go(func() {
			for turn := range 2 {
				name := fmt.Sprint("out", lane, "-", turn)
				running := startShared(t, client, name, "cat; echo >>$HERE/"+name+".runs")
				if lane == turn {
					client.EndSharing()
				}
				err := job.Err(running.Wait(t.Context()))
				if runs, _ := os.ReadFile(name + ".runs"); err != nil || len(runs) != 1 {
					t.Errorf("%s ran %d times: %v", name, len(runs), err)
				}
			}
		})
	}
	all.Wait()
	client.EndSharing()
	if results := endedApplications(cluster); slices.ContainsFunc(results, func(result string) bool { return result != "SUCCEEDED" }) {
		t.Errorf("the cluster has %q", cluster.Applications())
	}
}
