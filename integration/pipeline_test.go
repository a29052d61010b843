//go:build integration

package integration

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"bobbin/job/ids"
	"bobbin/job/stat"
)

var (
	pipelineRounds = flag.Int("pipeline-rounds", 1, "how many backfills of the nightly example to kill again and again")
	pipelineSeed   = flag.Uint64("pipeline-seed", 0, "the seed of the first of them; 0 takes one from the clock")
)

// stepsThat lists those of a backfill's steps that have an outcome, as "DAY-OF-MONTH STEP".
func (n *nightly) stepsThat(outcome string, o outcome) (steps []string) {
	n.Helper()
	var report struct {
		Runs []struct {
			Steps []struct{ Name, Outcome string }
		}
	}
	if err := json.Unmarshal([]byte(o.Stdout), &report); err != nil || len(report.Runs) != 10 {
		n.Fatalf("no report of ten runs: %v\n%v", err, o)
	}
	for i, run := range report.Runs {
		for _, step := range run.Steps {
			if step.Outcome == outcome {
				steps = append(steps, fmt.Sprint(i+1, " ", step.Name))
			}
		}
	}
	return steps
}

func (n *nightly) applications() (apps []ids.App) {
	for _, job := range n.jobs() {
		if !slices.Contains(apps, job.App()) {
			apps = append(apps, job.App())
		}
	}
	return apps
}

func (n *nightly) awaitEnd(app ids.App) {
	awaitCondition(n, "the end of "+app.String(), func() bool {
		var answer struct{ App struct{ State string } }
		n.must(json.Unmarshal(askResourceManager(n, "apps/"+app.String()), &answer))
		return slices.Contains([]string{"FINISHED", "FAILED", "KILLED"}, answer.App.State)
	})
}

func TestOracleBackfillWaitsAndRebuilds(t *testing.T) { backfillWaitsAndRebuilds(t, nil) }
func TestSimpleBackfillWaitsAndRebuilds(t *testing.T) {
	backfillWaitsAndRebuilds(t, shareCluster(t, "simple"))
}

func backfillWaitsAndRebuilds(t *testing.T, c *testCluster) {
	n := newNightly(t, c, "2024-03-0?")
	const lastDay = "2024-03-10"
	n.deliver(lastDay, "access.log", n.readLocal(nightlyExample+"/data/logs/"+lastDay+"/access.log"))

	// All is done that can be without the last day's _SUCCESS.
	first := n.backfill()
	first.AwaitStderr(t, lastDay+"/_SUCCESS")
	published := func() map[string]int64 {
		files := n.reports()
		maps.DeleteFunc(files, func(_ string, modified int64) bool { return modified == 0 })
		return files
	}
	awaitCondition(t, "nine days and a week", func() bool {
		return first.Ended() || strings.Count(first.Stderr(), jobSucceeded) >= 28 && len(published()) >= 19*len(outputFiles)
	})
	n.checkWork(9, 1)
	if c != nil {
		apps := n.applications()
		if len(apps) != 1 {
			t.Fatalf("the steps ran in %v", apps)
		}
		n.awaitEnd(apps[0])
	}

	before := published()
	if o := n.backfill().Wait(t); o.Status != 5 {
		t.Errorf("want status 5 of a second backfill: %v", o)
	}
	if o := n.start("--set", "day="+lastDay).Wait(t); o.Status != 5 {
		t.Errorf("want status 5 of a run of the day that is held: %v", o)
	}
	if jobs := n.jobs(); len(jobs) != 28 || !maps.Equal(published(), before) || first.Ended() {
		t.Fatalf("there are %d jobs, or the reports have changed, or the first run has not waited:\n%s", len(jobs), first.Stderr())
	}
	n.deliver(lastDay, "_SUCCESS", "")
	if o := first.Wait(t).OK(t); len(n.stepsThat("succeeded", o)) != 32 {
		t.Errorf("want 32 steps to succeed: %v", o)
	}
	n.checkReports()
	n.checkWork(10, 2)

	// A fresh checkout has other paths and times.
	before = n.reports()
	n.file = copyOfNightly(t) + "/job.yaml"
	if o := n.backfill().Wait(t).OK(t); len(n.stepsThat("skipped", o)) != 40 {
		t.Errorf("want every step skipped: %v", o)
	}
	n.deliverLate("2024-03-05", "late.log")
	if o := n.start("--dry-run", "--each", "day=2024-03-01..2024-03-10").Wait(t).OK(t); !strings.Contains(o.Stdout, "2024-03-05/late.log is new") {
		t.Errorf("the late file is not named: %v", o)
	}
	if !maps.Equal(n.reports(), before) {
		t.Error("a run with nothing to do or a dry run has changed the reports")
	}

	o := n.backfill().Wait(t).OK(t)
	if ran := n.stepsThat("succeeded", o); !slices.Equal(ran, []string{"5 sessionize", "5 join", "5 top", "10 weekly"}) {
		t.Errorf("the late file has run %q: %v", ran, o)
	}
	n.checkReports()
	n.checkWork(11, 3)
	for name, modified := range n.reports() {
		if rebuilt := strings.Contains(name, "2024-03-05/") || strings.HasPrefix(name, "weekly/2024-W10/"); rebuilt == (modified == before[name]) {
			t.Errorf("%s was written at %d, and is now of %d", name, before[name], modified)
		}
	}
}

