//go:build integration

package integration

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bobbin/hdfsio/driver"
)

const anyRole = "any"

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
		if role == anyRole || isProgram && role == "program" || !isProgram && bytes.HasSuffix(command, []byte("\x00container\x00"+role+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// liveApplications counts those that the ResourceManager has not seen end.
func liveApplications(t testing.TB) int {
	t.Helper()
	var listing struct{ Apps struct{ App []struct{} } }
	if err := json.Unmarshal(askResourceManager(t, "apps?states=NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"), &listing); err != nil {
		t.Fatal(err)
	}
	return len(listing.Apps.App)
}

// awaitWritable returns when both nameservices take a file through the Router.
func awaitWritable(t testing.TB, c *testCluster) {
	t.Helper()
	for _, probe := range []string{"/user/" + c.User + "/probe", "/tmp/probe"} {
		awaitCondition(t, "a write to "+probe, func() bool {
			_, err := c.callWebHDFS(http.MethodPut, probe, "op=CREATE&overwrite=true", []byte("x"))
			return err == nil
		})
		c.Remove(t, probe)
	}
}

// A stagingWatch finds what users' staging folders hold beyond whole uploads and the records of ended jobs.
type stagingWatch struct {
	users []*testCluster
	seen  map[string]bool
}

// newLeftovers reports each leftover once, and looks into each record once.
func (w stagingWatch) newLeftovers(t testing.TB) (paths []string) {
	t.Helper()
	isNew := func(path string) bool {
		seen := w.seen[path]
		w.seen[path] = true
		return !seen
	}
	for _, c := range w.users {
		list := func(dir string) []string {
			if !c.Exists(t, dir) {
				return nil
			}
			names := c.List(t, dir)
			for _, name := range names {
				if strings.HasPrefix(name, driver.DraftPrefix) && isNew(dir+"/"+name) {
					paths = append(paths, dir+"/"+name)
				}
			}
			return names
		}
		root := "/tmp/hadoop-yarn/staging/" + c.User + "/.bobbin"
		list(root)
		for _, upload := range list(root + "/cache") {
			list(root + "/cache/" + upload)
		}
		for _, id := range list(root + "/jobs") {
			if record := root + "/jobs/" + id; isNew(record) && !slices.Contains(list(record), "end") {
				paths = append(paths, record+", which has no end")
			}
		}
	}
	return paths
}
