//go:build integration

package integration

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// onlyHere leads to the client's own folder, and on a node to a container's.
const onlyHere = "file:/proc/self/cwd"

// nameEachSplit adds the split to each record.
const nameEachSplit = `#!/bin/sh
sed "s|^|$map_input_file $mapreduce_map_input_file $mapreduce_map_input_start+$mapreduce_map_input_length |"
`

// wantAsInLocalMode runs a job on the cluster and on this machine, and returns the first's log.
func wantAsInLocalMode(t *testing.T, here invocation, onCluster string, args ...string) string {
	t.Helper()
	run := func(output string, more ...string) (string, map[string]string) {
		log := here.Run(t, bobbinBinary(t), slices.Concat([]string{"streaming", "-output", "file:" + output}, more, args)...).OK(t).Stderr
		names, _ := filepath.Glob(filepath.Join(here.Dir, output, "*"))
		files := map[string]string{}
		for _, name := range names {
			text, _ := os.ReadFile(name)
			files[filepath.Base(name)] = strings.Join(slices.Sorted(strings.Lines(string(text))), "")
		}
		return log, files
	}
	log, got := run("got", "-D", onCluster)
	if _, want := run("want", "-jt", "local"); !maps.Equal(got, want) || len(want) < 2 {
		t.Errorf("got %.300q\nwant %.300q", got, want)
	}
	return log
}

func TestSimpleLocalFiles(t *testing.T) {
	c := shareCluster(t, "simple")
	dir := c.Dir(t)
	c.Put(t, dir+"/in", "from HDFS\n")
	here := invocation{Env: c.Env, Dir: folderWith(t, map[string]string{
		"name.sh": nameEachSplit, "in-large": randomWords(1, 400_000), "in-empty": "", "in-12:30 ü%+#": "odd\n", "in-packed": randomWords(2, 1000),
	})}
	here.Run(t, "gzip", "in-packed").OK(t)
	log := wantAsInLocalMode(t, here, inWorkers, "-D", "mapreduce.job.maps=3", "-files", "name.sh", "-mapper", "name.sh", "-reducer", "cat",
		"-numReduceTasks", "2", "-input", onlyHere+"/in-*", "-input", dir+"/in")

	id := runningJobLine.FindStringSubmatch(log)[1]
	if found := c.Bobbin(t, "fs", "-find", c.record(id)).OK(t).Stdout; strings.Contains(found, "/output") {
		t.Errorf("the record still has\n%s", found)
	}
	if out := here.Run(t, bobbinBinary(t), "streaming", "-input", "in-large", "-output", "-", "-mapper", "cat"); out.Status != 5 || !strings.Contains(out.Stderr, "write file:in-large") {
		t.Error(out)
	}
}

func TestSimpleLocalFilesOfTheJar(t *testing.T) {
	c := shareCluster(t, "simple")
	awaitHandoverTurn(t)
	here := invocation{Env: c.Env, Dir: folderWith(t, map[string]string{"name.sh": nameEachSplit, "in [1]": randomWords(1, 1_500_000)})}
	log := wantAsInLocalMode(t, here, "bobbin.engine=java", "-D", "mapreduce.job.maps=1", "-D", "fs.local.block.size=1048576",
		"-files", "name.sh", "-mapper", "name.sh", "-numReduceTasks", "0", "-input", onlyHere+"/in*")
	if !strings.Contains(log, "Hadoop ran the job") {
		t.Error(log)
	}
}
