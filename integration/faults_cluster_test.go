//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"bobbin/job/stat"
)

// These faults fill the cluster or harm a daemon, so the tests run one at a time.

// oneOnEachNode makes workers so large that each node holds one.
var oneOnEachNode = []string{inWorkers, "mapreduce.map.memory.mb=4096", "mapreduce.reduce.memory.mb=4096", "mapreduce.job.reduce.slowstart.completedmaps=1"}

// daemonOn names the daemon of that kind on a host.
func daemonOn(kind, host string) string {
	return kind + map[string]string{"127.0.0.2": "1", "127.0.0.3": "2"}[host]
}

// awaitBothNodes returns the first attempts of two held maps, one on each node.
func (j *gatedJob) awaitBothNodes() (tasks []int) {
	j.until("a map on each node", func() bool {
		tasks = nil
		for task := range gatedMaps {
			if _, ok := j.sighted(fmt.Sprintf("m_%06d_0", task)); ok {
				tasks = append(tasks, task)
			}
		}
		return len(tasks) == 2
	})
	return tasks
}

// holdLastMap lets one map finish on each node, and holds one of the others. It returns those two.
func (j *gatedJob) holdLastMap(settings ...string) []int {
	j.hold("m_*")
	j.start(append(settings, oneOnEachNode...)...)
	first, last := j.awaitBothNodes(), gatedMaps-1
	for last == first[0] || last == first[1] {
		last--
	}
	j.hold(fmt.Sprintf("m_%06d_0", last))
	return first
}

func TestSimpleDamagedSegmentsWhileReducersHoldEveryContainer(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "simple"))
	done := j.holdLastMap()
	corrupt, _ := j.awaitMapOutput(done[0])
	missing, _ := j.awaitMapOutput(done[1])
	data, err := os.ReadFile(corrupt)
	j.must(err)
	data[len(data)/4] ^= 1
	j.must(os.WriteFile(corrupt, data, 0))
	j.must(os.Remove(missing))
	j.finish(fmt.Sprintf(`m_%06d_0, Status : KILLED`, done[0]), fmt.Sprintf(`m_%06d_0, Status : KILLED`, done[1]), `checksum`, `Killed reduce tasks=`)
	j.checkCountedOnce()
}

func TestSimpleNodeManagerLostWithMapOutput(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "simple"))
	// Reducers would wait for the node until the ResourceManager gave it up.
	for _, task := range j.holdLastMap("mapreduce.reduce.shuffle.connect.timeout=1000") {
		_, at := j.awaitMapOutput(task)
		if _, err := os.Stat(at.localDir + "/" + firstMaster(t, j.c, j.id())); err != nil {
			j.c.Control(t, "kill", daemonOn("nodemanager", at.host))
			j.kill(at.worker)
			j.finish(fmt.Sprintf(`m_%06d_0, Status : KILLED`, task))
			return
		}
	}
	t.Fatal("no map ran away from the master")
}

func TestSimpleNodeThatFailsEveryTaskIsAvoided(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "simple"))
	j.hold("m_*")
	j.start(append(oneOnEachNode, "mapreduce.job.maxtaskfailures.per.tracker=2")...)
	tasks := j.awaitBothNodes()
	bad := j.await(fmt.Sprintf("m_%06d_0", tasks[0])).host
	j.must(os.WriteFile(j.gates+"/fail-"+bad, nil, 0o644))
	j.hold(fmt.Sprintf("m_%06d_0", tasks[1]))
	j.client.AwaitStderr(t, "avoids that node")
	j.finish(`tasks keep failing on `+bad, `Failed map tasks=2\n`)
}

func TestSimpleFullLocalDisk(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "simple"))
	j.hold("m_*")
	j.start(oneOnEachNode...)
	squeeze(j, j.await(fmt.Sprintf("m_%06d_0", j.awaitBothNodes()[0])))
	j.finish(`Status : FAILED\nError: .*(no space left|file too large)`)
}

// squeeze leaves an application next to no disk for map output on one node.
func squeeze(j *gatedJob, at sighting) {
	dir := at.localDir + "/output"
	j.must(os.MkdirAll(dir, 0o777))
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=4k,mode=777", "tmpfs", dir).CombinedOutput(); err != nil {
		j.Logf("a limit on the size of files stands in for a full disk, since mount says: %s", out)
		invocation{}.Run(j, "prlimit", "--fsize=4096", "--pid", strconv.Itoa(at.worker)).OK(j)
		return
	}
	j.Cleanup(func() { _ = exec.Command("umount", "--lazy", dir).Run() })
}

