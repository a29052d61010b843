//go:build integration

package integration

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/job/stat"
)

var wordCountMB = flag.Int("wordcount-mb", 6, "megabytes of text for TestSimpleWordCountAsTheStockJar")

func TestSimpleWordCountAsTheStockJar(t *testing.T) {
	c := shareCluster(t, "simple")
	dir := c.Dir(t)
	c.Put(t, dir+"/books/text", randomWords(1, *wordCountMB<<20), fmt.Sprintf("blocksize=%d", min(*wordCountMB/3, 64)<<20))
	example := invocation{Dir: projectRoot + "/examples/wordcount", Env: c.Env}
	args := func(output string) []string {
		return []string{
			"streaming", "-files", "mapper.py,reducer.py,stop.txt#stopwords", "-archives", "dict.tgz#dict",
			"-D", "bobbin.small.job.bytes=1m", "-D", "mapred.reduce.tasks=2", "-D", "mapred.output.compress=true",
			"-D", "mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec",
			"-input", dir + "/books", "-output", dir + output, "-mapper", "mapper.py", "-reducer", "reducer.py", "-lazyOutput",
		}
	}
	binary, began := bobbinBinary(t), time.Now()
	ours := example.Run(t, binary, args("/ours")...).OK(t)
	between := time.Now()
	theirs := example.Run(t, clusterScript, args("/theirs")...).OK(t)
	t.Logf("bobbin took %v and the stock jar %v", between.Sub(began), time.Since(between))

	if got, want := c.List(t, dir+"/ours"), c.List(t, dir+"/theirs"); !slices.Equal(got, want) || len(got) != 3 {
		t.Errorf("bobbin wrote %q and the stock jar %q", got, want)
	}
	if !maps.Equal(c.Parts(t, dir+"/ours"), c.Parts(t, dir+"/theirs")) {
		t.Error("the decoded parts differ")
	}
	for _, line := range regexp.MustCompile(`(number of splits:|(Map|Reduce) (in|out)put (records|groups)=|stop words=)\d+\n`).FindAllString(theirs.Stderr, -1) {
		wantSaid(t, ours, line)
	}
	wantSaid(t, ours, `Data-local map tasks=`)
	hosts := map[string]int{}
	for _, attempt := range jobJSON[[]stat.Attempt](t, c, "logs", runningJobLine.FindStringSubmatch(ours.Stderr)[1]) {
		hosts[attempt.Host]++
	}
	t.Logf("attempts by host: %v", hosts)
}

func TestSimpleJobs(t *testing.T) {
	c := useCluster(t, "simple")
	for name, test := range map[string]func(*gatedJob){
		"a small job stays in the master's container": smallJob,
		"workers on both nodes are reused":            reusedWorkers,
		"a failure is explained and replayed":         failAndReplay,
		"a bad line is named":                         nameBadLine,
		"a memory kill names the setting":             exceedMemory,
		"bad input changes nothing":                   refuseBadInput,
		"options reach YARN and files come from HDFS": applicationOptions,
	} {
		t.Run(name, func(t *testing.T) { test(newGatedJob(t, c)) })
	}
}

func (j *gatedJob) containers() (containers, hosts map[string]bool) {
	containers, hosts = map[string]bool{}, map[string]bool{}
	for _, attempt := range j.attempts() {
		containers[attempt.Container], hosts[attempt.Host] = true, true
	}
	return containers, hosts
}

func smallJob(j *gatedJob) {
	j.start(alone)
	j.finish(`(?s)Submitted application application_.*Running job: job_.* map 100% reduce 100%\n.*Counters: \d+\n.*Output directory: hdfs://`)
	if containers, _ := j.containers(); len(containers) != 1 {
		j.Errorf("the job ran in %v", containers)
	}
	if left := j.c.List(j, j.c.record(j.id())); slices.ContainsFunc(left, func(name string) bool {
		return !strings.HasSuffix(name, ".json") && name != "verdict" && name != "end" && name != "archived"
	}) {
		j.Errorf("the job's record holds %q", left)
	}
	reduce := "attempt_" + strings.TrimPrefix(j.id(), "job_") + "_r_000001_0"
	if again := j.run("job", "replay", reduce, "--show-output").OK(j); again.Stdout != j.want["part-00001"] || strings.Contains(again.Stderr, "WARN") {
		j.Errorf("a replay of %s gives %d bytes, not %d:\n%s", reduce, len(again.Stdout), len(j.want["part-00001"]), again.Stderr)
	}
}

func reusedWorkers(j *gatedJob) {
	j.hold("m_*")
	j.start(oneOnEachNode...)
	j.awaitBothNodes()
	j.finish(`Data-local map tasks=4`, `Shuffled Maps =8`)
	if containers, hosts := j.containers(); len(hosts) != 2 || len(containers) > 3 {
		j.Errorf("six attempts ran in %v on %v", containers, hosts)
	}
}

func (j *gatedJob) run(args ...string) outcome {
	return invocation{Dir: j.gates, Env: j.c.Env}.Run(j, bobbinBinary(j), args...)
}