func TestOracleBackfillSurvivesKills(t *testing.T) { backfillSurvivesKills(t, nil) }
func TestSimpleBackfillSurvivesKills(t *testing.T) { backfillSurvivesKills(t, useCluster(t, "simple")) }

func backfillSurvivesKills(t *testing.T, c *testCluster) {
	seed := *pipelineSeed
	if seed == 0 {
		seed = uint64(time.Now().UnixNano())
	}
	for round := range uint64(*pipelineRounds) {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			t.Logf("-pipeline-seed %d", seed+round)
			n, random := newNightly(t, c, "*"), rand.New(rand.NewPCG(seed+round, 0))
			first := n.backfill()
			if c != nil {
				t.Cleanup(n.killApplications)
				n.killMaster(first)
			}
			n.kill(first, random, 6)
			for range 2 {
				n.kill(n.backfill(), random, 10)
			}
			n.backfill().Wait(t).OK(t)
			n.checkReports()
			n.checkWork(10, 2)

			// These kills come while outputs are replaced.
			n.deliverLate(fmt.Sprint("2024-03-0", 1+random.IntN(3)), "late.log")
			n.deliverLate(fmt.Sprint("2024-03-0", 4+random.IntN(6)), "late.log")
			for range 2 {
				n.kill(n.backfill(), random, 4)
			}
			n.backfill().Wait(t).OK(t)
			n.checkReports()
			n.checkWork(12, 4)
			if jobs := n.jobs(); slices.ContainsFunc(jobs, func(job stat.Status) bool { return !job.State.Final() }) {
				t.Errorf("a job is left unfinished: %+v", jobs)
			}
		})
	}
}

const jobSucceeded = " completed successfully"

// kill comes a moment after a line of the log that says a job is planned, submitted or done, within that many more jobs.
func (n *nightly) kill(run *runningProgram, random *rand.Rand, jobs int) {
	events := func() int {
		log := run.Stderr()
		return strings.Count(log, "number of splits:") + strings.Count(log, "Running job: ") + strings.Count(log, jobSucceeded)
	}
	event, delay := events()+random.IntN(3*jobs), time.Duration(random.ExpFloat64()*float64(20*time.Millisecond))
	for !run.Ended() && events() < event {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(delay)
	_ = run.cmd.Process.Signal(syscall.SIGKILL) // it may have ended
	n.Logf("killed %v after event %d", delay, event)
	if o := run.Wait(n); o.Status > 0 || strings.Contains(o.Stderr, " WARN bobbin: day=") {
		n.Fatalf("a run has failed: %v", o)
	}
}

// killMaster strikes once a job is done, and returns when more jobs have succeeded than had been submitted by then.
func (n *nightly) killMaster(run *runningProgram) {
	run.AwaitStderr(n, jobSucceeded)
	app := strings.Fields(strings.SplitN(run.Stderr(), "Submitted application ", 2)[1])[0]
	masters := processesOf(strings.Replace(app, "application_", "job_", 1), "master")
	if len(masters) != 1 {
		n.Fatalf("%s has the masters %v:\n%s", app, masters, run.Stderr())
	}
	n.must(syscall.Kill(masters[0], syscall.SIGKILL))
	hit := strings.Count(run.Stderr(), "Running job: ")
	awaitCondition(n, "jobs after the master's loss", func() bool { return run.Ended() || strings.Count(run.Stderr(), jobSucceeded) > hit })
}

// killApplications frees the cluster of those whose run was killed between two jobs, which would wait a minute for another.
func (n *nightly) killApplications() {
	for _, app := range n.applications() {
		callResourceManager(n, http.MethodPut, "/ws/v1/cluster/apps/"+app.String()+"/state?user.name="+n.c.User, []byte(`{"state":"KILLED"}`))
	}
}
