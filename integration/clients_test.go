//go:build integration

package integration

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// clientPackages are the releases under test. Luigi needs its mrrunner.py, which this one has.
var clientPackages = []string{"mrjob==0.7.4", "luigi==3.6.0", "setuptools==80.9.0"}

// nodePython is the Python that the cluster's containers find. Luigi ships itself to them.
const nodePython = "/usr/bin/python3"

// pythonClients installs mrjob and Luigi outside the checkout, and returns a PYTHONPATH for them.
func pythonClients(t testing.TB) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(cache, "bobbin-clients", strings.ReplaceAll(strings.Join(clientPackages, "-"), "==", ""))
	if _, err := os.Stat(dir); err != nil {
		invocation{}.Run(t, "python3", append([]string{"-m", "pip", "install", "--quiet", "--upgrade", "--target", dir + ".partial"}, clientPackages...)...).OK(t)
		if err := os.Rename(dir+".partial", dir); err != nil {
			t.Fatal(err)
		}
	}
	return dir + ":" + projectRoot + "/integration/testdata/clients"
}

func checkMrjob(t testing.TB, c *testCluster) {
	dir := c.Dir(t)
	c.Put(t, dir+"/in", "b a b\ncc b\na dd cc\nz\n")
	out := invocation{Dir: t.TempDir(), Env: c.With("PYTHONPATH=" + pythonClients(t)).Env}.Run(t, nodePython,
		projectRoot+"/integration/testdata/clients/mrjob_job.py", "-r", "hadoop", "--no-conf", "--hadoop-tmp-dir", "hdfs://"+dir+"/tmp", "hdfs://"+dir+"/in").OK(t)
	if want := "1\t[\"1:z\", \"2:a\", \"3:b\"]\n2\t[\"1:dd\", \"2:cc\"]\n"; out.Stdout != want {
		t.Errorf("want %q: %v", want, out)
	}
	wantSaid(t, out, `Running step 2 of 2`, `Text\s+lines=4`, `Combine input records=[1-9]`, `Submitted application application_`)
}

// BenchmarkMrjob times a whole run of mrjob's two steps, under bobbin and under Hadoop's own programs.
func BenchmarkMrjob(b *testing.B) {
	c := useCluster(b, "simple")
	pythonClients(b)
	stock := fmt.Sprintf(`#!/bin/sh
command=$1
shift
case $command in
version) exec %[1]q run org.apache.hadoop.util.VersionInfo ;;
jar) shift && exec %[1]q streaming "$@" ;;
*) exec %[1]q "$command" "$@" ;;
esac
`, clusterScript)
	for name, install := range map[string]func(path string) error{
		"bobbin": func(path string) error { return os.Symlink(bobbinBinary(b), path) },
		"hadoop": func(path string) error { return os.WriteFile(path, []byte(stock), 0o755) },
	} {
		home := b.TempDir()
		if err := errors.Join(os.Mkdir(home+"/bin", 0o755), install(home+"/bin/hadoop"), os.WriteFile(home+"/hadoop-streaming.jar", nil, 0o644)); err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				checkMrjob(b, c.With("HADOOP_PREFIX="+home))
			}
		})
	}
}

func checkLuigi(t *testing.T, c *testCluster) {
	dir, work := c.Dir(t), t.TempDir()
	c.Put(t, dir+"/in", "b a b\ncc b\n")
	settings := "[hadoop]\nstreaming-jar=hadoop-streaming.jar\npython-executable=python3\n[retcode]\ntask_failed=1\nmissing_data=1\nscheduling_error=1\n"
	if err := os.WriteFile(work+"/luigi.cfg", []byte(settings), 0o644); err != nil {
		t.Fatal(err)
	}
	luigi := invocation{Dir: work, Env: c.With("PYTHONPATH=" + pythonClients(t)).Env}
	args := []string{"-m", "luigi", "--local-scheduler", "--module", "luigi_job", "Count", "--folder", dir}
	wantSaid(t, luigi.Run(t, nodePython, args...).OK(t), `1 ran successfully`)
	if got := c.Read(t, dir+"/out/part-00000"); got != "a\t1\nb\t3\ncc\t1\n" {
		t.Errorf("the output is %q", got)
	}
	wantSaid(t, luigi.Run(t, nodePython, args...).OK(t), `Did not run any tasks`)
}
