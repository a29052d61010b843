//go:build integration

package integration

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// jobShells runs a command, given as its words, through Hadoop or through bobbin.
type jobShells struct {
	*testing.T
	c        *testCluster
	links    string // bobbin under Hadoop's names
	commands io.Writer
	results  *bufio.Reader
	tag      string // is on every application of the test, and in its name
	dir      string
}

func newJobShells(t *testing.T, c *testCluster) *jobShells {
	s := &jobShells{T: t, c: c, links: t.TempDir(), tag: "t" + strings.ToLower(rand.Text()[:8]), dir: c.Dir(t)}
	for _, name := range []string{"mapred", "yarn"} {
		s.must(os.Symlink(bobbinBinary(t), filepath.Join(s.links, name)))
	}
	c.Put(t, s.dir+"/in", "b\na\nb\n")

	classes := t.TempDir()
	invocation{}.Run(t, "javac", "-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-cp", javaClasspath(t), "-d", classes, "testdata/jobshell/JobDriver.java").OK(t)
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	driver := exec.CommandContext(ctx, clusterScript, "run", "JobDriver")
	driver.Env = c.With("CLASSPATH=" + classes).Env
	stdin, err := driver.StdinPipe()
	s.must(err)
	stdout, err := driver.StdoutPipe()
	s.must(err)
	s.must(driver.Start())
	s.commands, s.results = stdin, bufio.NewReader(stdout)
	t.Cleanup(func() {
		cancel()
		_ = driver.Wait()
		if left := s.applications("-appStates", "SUBMITTED,ACCEPTED,RUNNING"); len(left) > 0 {
			s.bobbin(append([]string{"yarn", "application", "-kill"}, left...)...)
		}
	})
	return s
}

func (s *jobShells) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *jobShells) hadoop(words ...string) outcome {
	s.Helper()
	_, err := fmt.Fprintln(s.commands, strings.Join(words, "\t"))
	s.must(err)
	line, err := s.results.ReadString('\n')
	s.must(err)
	fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
	status, err := strconv.Atoi(fields[0])
	s.must(err)
	stdout, _ := base64.StdEncoding.DecodeString(fields[1])
	stderr, _ := base64.StdEncoding.DecodeString(fields[2])
	return outcome{Command: strings.Join(words, " "), Status: status, Stdout: string(stdout), Stderr: string(stderr)}
}

// bobbin has no Hadoop on its PATH to pass a command to.
func (s *jobShells) bobbin(words ...string) outcome {
	s.Helper()
	return invocation{Env: s.c.With("PATH=" + s.links).Env}.Run(s, filepath.Join(s.links, words[0]), words[1:]...)
}

var applicationAtLineStart = regexp.MustCompile(`(?m)^ *application_\w+`)

func (s *jobShells) applications(filter ...string) []string {
	listed := s.bobbin(append([]string{"yarn", "application", "-list", "-appTags", s.tag}, filter...)...).OK(s)
	return strings.Fields(strings.Join(applicationAtLineStart.FindAllString(listed.Stdout, -1), " "))
}

// submit starts a job of one map in the background, and returns the digits of its ID.
func (s *jobShells) submit(shell func(...string) outcome, mapper string, reduces int, settings ...string) string {
	s.Helper()
	before := s.applications("-appStates", "ALL")
	words := []string{"mapred", "streaming"}
	for _, setting := range append(settings, "mapreduce.job.tags="+s.tag, "mapreduce.job.name="+s.tag+" has a name of more than forty characters",
		"mapreduce.job.maps=1", "mapreduce.map.maxattempts=1") {
		words = append(words, "-D", setting)
	}
	shell(append(words, "-background", "-input", s.dir+"/in", "-output", fmt.Sprint(s.dir, "/out", len(before)),
		"-mapper", mapper, "-reducer", "uniq", "-numReduceTasks", strconv.Itoa(reduces))...).OK(s)
	added := slices.DeleteFunc(s.applications("-appStates", "ALL"), func(id string) bool { return slices.Contains(before, id) })
	if len(added) != 1 {
		s.Fatalf("the new applications are %q", added)
	}
	return strings.TrimPrefix(added[0], "application_")
}

func (s *jobShells) await(digits, line string) {
	s.Helper()
	awaitCondition(s, line+" of "+digits, func() bool {
		return strings.Contains(s.bobbin("yarn", "application", "-status", "application_"+digits).Stdout, "\t"+line+"\n")
	})
}

// A rewrite hides what must differ.
type rewrite struct{ pattern, with string }

func comparableAnswer(out outcome, rewrites []rewrite) string {
	stderr := logLine.ReplaceAllString(out.Stderr, "")
	if out.Status == 1 { // the JVM's report of an exception
		stderr = strconv.FormatBool(stderr != "")
	}
	text := fmt.Sprintf("status %d\n%s[stderr]\n%s", out.Status, out.Stdout, stderr)
	for _, r := range rewrites {
		text = regexp.MustCompile(r.pattern).ReplaceAllString(text, r.with)
	}
	return text
}

