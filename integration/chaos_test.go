//go:build integration

package integration

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"bobbin/job"
	"bobbin/job/stat"
)

var (
	chaosJobs = flag.Int("chaos-jobs", 4, "how many jobs TestProductionChaos runs")
	chaosSeed = flag.Uint64("chaos-seed", 1, "the seed of its first job")
)

const (
	jobsInARound   = 10
	faultsInARound = 3
	rightOutput    = "jobs: right output"
)

// Jobs run in rounds. Each has processes of its own killed, while the round's faults strike the
// daemons. It must end with the right output or a clean failure, and leave nothing.
func TestProductionChaos(t *testing.T) {
	c := useCluster(t, "production")
	bobbinBinary(t)
	staging := stagingWatch{users: []*testCluster{c, c.As("bob")}, seen: map[string]bool{}}
	staging.newLeftovers(t) // of earlier tests
	counts := &tally{counts: map[string]int{}}
	for first, end := *chaosSeed, *chaosSeed+uint64(*chaosJobs); first < end; first += jobsInARound {
		t.Run(fmt.Sprint("round ", first), func(t *testing.T) { runRound(t, staging, first, min(first+jobsInARound, end), counts) })
	}
	t.Logf("the tally of %d jobs:\n%s", *chaosJobs, counts)
	if *chaosJobs > 1 && counts.counts[rightOutput] == 0 {
		t.Error("no job gave its output")
	}
}

type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[what]++
}

func (t *tally) String() string {
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(&text, "%5d  %s\n", t.counts[what], what)
	}
	return text.String()
}

// runRound runs the jobs of those seeds at once. Their input is written before the first fault and
// they are judged after the last, so that the test's own calls meet a sound cluster.
func runRound(t *testing.T, staging stagingWatch, first, end uint64, counts *tally) {
	c := staging.users[0]
	var prepared, jobs sync.WaitGroup
	var unfinished atomic.Int64
	calm := make(chan struct{})
	prepared.Add(int(end - first))
	for seed := first; seed < end; seed++ {
		jobs.Go(func() {
			ready := sync.OnceFunc(prepared.Done)
			defer ready()
			if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				defer func() { ready(); <-calm }()
				j := &chaosJob{gatedJob: newGatedJob(t, staging.users[seed%2]), random: rand.New(rand.NewPCG(seed, 0)), counts: counts}
				unfinished.Add(1)
				ready()
				prepared.Wait()
				j.harass()
				j.client.Wait(j)
				unfinished.Add(-1)
				<-calm
				j.judge()
			}) {
				counts.add("jobs: WRONG")
			}
		})
	}
	prepared.Wait()
	func() {
		defer jobs.Wait()
		defer close(calm)
		random := rand.New(rand.NewPCG(first, 1))
		for range faultsInARound {
			if dally(random, 8*time.Second); unfinished.Load() == 0 {
				break
			}
			counts.add("daemons: " + disturbDaemon(t, c, random))
		}
		awaitWritable(t, c)
	}()
	awaitCondition(t, "the end of every application", func() bool { return liveApplications(t) == 0 })
	for _, path := range staging.newLeftovers(t) {
		counts.add("staging: LEFT OVER")
		t.Errorf("left in the staging folder: %s", path)
	}
}

// dally sleeps for a random time below the limit.
func dally(random *rand.Rand, limit time.Duration) {
	time.Sleep(time.Duration(random.Int64N(int64(limit))))
}

// disturbDaemon brings about one fault, undoes it, and says which kind it was.
func disturbDaemon(t *testing.T, c *testCluster, random *rand.Rand) string {
	daemons := []string{"nodemanager1", "nodemanager2", "datanode1", "datanode2", "namenode1", "namenode2", "resourcemanager", "router"}
	fault := []string{"paused", "paused", "restarted", "restarted", "killed and started", "killed and started", "in safe mode"}[random.IntN(7)]
	daemon := daemons[random.IntN(len(daemons))]
	if fault == "in safe mode" {
		daemon = fmt.Sprint("namenode", 1+random.IntN(2))
	}
	began := time.Now()
	switch fault {
	case "paused":
		c.Control(t, "pause", daemon)
		dally(random, 8*time.Second)
		c.Control(t, "resume", daemon)
	case "restarted":
		c.Control(t, "restart", daemon)
	case "killed and started":
		c.Control(t, "kill", daemon)
		c.Control(t, "start", daemon)
	default:
		nameservice := map[string]string{"namenode1": "hdfs://main", "namenode2": otherNameservice}[daemon]
		c.Control(t, "admin", "dfs", "-fs", nameservice, "-safemode", "enter")
		dally(random, 3*time.Second)
		c.Control(t, "admin", "dfs", "-fs", nameservice, "-safemode", "leave")
	}
	t.Logf("%s %s from %s to %s", daemon, fault, began.Format(logClock), time.Now().Format(logClock))
	return strings.TrimRight(daemon, "12") + " " + fault
}