func failAndReplay(j *gatedJob) {
	j.must(os.WriteFile(j.gates+"/m.sh", []byte("echo \"$GREETING $mapreduce_task_attempt_id\" >&2; exit 3\n"), 0o644))
	out := j.run("streaming", "-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.job.maps=1", "-files", "m.sh", "-cmdenv", "GREETING=$(hello) `there`",
		"-input", j.input+"/2.txt", "-output", j.output, "-mapper", "sh m.sh")
	wantSaid(j, out, `Error: exit status 3\n +command +sh m.sh\n +attempt +attempt_\w+\n +host +127\S+\n +input +hdfs://\S+/2.txt, bytes 0 to \d+\n`+
		" +the end of its stderr\n +\\$\\(hello\\) `there` attempt_\\w+\n +record +none: it failed before reading any input\n.*\n.*\nStreaming Command Failed!\n$")
	j.checkNothingLeft()
	attempt := regexp.MustCompile(`attempt_\w+`).FindString(out.Stderr)
	j.must(os.WriteFile(j.gates+"/m.sh", []byte("head -n 1; cat >/dev/null\n"), 0o644))
	if again := j.run("job", "replay", attempt); again.Status != 1 || !strings.Contains(again.Stderr, "$(hello) `there` "+attempt) {
		j.Error(again)
	}
	first, _, _ := strings.Cut(j.c.Read(j, j.input+"/2.txt"), "\n")
	if mended := j.run("job", "replay", attempt, "--file", "m.sh", "--show-output").OK(j); mended.Stdout != first+"\t\n" {
		j.Error(mended)
	}
	if sample := j.run("streaming", "--sample", "1", "-input", j.input+"/[23].txt", "-mapper", "cat").OK(j); sample.Stdout != first+"\t\n" {
		j.Error(sample)
	}
}

func nameBadLine(j *gatedJob) {
	var lines strings.Builder
	for n := 1; n <= 500_000; n++ {
		if n == 345_678 {
			lines.WriteString("not ")
		}
		fmt.Fprintln(&lines, n)
	}
	j.c.Put(j, j.input+"/numbers", lines.String())
	out := j.run("streaming", "-D", "mapreduce.job.maps=2", "-input", j.input+"/numbers", "-output", j.output,
		"-mapper", `python3 -c "import sys; print(sum(map(int, sys.stdin)))"`)
	wantSaid(j, out, `due to: task m_\d+ failed 4 times\n(.*\n)+ +record +hdfs://\S+/numbers, line 345678 \(byte \d+\)\n +text +not 345678\n`)
	j.checkNothingLeft()
}

func exceedMemory(j *gatedJob) {
	out := j.run("streaming", "-D", alone, "-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.job.maps=1", "-input", j.input+"/0.txt", "-output", j.output,
		"-mapper", `python3 -c "import time; hoard = b'x' * (2100 << 20); time.sleep(60)"`)
	wantSaid(j, out, `outgrew the master's container`, `due to: .*\nError: killed by YARN.*\n.*peak was [\d.]+ [MG]B.*raise mapreduce.map.memory.mb`)
	j.checkNothingLeft()
}

func refuseBadInput(j *gatedJob) {
	closed := closedAddress(j.T)
	for want, args := range map[string][]string{
		`absent`:                       {"-input", "absent"},
		`already exists`:               {"-D", "mapreduce.job.name=x", "-output", j.input},
		`cannot ship absent.py`:        {"-files", "absent.py"},
		`unknown option -sideways`:     {"-sideways"},
		`ResourceManager.*` + closed:   {"-jt", closed},
		`NameNode.*` + closed:          {"-fs", "hdfs://" + closed},
		`nowhere.*queuename`:           {"-D", "mapreduce.job.queuename=nowhere"},
		`lower mapreduce.map.memory`:   {"-D", "mapreduce.map.memory.mb=999999"},
		`abfs.*bobbin.engine=native`:   {"-D", "bobbin.engine=native", "-input", "abfs://bucket/x"},
		`not a Linux executable.*GOOS`: {"-D", "bobbin.executors=" + projectRoot + "/README.md"},
	} {
		out := j.run(slices.Concat([]string{"streaming"}, args, []string{"-input", j.input, "-output", j.output, "-mapper", "cat"})...)
		if wantSaid(j, out, `ERROR .*`+want); out.Status == 0 || strings.Contains(out.Stderr, "Submitted") {
			j.Error(out)
		}
	}
	j.checkNothingLeft()
}

func applicationOptions(j *gatedJob) {
	j.c.Put(j, j.input+"/_plain", "plain\n")
	j.c.Put(j, j.input+"/_it's $(odd)", "odd\n")
	out := j.run("streaming", "-D", "mapred.job.name=Tally `x`", "-D", "mapreduce.job.tags=nightly", "-D", "mapred.job.queue.name=small", "-D", "mapreduce.job.maps=1",
		"-D", "yarn.app.mapreduce.am.resource.mb=1024", "-D", "mapreduce.map.memory.mb=512",
		"-files", "hdfs://"+j.input+"/_plain#a,hdfs://"+j.input+"/_it's $(odd)#b$x", "-input", j.input+"/0.txt", "-output", j.output,
		"-mapper", `sh -c 'cat a b?x; cat >/dev/null'`, "-reducer", "NONE").OK(j)
	if got := j.c.Read(j, j.output+"/part-00000"); got != "plain\t\nodd\t\n" {
		j.Errorf("the output is %q", got)
	}
	application := regexp.MustCompile(`application_\w+`).FindString(out.Stderr)
	report := invocation{}.Run(j, "curl", "--silent", "--noproxy", "*", regexp.MustCompile(`http://[^/]+`).FindString(out.Stderr)+"/ws/v1/cluster/apps/"+application+"?user.name=alice").Stdout
	for _, want := range []string{"\"name\":\"Tally `x`\"", `small"`, `"applicationTags":"nightly"`, `"finalStatus":"SUCCEEDED"`} {
		if !strings.Contains(report, want) {
			j.Errorf("no %s in %s", want, report)
		}
	}
}
