//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bobbin/job/stat"
)

// holds reports whether any of a node's local folders has a match for pattern.
func (s sighting) holds(pattern string) bool {
	for dir := range strings.SplitSeq(s.localDir, ",") {
		if found, _ := filepath.Glob(filepath.Join(dir, pattern)); len(found) > 0 {
			return true
		}
	}
	return false
}

func (j *gatedJob) checkEachTaskRanOnce() {
	j.Helper()
	attempts := j.attempts()
	for _, attempt := range attempts {
		if attempt.Outcome != stat.AttemptSucceeded {
			j.Errorf("%s is %s: %s", attempt.ID, attempt.Outcome, attempt.Cause)
		}
	}
	if started, _ := filepath.Glob(j.gates + "/at-*"); len(started) != gatedMaps+2 || len(attempts) != gatedMaps+2 {
		j.Errorf("the record has %d attempts, and these started: %q", len(attempts), started)
	}
}

func TestProductionNodeManagerRestartedDuringTheShuffle(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "production"))
	first := j.holdLastMap()
	j.checkPageOverTLS()
	one, other := j.await(fmt.Sprintf("m_%06d_0", first[0])), j.await(fmt.Sprintf("m_%06d_0", first[1]))
	for task := range gatedMaps {
		j.await(fmt.Sprintf("m_%06d_0", task))
	}
	j.until("map output on each node", func() bool { return one.holds("output/*/*.index") && other.holds("output/*/*.index") })

	j.c.Control(t, "kill", daemonOn("nodemanager", one.host))
	j.hold("nothing")
	j.until("a reducer's folder", func() bool { return one.holds("attempt_*_r_*") || other.holds("attempt_*_r_*") })
	time.Sleep(3 * time.Second) // with the new start, enough for three reports of each map
	if j.client.Ended() {
		t.Fatalf("the job did not need the node: %v", j.client.Wait(t))
	}
	j.c.Control(t, "start", daemonOn("nodemanager", one.host))
	j.finish()
	j.checkEachTaskRanOnce()
}

// Each node loses another of its two disks, so the shuffle service must find map output on either.
func TestProductionBadDiskCostsNoAttempt(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "production"))
	j.hold("m_*")
	j.start(oneOnEachNode...)
	for i, task := range j.awaitBothNodes() {
		dirs := strings.Split(j.await(fmt.Sprintf("m_%06d_0", task)).localDir, ",")
		j.must(os.WriteFile(dirs[i]+"/output", nil, 0o644))
	}
	j.finish()
	j.checkEachTaskRanOnce()
}