// logClock is the time as the daemons' logs give it.
const logClock = "15:04:05,000"

type chaosJob struct {
	*gatedJob
	random  *rand.Rand
	counts  *tally
	jobID   string // empty if the job was not launched
	waiting bool   // the client is `job wait`, in the place of one that was killed
}

// harass starts the job, and kills one of its processes in each phase.
func (j *chaosJob) harass() {
	placement := []string{alone, "bobbin.small.job.ms=0", inWorkers}[j.random.IntN(3)]
	dally(j.random, 8*time.Second)
	j.hold("m_*")
	defer j.hold("nothing")
	// In containers this small, six masters run at once.
	j.start(placement, "mapreduce.job.running.map.limit=2", "yarn.app.mapreduce.am.resource.mb=1024",
		"mapreduce.map.memory.mb=512", "mapreduce.reduce.memory.mb=512", "--json")
	awaitCondition(j, "the job's ID", func() bool { return j.client.Ended() || runningJobLine.MatchString(j.client.Stderr()) })
	line := runningJobLine.FindStringSubmatch(j.client.Stderr())
	if line == nil {
		return
	}
	j.jobID = line[1]
	j.Logf("%s of %s, with %s", j.jobID, j.c.User, placement)
	for _, phase := range []struct{ now, next string }{{"m_*", "r_*"}, {"r_*", "nothing"}} {
		awaitCondition(j, "an attempt "+phase.now, func() bool {
			seen, _ := filepath.Glob(j.gates + "/at-" + phase.now)
			return len(seen) > 0 || j.client.Ended()
		})
		dally(j.random, time.Second)
		if j.random.IntN(2) == 0 { // or else the kill meets tasks that are held
			j.hold(phase.next)
			dally(j.random, 400*time.Millisecond)
		}
		j.killOne([]string{"program", "worker", "worker", "master", "client"}[j.random.IntN(5)], j.random.Int())
		j.hold(phase.next)
	}
}

func (j *chaosJob) killOne(role string, choice int) {
	if role == "worker" && len(processesOf(j.jobID, role)) == 0 {
		role = "program" // the master runs the tasks
	}
	if role == "client" {
		if j.client.cmd.Process.Kill() != nil {
			return
		}
		j.waitAgain()
	} else if pids := processesOf(j.jobID, role); len(pids) == 0 || syscall.Kill(pids[choice%len(pids)], syscall.SIGKILL) != nil {
		return
	}
	j.counts.add("processes: " + role + " killed")
	j.Logf("%s killed at %s", role, time.Now().Format(logClock))
}

func (j *chaosJob) waitAgain() {
	j.client, j.waiting = j.c.StartBobbin(j, "job", "wait", "--json", j.jobID), true
}

// told returns what the client said of the job's end. The state is empty if it did not know.
func (j *chaosJob) told() (out outcome, state stat.State, cause string) {
	out = j.client.Wait(j)
	if j.waiting {
		var status stat.Status
		if out.Stdout != "" {
			j.must(json.Unmarshal([]byte(out.Stdout), &status))
		}
		return out, status.State, status.Diagnostics
	}
	var report struct {
		Error string
		Kind  job.Kind `json:"error_kind"`
	}
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil {
		j.Fatal(err, out)
	}
	switch report.Kind {
	case "":
		return out, stat.Succeeded, ""
	case job.ResultUnknown:
		return out, "", report.Error
	}
	return out, stat.Failed, report.Error
}

func (j *chaosJob) judge() {
	out, state, cause := j.told()
	if state == "" && out.Status > 0 && j.jobID != "" {
		j.Logf("the client did not learn the result: %v", out)
		j.counts.add("clients: result unknown until asked again")
		j.waitAgain()
		out, state, cause = j.told()
	}
	defer func() {
		if j.Failed() {
			j.Log(out)
		}
	}()
	// The folder is looked at first, since `job status` would clear up.
	verdict := rightOutput
	switch {
	case state == stat.Succeeded && out.Status == 0:
		j.checkOutput()
	case state == stat.Failed && out.Status > 0 && cause != "":
		verdict = "jobs: clean failure"
		j.Logf("failed: %s", cause)
		if names := j.c.List(j, filepath.Dir(j.output)); !slices.Equal(names, []string{"in"}) {
			j.Errorf("the job left %q", names)
		}
	default:
		j.Fatalf("neither a success nor a clean failure: %s", cmp.Or(state, "unknown"))
	}
	if j.jobID != "" {
		if status := jobJSON[stat.Status](j, j.c, "status", j.jobID); status.State != state {
			j.Errorf("the client said %s, and the job's status is %s", state, status.State)
		}
		awaitCondition(j, "the end of the job's processes", func() bool { return len(processesOf(j.jobID, anyRole)) == 0 })
	}
	if !j.Failed() {
		j.counts.add(verdict)
	}
}