func TestSimplePreemptionCostsNoAttempt(t *testing.T) {
	c := useCluster(t, "simple")
	j := newGatedJob(t, c)
	j.hold("m_*_0")
	// With the master, five of these fill the cluster.
	j.start(inWorkers, "mapreduce.map.memory.mb=2048", "mapreduce.job.maps=8", "mapreduce.map.maxattempts=1", "mapreduce.job.reduce.slowstart.completedmaps=1")
	j.until("a full cluster", func() bool {
		entries, _ := os.ReadDir(j.gates)
		return len(entries) >= 5+1
	})
	bob := c.As("bob")
	dir := bob.Dir(t)
	bob.Put(t, dir+"/in", "x\n")
	urgent := bob.StartBobbin(t, "streaming", "-D", "mapreduce.job.queuename=restricted", "-D", "yarn.app.mapreduce.am.resource.mb=1024",
		"-D", "mapreduce.map.memory.mb=512", "-input", dir+"/in", "-output", dir+"/out", "-mapper", "cat", "-reducer", "NONE")
	j.client.AwaitStderr(t, "preempted")
	urgent.Wait(t).OK(t)
	if out := j.finish(); strings.Contains(out.Stderr, "FAILED") {
		t.Error(out)
	}
}

func TestSimpleResourceManagerRestarted(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "simple"))
	j.hold("m_*")
	j.start(inWorkers, "mapreduce.job.running.map.limit=1", "mapreduce.job.reduce.slowstart.completedmaps=1")
	j.awaitAnyMap()
	j.c.Control(t, "kill", "resourcemanager")
	j.c.Control(t, "start", "resourcemanager")
	// Both reduces can be held at once only if the new ResourceManager grants a container.
	j.hold("r_*")
	j.await("r_000000_0")
	j.await("r_000001_0")
	j.finish()
}

func (j *gatedJob) awaitAnyMap() {
	j.until("a map", func() bool { entries, _ := os.ReadDir(j.gates); return len(entries) > 1 })
}

// The job copies a file of several blocks, and stops halfway with both its ends open.
func TestSimpleDataNodeKilledWhileReadAndWritten(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "simple"))
	text := strings.ReplaceAll(randomWords(9, 40<<20), "\n", "\tv\n")
	j.c.Put(t, j.input+"/big", text)
	j.hold("m_*")
	j.client = j.c.StartBobbin(t, "streaming", "-D", "mapreduce.job.maps=1", "-D", "dfs.blocksize=12m", "-D", "mapreduce.map.maxattempts=1",
		"-D", "mapreduce.map.speculative=false", "-files", projectRoot+"/integration/testdata/gate.sh", "-input", j.input+"/big", "-output", j.output,
		"-mapper", "sh -c 'head -c 8000000; sh gate.sh "+j.gates+" cat'", "-reducer", "NONE")
	j.c.Control(t, "kill", daemonOn("datanode", j.await("m_000000_0").host))
	j.hold("nothing")
	j.client.Wait(t).OK(t)
	if got := j.c.Parts(t, j.output)["part-00000"]; got != text {
		t.Errorf("the copy has %d bytes, and the original %d", len(got), len(text))
	}
}

func TestSimpleFullQueueIsExplained(t *testing.T) {
	c := useCluster(t, "simple")
	// The queue holds the master and nothing else.
	settings := []string{"mapreduce.job.queuename=small", "yarn.app.mapreduce.am.resource.mb=1024", inWorkers}
	first, second := newGatedJob(t, c), newGatedJob(t, c)
	first.start(settings...)
	first.id()
	second.start(settings...)
	first.client.AwaitStderr(t, "waiting for containers of 1024 MB: queue ")
	second.client.AwaitStderr(t, "waiting for its first container: queue ")
	for _, j := range []*gatedJob{second, first} {
		if status := jobJSON[stat.Status](t, c, "kill", j.id()); status.State != stat.Killed || j.client.Wait(t).Status != 1 {
			t.Errorf("the job is %s", status.State)
		}
		j.checkNothingLeft()
	}
}
