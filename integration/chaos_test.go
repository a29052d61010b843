//go:build integration

package integration

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"bobbin/job/stat"
)

var (
	chaosJobs = flag.Int("chaos-jobs", 3, "how many jobs TestSimpleChaos runs")
	chaosSeed = flag.Uint64("chaos-seed", 1, "the seed of its first job")
)

// Each job has processes of its own killed at random moments. It must end with the right output,
// or, if that cost it both its masters, fail and leave nothing.
func TestSimpleChaos(t *testing.T) {
	c := useCluster(t, "simple")
	var mu sync.Mutex
	tally := map[string]int{}
	count := func(what string) { mu.Lock(); defer mu.Unlock(); tally[what]++ }
	t.Cleanup(func() { t.Logf("over %d jobs: %v", *chaosJobs, tally) })
	for i := range uint64(*chaosJobs) {
		t.Run(fmt.Sprint("seed ", *chaosSeed+i), func(t *testing.T) {
			t.Parallel()
			harass(newGatedJob(t, c), rand.New(rand.NewPCG(*chaosSeed+i, 0)), count)
		})
	}
}

func harass(j *gatedJob, random *rand.Rand, count func(string)) {
	placements := [][]string{{alone}, {"bobbin.small.job.ms=0"}, {inWorkers}}
	j.hold("m_*")
	j.start(append(placements[random.IntN(len(placements))], "mapreduce.job.running.map.limit=2")...)
	id, mastersKilled := j.id(), 0
	j.awaitAnyMap()
	for _, phase := range []string{"r_*", "nothing"} {
		j.hold(phase)
		time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
		switch victim := []string{"program", "worker", "worker", "master", "client"}[random.IntN(5)]; victim {
		case "client":
			if j.client.cmd.Process.Kill() == nil {
				count("clients killed")
				j.client = j.c.StartBobbin(j, "job", "wait", id)
			}
		default:
			if pids := processesOf(id, victim); len(pids) > 0 && syscall.Kill(pids[random.IntN(len(pids))], syscall.SIGKILL) == nil {
				count(victim + "s killed")
				if victim == "master" {
					mastersKilled++
				}
			}
		}
		awaitCondition(j, "a reduce", func() bool { seen, _ := filepath.Glob(j.gates + "/at-r_*"); return len(seen) > 0 || j.client.Ended() })
	}
	out := j.client.Wait(j)
	switch status := jobJSON[stat.Status](j, j.c, "status", id); {
	case out.Status == 0 && status.State == stat.Succeeded:
		count("right output")
		j.checkOutput()
	case mastersKilled == 2 && out.Status == 1 && status.Diagnostics != "":
		count("clear failures")
		j.checkNothingLeft()
	default:
		j.Errorf("the job is %s: %v", status.State, out)
	}
	awaitCondition(j, "the end of the job's processes", func() bool {
		return len(processesOf(id, "program"))+len(processesOf(id, "worker"))+len(processesOf(id, "master")) == 0
	})
}

// processesOf finds a job's masters, workers or users' programs by the container in their environment.
func processesOf(jobID, role string) (pids []int) {
	application := []byte(strings.Replace(jobID, "job_", "/application_", 1) + "/")
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		environment, _ := os.ReadFile(file)
		if !bytes.Contains(environment, application) {
			continue
		}
		command, _ := os.ReadFile(filepath.Dir(file) + "/cmdline")
		isProgram := bytes.Contains(environment, []byte("mapreduce_task_id="))
		if isProgram && role == "program" || !isProgram && bytes.HasSuffix(command, []byte("\x00container\x00"+role+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}
