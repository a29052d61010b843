//go:build integration

package integration

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	differentialJobs = flag.Int("differential.jobs", 15, "how many random jobs to compare with the stock jar")
	differentialSeed = flag.Int("differential.seed", 1, "the seed of the first random job; each later job takes the next")
)

// jobsPerJVM keeps one JVM's run well within commandTimeout.
const jobsPerJVM = 50

// TestOracleDifferential runs random jobs with bobbin and with the stock jar, both in local mode,
// and wants the same files with the same bytes.
func TestOracleDifferential(t *testing.T) {
	classes, classpath := t.TempDir(), javaClasspath(t)
	invocation{}.Run(t, "javac", "-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-cp", classpath, "-d", classes, "testdata/StreamingBatch.java").OK(t)

	for first, end := *differentialSeed, *differentialSeed+*differentialJobs; first < end; first += jobsPerJVM {
		var jobs []*randomJob
		var folders []string
		for seed := first; seed < min(end, first+jobsPerJVM); seed++ {
			job, folder := newRandomJob(seed), t.TempDir()
			job.write(t, folder)
			jobs, folders = append(jobs, job), append(folders, folder)
		}
		java := []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8",
			"-Dlog4j.configuration=file:" + filepath.Join(projectRoot, "integration/hadoop/conf/log4j.properties"),
			"-cp", classes + ":" + classpath, "StreamingBatch"}
		invocation{Dir: t.TempDir(), Env: localEnv()}.Run(t, "java", append(java, folders...)...).OK(t)
		for i, job := range jobs {
			t.Run(fmt.Sprintf("seed%d", first+i), func(t *testing.T) { job.compare(t, folders[i]) })
		}
	}
}

func (j *randomJob) commandLine(folder, output string) []string {
	return slices.Concat(j.generic, j.options, []string{"-input", filepath.Join(folder, "in"), "-output", filepath.Join(folder, output)})
}

func (j *randomJob) write(t *testing.T, folder string) {
	if err := os.Mkdir(filepath.Join(folder, "in"), 0o755); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"args": strings.Join(j.commandLine(folder, "stock"), "\x00")}
	for i, content := range j.inputs {
		files[fmt.Sprintf("in/%d.txt", i)] = content
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func (j *randomJob) compare(t *testing.T, folder string) {
	t.Logf("%q", j.commandLine("", "out"))
	if status, err := os.ReadFile(filepath.Join(folder, "status")); string(status) != "0" {
		t.Fatalf("the stock jar ended with status %q (%v)", status, err)
	}
	localBobbin(t, append([]string{"streaming", "-D", "bobbin.engine=native"}, j.commandLine(folder, "bobbin")...)...).OK(t)

	want, got := outputLines(t, filepath.Join(folder, "stock")), outputLines(t, filepath.Join(folder, "bobbin"))
	names := slices.Sorted(maps.Keys(want))
	if gotNames := slices.Sorted(maps.Keys(got)); !slices.Equal(gotNames, names) {
		t.Fatalf("bobbin wrote %q, the stock jar %q", gotNames, names)
	}
	for _, name := range names {
		g, w, same := got[name], want[name], 0
		for same < min(len(g), len(w)) && g[same] == w[same] {
			same++
		}
		if same < max(len(g), len(w)) {
			t.Errorf("%s from line %d:\nbobbin %q\nstock  %q", name, same+1, g[same:min(len(g), same+3)], w[same:min(len(w), same+3)])
		}
	}
}

// outputLines returns the lines of each file in a folder, less Hadoop's checksum files.
func outputLines(t *testing.T, folder string) map[string][]string {
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]string{}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".crc") {
			content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				t.Fatal(err)
			}
			files[entry.Name()] = slices.Collect(strings.Lines(string(content)))
		}
	}
	return files
}
