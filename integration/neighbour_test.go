//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/job/stat"
)

// These fill the cluster or disturb its daemons, so they run one at a time.

// startManyMaps fills the cluster with maps of 0.3 s, which take no time once the file go is in the gates.
func (j *gatedJob) startManyMaps(settings ...string) {
	script := fmt.Sprintf("touch %[1]s/on-$NM_HOST-$mapreduce_task_partition; [ -e %[1]s/go ] || sleep 0.3; exec cat\n", j.gates)
	j.must(os.WriteFile(j.gates+"/.map.sh", []byte(script), 0o644))
	args := []string{"streaming", "-files", j.gates + "/.map.sh#map.sh", "-input", j.input, "-output", j.output, "-mapper", "sh map.sh", "-reducer", "wc -l"}
	for _, setting := range append(settings, "mapreduce.job.maps=800", "mapreduce.map.memory.mb=2048", "mapreduce.map.speculative=false",
		"mapreduce.job.reduce.slowstart.completedmaps=1", inWorkers) {
		args = append(args, "-D", setting)
	}
	j.client = j.c.StartBobbin(j, args...)
	j.awaitMoreMaps("127.0.0.2", 10)
	j.awaitMoreMaps("127.0.0.3", 10)
}

func (j *gatedJob) mapsOn(host string) int {
	found, _ := filepath.Glob(j.gates + "/on-" + host + "-*")
	return len(found)
}

func (j *gatedJob) awaitMoreMaps(host string, more int) {
	want := j.mapsOn(host) + more
	j.until("more maps on "+host, func() bool { return j.mapsOn(host) >= want })
}

// finishUndisturbed checks that every task ran once, and that nothing was said of the cluster.
func (j *gatedJob) finishUndisturbed() {
	j.Helper()
	j.must(os.WriteFile(j.gates+"/go", nil, 0o644))
	out := j.client.Wait(j).OK(j)
	status := jobJSON[stat.Status](j, j.c, "status", j.id())
	if wantSaid(j, out, fmt.Sprintf(`Launched map tasks=%d\n`, status.Maps)); status.FailureCount > 0 || len(status.Notices) > 0 {
		j.Errorf("the job was disturbed: %v", out)
	}
	if got, want := strings.Fields(j.c.Read(j, j.output+"/part-00000")), strings.Count(j.c.Bobbin(j, "fs", "-cat", j.input+"/*").Stdout, "\n"); got[0] != fmt.Sprint(want) {
		j.Errorf("it counted %s lines of %d", got, want)
	}
}

func TestProductionOthersGetRoomBeforeAnythingIsKilled(t *testing.T) {
	c := useCluster(t, "production")
	j := newGatedJob(t, c)
	j.startManyMaps("mapreduce.job.queuename=alice")
	bob := c.As("bob")
	dir := bob.Dir(t)
	bob.Put(t, dir+"/in", "x\n")
	bob.Bobbin(t, "streaming", "-D", "mapreduce.job.queuename=bob", "-D", inWorkers, "-input", dir+"/in", "-output", dir+"/out", "-mapper", "cat").OK(t)
	if status := jobJSON[stat.Status](t, c, "status", j.id()); status.MapProgress > 0.9 {
		t.Errorf("bob's job had to wait until alice's maps were at %.0f%%", 100*status.MapProgress)
	}
	j.finishUndisturbed()
}

func TestProductionDrainingNodeGetsNoNewTaskAndKeepsItsMaps(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "production"))
	j.startManyMaps()
	t.Cleanup(func() { j.c.Control(t, "undrain", "nodemanager2") })
	j.c.Control(t, "drain", "nodemanager2")
	j.until("the last map on the draining node", func() bool {
		before := j.mapsOn("127.0.0.3")
		j.awaitMoreMaps("127.0.0.2", 10)
		return j.mapsOn("127.0.0.3") == before
	})
	drained := j.mapsOn("127.0.0.3")
	if j.finishUndisturbed(); j.mapsOn("127.0.0.3") != drained || drained > 400 {
		t.Errorf("the node had run %d maps when it seemed drained, and %d in the end", drained, j.mapsOn("127.0.0.3"))
	}
}

func TestProductionRollingRestartCostsNothing(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "production"))
	j.startManyMaps("mapreduce.job.running.map.limit=4", "mapreduce.map.maxattempts=1")
	for _, daemon := range []string{"nodemanager1", "nodemanager2", "datanode1", "datanode2", "resourcemanager"} {
		j.c.Control(t, "restart", daemon)
	}
	if j.client.Ended() {
		t.Error("the job ended before the last restart")
	}
	j.finishUndisturbed()
}

func TestProductionQueueOutOfCores(t *testing.T) {
	c := useCluster(t, "production")
	j := newGatedJob(t, c)
	j.start(inWorkers, "mapreduce.job.queuename=cores", "mapreduce.map.cpu.vcores=3")
	j.client.AwaitStderr(t, "waiting for containers of 3 core(s)")
	jobJSON[stat.Status](t, c, "kill", j.id())
	j.checkNothingLeft()
}

func TestProductionSmallJobsMasterKeepsToItsQueuesShare(t *testing.T) {
	c := useCluster(t, "production")
	dir := c.Dir(t)
	c.Put(t, dir+"/in", "x\n")
	ranInMaster := func(queue string) bool {
		out := c.Bobbin(t, "streaming", "-D", "mapreduce.job.queuename="+queue, "-D", "mapreduce.map.memory.mb=2048", "-D", alone,
			"-input", dir+"/in", "-output", dir+"/"+queue, "-mapper", "cat", "-reducer", "NONE").OK(t)
		if n := strings.Count(out.Stderr, "Submitted application"); n != 1 {
			t.Errorf("%d applications were announced: %v", n, out)
		}
		id := runningJobLine.FindStringSubmatch(out.Stderr)[1]
		return jobJSON[[]stat.Attempt](t, c, "logs", id)[0].Container == firstMaster(t, c, id)
	}
	if !ranInMaster("alice") {
		t.Error("with room for a larger master, the map ran in a worker")
	}
	if ranInMaster("narrow") {
		t.Error("without, it ran in the master")
	}
}

func TestSimpleJobOutlastsSafeModeAndSaysSo(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "simple"))
	j.hold("m_*")
	j.start(alone, "mapreduce.reduce.maxattempts=1")
	j.awaitAnyMap()
	leave := func() { j.c.Control(t, "admin", "dfs", "-safemode", "leave") }
	t.Cleanup(leave)
	j.c.Control(t, "admin", "dfs", "-safemode", "enter")
	j.hold("nothing")
	j.client.AwaitStderr(t, "waiting for HDFS to leave safe mode")
	if status := jobJSON[stat.Status](t, j.c, "status", j.id()); !strings.Contains(status.Waiting, "safe mode") {
		t.Errorf("the job is %s, and waits for %q", status.State, status.Waiting)
	}
	leave()
	j.finish()
}
