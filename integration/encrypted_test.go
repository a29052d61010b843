//go:build integration

package integration

import (
	"bytes"
	"os"
	"regexp"
	"testing"

	"bobbin/conf"
)

func TestSimpleEncryptedIntermediateData(t *testing.T) {
	j := newGatedJob(t, shareCluster(t, "simple"))
	j.hold("r_000001_0")
	j.start(inWorkers, conf.EncryptionProperty+"=true", "bobbin.engine=native")
	j.await("r_000001_0")
	for task := range gatedMaps {
		path, _ := j.awaitMapOutput(task)
		served, err := os.ReadFile(path)
		j.must(err)
		marker := regexp.MustCompile(`\w{5}`).FindString(randomWords(uint64(task), 100_000))
		if len(served) < 10_000 || bytes.Contains(served, []byte(marker)) {
			t.Errorf("%s has %d bytes, and %q at %d", path, len(served), marker, bytes.Index(served, []byte(marker)))
		}
	}

	// The key goes with the master, so the next keeps the reduce that has finished and no map.
	j.awaitJournal("r_000000_0")
	j.kill(processesOf(j.id(), "master")[0])
	j.await("r_000001_1000")
	j.finish(`master 2 keeps the 1 task`)
	j.checkCountedOnce()
}
