//go:build integration

package integration

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/job"
	"bobbin/job/stat"
)

func TestSimpleJobsShareAnApplication(t *testing.T) { shareAnApplication(t, useCluster(t, "simple")) }
func TestKerberosJobsShareAnApplication(t *testing.T) {
	shareAnApplication(t, useCluster(t, "kerberos"))
}

// shareAnApplication keeps every task out of the master, so that map output comes from the shuffle service. Each job
// ships a script from this machine and a file from HDFS, which goes when the job has ended.
func shareAnApplication(t *testing.T, c *testCluster) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	site, err := conf.LoadSite(c.Getenv)
	must(err)
	site.Set("bobbin.executors", bobbinBinary(t), "the test")
	client, err := job.Open(site)
	must(err)
	defer client.Close()
	dir := c.Dir(t)
	c.Put(t, dir+"/in", "pear\napple\npear\n")
	share := func(output, script string, options ...string) *job.Job {
		file := filepath.Join(t.TempDir(), "map.sh")
		must(os.WriteFile(file, []byte("#!/bin/sh\n"+script+"\n"), 0o755))
		c.Put(t, dir+"/"+output+".word", output)
		wanted, err := client.Parse(append(options, "-D", "bobbin.master.runs.tasks=false", "-D", "mapreduce.job.maps=1",
			"-files", file+",hdfs://"+dir+"/"+output+".word#word", "-input", dir+"/in", "-output", dir+"/"+output, "-mapper", "./map.sh", "-reducer", "uniq")...)
		must(err)
		plan, err := client.Plan(t.Context(), wanted)
		must(err)
		running, err := plan.Submit(t.Context(), job.Options{Share: true})
		must(err)
		return running
	}
	held := share("held", "sleep 600")
	containers := map[string]bool{}
	for i, fruit := range []string{"apple", "pear", "p"} {
		var options []string
		if i == 2 {
			if status, err := held.Kill(t.Context()); err != nil || status.State != stat.Killed || c.Exists(t, dir+"/held") {
				t.Errorf("the first job has %s, or has left its output: %v", status.State, err)
			}
			c.Remove(t, dir+"/held.word")
			options = []string{"-D", "mapreduce.reduce.memory.mb=1536"} // a container starts without the first job's files
		}
		running := share(fruit, "grep -f word", options...)
		status, err := running.Wait(t.Context())
		must(job.Err(status, err))
		c.Remove(t, dir+"/"+fruit+".word")
		want := map[string]string{"part-00000": []string{"apple\t\n", "pear\t\n", "apple\t\npear\t\n"}[i]}
		if got := c.Parts(t, dir+"/"+fruit); !maps.Equal(got, want) || status.App().Sequence != held.ID().Sequence {
			t.Errorf("%s wrote %q in %s", status.JobID, got, status.App())
		}
		if status.FailureCount > 0 || len(status.Notices) > 0 {
			t.Errorf("%s had trouble: %+v", status.JobID, status)
		}
		attempts, err := running.Logs(t.Context())
		must(err)
		for _, attempt := range attempts {
			containers[attempt.Container] = true
		}
	}
	if len(containers) >= 6 {
		t.Errorf("no container was used twice: %v", containers)
	}
}
