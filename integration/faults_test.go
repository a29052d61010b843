//go:build integration

package integration

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"bobbin/job/counters"
	"bobbin/job/stat"
)

// These faults touch one job only, so the tests share the cluster.
func TestSimpleJobFaults(t *testing.T) {
	c := useCluster(t, "simple")
	room := make(chan struct{}, 2) // a third job could find every container held
	for name, test := range map[string]func(*gatedJob){
		"a worker killed in a map and in a reduce": killWorkers,
		"a worker killed before it reports":        killReporter,
		"the master killed among the reduces":      killMaster,
		"the master killed in the job's commit":    killPublishingMaster,
		"the client killed":                        killClient,
		"the client interrupted":                   interruptClient,
		"killed with nobody watching":              killUnwatched,
		"a slow attempt":                           speculate,
		"a full quota":                             fillQuota,
		"two jobs for one output":                  raceForOutput,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			room <- struct{}{}
			defer func() { <-room }()
			test(newGatedJob(t, c))
		})
	}
}

func killWorkers(j *gatedJob) {
	j.hold("?_000001_0")
	j.start(inWorkers, "mapreduce.job.running.map.limit=2")
	inMap := j.await("m_000001_0")
	j.kill(inMap.worker)
	awaitCondition(j, "the end of the dead worker's mapper", func() bool { return !processRuns(inMap.program) })
	j.kill(j.await("r_000001_0").worker)
	j.finish(`m_000001_0, Status : FAILED\nError: its container was killed by SIGKILL`, `r_000001_0, Status : FAILED`, `Reduce output records=\d+`)
}