// differences gives Hadoop and bobbin each an ID for the @ in a command.
func (s *jobShells) differences(command, theirs, ours string, rewrites ...rewrite) string {
	s.Helper()
	ask := func(shell func(...string) outcome, digits string) string {
		out := shell(strings.Fields(strings.ReplaceAll(command, "@", digits))...)
		return comparableAnswer(out, append([]rewrite{{digits, "@"}}, rewrites...))
	}
	if want, got := ask(s.hadoop, theirs), ask(s.bobbin, ours); got != want {
		return fmt.Sprintf("%s\n--- bobbin: %s\n--- Hadoop: %s", command, got, want)
	}
	return ""
}

func (s *jobShells) compare(command, theirs, ours string, rewrites ...rewrite) {
	s.Helper()
	if differences := s.differences(command, theirs, ours, rewrites...); differences != "" {
		s.Error(differences)
	}
}

// compareMoving is for a command that changes nothing, but whose answer may change between the two calls.
func (s *jobShells) compareMoving(command, digits string, rewrites ...rewrite) {
	s.Helper()
	for range 10 {
		if s.differences(command, digits, digits, rewrites...) == "" {
			return
		}
	}
	s.compare(command, digits, digits, rewrites...)
}

const countingMapper = `sh -c "echo reporter:counter:Mine,seen,7 >&2; echo a word >&2; cat"`

var (
	ownType       = rewrite{`   BOBBIN\t`, "MAPREDUCE\t"}
	ownTypeInFull = rewrite{`Type : BOBBIN`, "Type : MAPREDUCE"}
	heldSoFar     = rewrite{`Allocation : \d+ MB-seconds, \d+`, ""}
	jobsPlaces    = rewrite{`(Job File|Tracking URL |tasktracker at): \S+`, "$1"}
	// Of all counters, these are the ones that are about neither the JVM nor time.
	jobsCounters = rewrite{`(?m)^(\t\t(?:\w+ \w+put (?:records|groups)|Launched \w+ tasks|Bytes \w+|seen)=\d+\n)|^(?:\t|Counters: ).*\n`, "$1"}
)