// tripwire relays connections to the NameNode. When a request that matches has gone through, it
// calls trip, once, before the reply can come back.
func tripwire(t *testing.T, pattern string, trip func()) (setting string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	match, trip := regexp.MustCompile(pattern), sync.OnceFunc(trip)
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", "localhost:20020")
		if err != nil {
			return
		}
		defer server.Close()
		var replying sync.Mutex
		go func() {
			_, _ = io.Copy(client, tappedSocket{server, func([]byte, bool) bool { replying.Lock(); defer replying.Unlock(); return true }})
		}()
		for buffer := make([]byte, 1<<16); ; {
			n, err := client.Read(buffer)
			replying.Lock()
			_, _ = server.Write(buffer[:n])
			if match.Match(buffer[:n]) {
				trip()
			}
			replying.Unlock()
			if err != nil {
				return
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return "fs.defaultFS=hdfs://" + listener.Addr().String()
}

func (j *gatedJob) killWorkerOf(attempt string) func() {
	return func() {
		if at, ok := j.sighted(attempt); ok {
			_ = syscall.Kill(at.worker, syscall.SIGKILL) // the test sees it if this fails
		}
	}
}

func killReporter(j *gatedJob) {
	j.start(inWorkers, "mapreduce.job.running.map.limit=2", tripwire(j.T, `(?s)getListing.*attempt_\w+_r_000001_0`, j.killWorkerOf("r_000001_0")))
	j.finish(`r_000001_0, Status : FAILED`)
}

// alone keeps every task in the master's container.
const alone = "bobbin.small.job.ms=600000"

func killMaster(j *gatedJob) {
	j.hold("r_000001_0")
	j.start(alone)
	master := j.await("r_000001_0").worker
	j.awaitJournal("r_000000_0")
	j.kill(master)
	j.await("r_000001_1000")
	j.finish(`master 2 keeps the 5 task`)
	j.checkCountedOnce()
	if again, _ := filepath.Glob(j.gates + "/at-*_1000"); len(again) != 1 {
		j.Errorf("the second master ran %q", again)
	}
}

func killPublishingMaster(j *gatedJob) {
	j.start(alone, tripwire(j.T, `(?s)rename.*attempt_\w+/part-`, j.killWorkerOf("r_000001_0")))
	j.finish(`lost while it committed the job`)
	j.checkCountedOnce()
	if _, again := j.sighted("m_000000_1000"); again {
		j.Error("a map ran again")
	}
}

func (j *gatedJob) checkCountedOnce() {
	status := jobJSON[stat.Status](j, j.c, "status", j.id())
	lines := int64(strings.Count(j.want["part-00000"]+j.want["part-00001"], "\n"))
	count := func(name string) int64 { return status.Counters.Get(counters.Task, name) }
	if count(counters.ReduceOutputRecords) != lines || count(counters.MapOutputRecords) != count(counters.ReduceInputRecords) {
		j.Errorf("for %d lines of output: %s", lines, status.Counters.Format())
	}
}

func killClient(j *gatedJob) {
	j.hold("m_000002_0")
	j.start(alone)
	j.await("m_000002_0")
	id := j.id()
	j.client.Signal(j, syscall.SIGKILL)
	if status := jobJSON[stat.Status](j, j.c, "status", id); status.State.Final() {
		j.Errorf("without its client the job is %s", status.State)
	}
	j.client = j.c.StartBobbin(j, "job", "wait", id)
	j.finish(`completed successfully`, `Map input records=\d+`)
	j.checkCountedOnce()
	if listed := j.c.Bobbin(j, "job", "list").OK(j).Stdout; !regexp.MustCompile(id + ` +SUCCEEDED`).MatchString(listed) {
		j.Errorf("the list of jobs is:\n%s", listed)
	}
}

func interruptClient(j *gatedJob) {
	j.hold("r_000001_0")
	j.start("bobbin.small.job.ms=0", "mapreduce.job.running.map.limit=2")
	j.await("r_000001_0")
	j.client.Signal(j, os.Interrupt)
	if out := j.client.Wait(j); out.Status != 1 || !strings.Contains(out.Stderr, "with state KILLED") {
		j.Error(out)
	}
	j.checkNothingLeft()
	wantPrinted(j.T, j.c.Bobbin(j, "job", "logs", j.id()), 0, `_r_000001_0 KILLED`)
}

func killUnwatched(j *gatedJob) {
	j.hold("r_000001_0")
	j.start(alone, "-background")
	j.client.Wait(j).OK(j)
	j.await("r_000001_0")
	if status := jobJSON[stat.Status](j, j.c, "kill", j.id()); status.State != stat.Killed {
		j.Errorf("the job is %s", status.State)
	}
	j.checkNothingLeft()
	wantPrinted(j.T, j.c.Bobbin(j, "job", "logs", j.id()), 0, `_r_000001_0 KILLED`)
}

func speculate(j *gatedJob) {
	j.hold("r_000001_0")
	j.start("mapreduce.reduce.speculative=true", "bobbin.small.job.ms=0", "mapreduce.job.running.map.limit=2")
	j.client.Wait(j).OK(j) // while the first attempt is still held
	j.checkOutput()
	outcomes := map[string]stat.Outcome{}
	for _, attempt := range j.attempts() {
		outcomes[attempt.ID.Short()] = attempt.Outcome
	}
	if outcomes["r_000001_0"] != stat.AttemptKilled || outcomes["r_000001_1"] != stat.AttemptSucceeded {
		j.Errorf("the attempts ended %v", outcomes)
	}
}

func fillQuota(j *gatedJob) {
	dir := strings.TrimSuffix(j.output, "/out")
	j.c.As("hdfs").WebHDFS(j, "PUT", dir, "op=SETQUOTA&storagespacequota=2000000", nil)
	j.start(alone)
	out := j.client.Wait(j)
	if out.Status != 1 {
		j.Error(out)
	}
	wantSaid(j, out, `(?i)due to: [^\n]*\nError: [^\n]*quota`)
	j.checkNothingLeft()
}

func raceForOutput(j *gatedJob) {
	j.hold("r_*")
	first, second := j.c.StartBobbin(j, j.args(alone)...), j.c.StartBobbin(j, j.args(alone)...)
	awaitCondition(j, "one job's refusal", func() bool { return first.Ended() || second.Ended() })
	if j.client = first; first.Ended() {
		j.client, second = second, first
	}
	if out := second.Wait(j); out.Status != 5 || !strings.Contains(out.Stderr, "already exists") {
		j.Error(out)
	}
	j.finish()
}