// TestSimpleJobShell holds the job commands to Hadoop's. Where Hadoop cannot see into a job of bobbin's,
// it is asked about a twin that the stock jar ran.
func TestSimpleJobShell(t *testing.T) {
	s := newJobShells(t, useCluster(t, "simple"))
	theirGood, theirBad := s.submit(s.hadoop, countingMapper, 1), s.submit(s.hadoop, "false", 0)
	ourGood, ourBad := s.submit(s.bobbin, countingMapper, 1), s.submit(s.bobbin, "false", 0)
	for _, digits := range []string{theirGood, theirBad, ourGood, ourBad} {
		s.await(digits, "State : FINISHED")
	}

	script, err := os.ReadFile("testdata/jobshell/commands.txt")
	s.must(err)
	for _, command := range regexp.MustCompile(`(?m)^[^#\n].*$`).FindAllString(string(script), -1) {
		if strings.Contains(command, "@") {
			s.compare(command, theirGood, ourGood)
		} else {
			s.compare(strings.ReplaceAll(command, "TAG", s.tag), ourGood, ourGood, ownType)
		}
	}
	s.compare("mapred job -status job_@", theirGood, ourGood, jobsPlaces, jobsCounters)
	// Hadoop counts one failure too many. Its history server calls a failed map complete, and has no counters.
	s.compare("mapred job -status job_@", theirBad, ourBad, jobsPlaces, rewrite{`failed \d times|map\(\) completion: .*|(?s:\nCounters.*)`, ""})
	s.compare("mapred job -kill job_@", theirBad, ourBad)
	s.checkHistory(ourGood)
	if got := s.history(ourBad, "/tasks/task_"+ourBad+"_m_000000/attempts"); !strings.Contains(got, `"state":"FAILED"`) || !strings.Contains(got, "exit status 1") {
		t.Errorf("the failed job's attempts are %s", got)
	}
	for _, digits := range []string{theirGood, theirBad} {
		s.compare("mapred job -kill job_@", digits, digits)
	}
	for _, digits := range []string{theirGood, theirBad, ourGood, ourBad} {
		s.compareMoving("yarn application -status application_@", digits, ownTypeInFull)
	}
	for _, command := range []string{"mapred job -status job_@", "mapred job -counter job_@ Mine seen", "yarn logs -applicationId application_@"} {
		if out := s.bobbin(strings.Fields(strings.ReplaceAll(command, "@", theirGood))...); out.Status != 127 || out.Stdout != "" {
			t.Errorf("bobbin answered for a job of Hadoop's: %v", out)
		}
	}

	// Others may use the cluster, so a list is cut down to the jobs in question.
	rowsOf := func(digits string) rewrite {
		return rewrite{`(?m)^( *job_(?:` + digits + `)\t.*\n)|^(?: *job_.*\n|(Total jobs:)\d+)`, "$1$2"}
	}
	s.compareMoving("mapred job -list all", theirGood, rowsOf("@|"+theirBad))
	s.compare("mapred job -list all", theirGood, ourGood, rowsOf("@"), rewrite{`\t +\d{13}\t`, "\tSTART\t"}, rewrite{`\t +(\d+M?|N/A)\b`, "\tFIGURE"})

	first, second := s.submit(s.bobbin, "sleep 600", 0), s.submit(s.bobbin, "sleep 600", 0)
	s.await(first, "State : RUNNING")
	s.await(second, "State : RUNNING")
	s.compareMoving("yarn application -status application_@", first, ownTypeInFull, heldSoFar)
	s.compareMoving("yarn application -list -appTags "+s.tag, first, ownType)
	if out := s.bobbin("mapred", "job", "-list").OK(t); !strings.Contains(out.Stdout, first) || strings.Contains(out.Stdout, ourGood) {
		t.Errorf("the list should have %s and not %s: %v", first, ourGood, out)
	}
	s.compare("yarn application -kill application_1_0001 application_@", first, second)
	s.compareMoving("yarn application -status application_@", second, ownTypeInFull)

	// The ResourceManager withholds much of another user's job, and refuses to kill it.
	bob := *s
	bob.c = s.c.As("bob")
	bob.dir = bob.c.Dir(t)
	bob.c.Put(t, bob.dir+"/in", "a\n")
	bobs := bob.submit(bob.bobbin, "sleep 600", 0)
	t.Cleanup(func() { bob.bobbin("mapred", "job", "-kill", "job_"+bobs).OK(t) })
	s.compareMoving("yarn application -status application_@", bobs, ownTypeInFull)
	listed := s.c.Bobbin(t, "job", "list", "--all-users", "--since", "1h", "--limit", "0").OK(t).Stdout
	for _, row := range []string{bobs + ` .* bob +\S*default +- +-\n`, ourGood + ` +SUCCEEDED .* alice +\S*default +\d+ +hdfs:`} {
		if !regexp.MustCompile(row).MatchString(listed) {
			t.Errorf("no /%s/ in\n%s", row, listed)
		}
	}
	s.compare("yarn application -kill application_@", bobs, bobs)

	// The queue `small` has no room for a second master, so these jobs stay as they are.
	waiting := func(shell func(...string) outcome) string {
		return s.submit(shell, "sleep 600", 0, "mapreduce.job.queuename=small", "yarn.app.mapreduce.am.resource.mb=1024", "mapreduce.job.priority=HIGH")
	}
	s.await(waiting(s.bobbin), "State : RUNNING")
	theirs, others, ours := waiting(s.hadoop), waiting(s.hadoop), waiting(s.bobbin)
	s.compareMoving("mapred job -list", theirs, rowsOf("@|"+theirGood))
	s.compareMoving("yarn application -status application_@", theirs)
	s.compare("mapred job -kill job_@", theirs, others)
	s.bobbin("mapred", "job", "-kill", "job_"+ours).OK(t)
	for _, digits := range []string{others, ours} {
		s.await(digits, "State : KILLED")
		s.compare("mapred job -kill job_@", theirs, digits)
	}
}

// TestKerberosJobShell holds bobbin's stderr log to the tasks.log that YARN has aggregated.
func TestKerberosJobShell(t *testing.T) {
	s := newJobShells(t, useCluster(t, "kerberos"))
	job := s.submit(s.bobbin, countingMapper, 0, "bobbin.small.job.ms=600000") // its map runs beside the master
	s.await(job, "Log Aggregation Status : SUCCEEDED")
	s.compareMoving("yarn application -status application_@", job, ownTypeInFull)
	s.checkHistory(job)
	s.compare("mapred job -D yarn.app.mapreduce.client.job.max-retries=0 -status job_1_0001", job, job) // asks the history server

	container := jobJSON[[]struct{ Container string }](t, s.c, "logs", "job_"+job)[0].Container
	rewrites := []rewrite{{`LogType:(tasks\.log|stderr)`, "LogType:"}, {`\*{50,}`, "*"}, {`\w{3} \w{3} \d\d \d\d:\d\d:\d\d [-+]\d{4} \d{4}`, "TIME"}}
	for _, options := range []string{"-containerId " + container, "-containerId " + container + " -size -4", "-containerId " + container + " -size 9 -appOwner " + s.c.User, "-am 1", "-am ALL"} {
		words := strings.Fields("yarn logs -applicationId application_" + job + " " + options + " -log_files")
		want, got := s.hadoop(append(words, "tasks.log")...).OK(t), s.bobbin(append(words, "stderr")...)
		want.Stderr, got.Stderr = "", "" // Hadoop's names the folders that it has tried
		if !strings.Contains(want.Stdout, "LogContents:") || comparableAnswer(got, rewrites) != comparableAnswer(want, rewrites) {
			t.Errorf("--- bobbin: %v\n--- Hadoop: %v", got, want)
		}
	}
}
