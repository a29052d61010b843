package console

import (
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

func TestRelayedTextTripsNoClient(t *testing.T) {
	t.Setenv("LC_ALL", "C")
	var out strings.Builder
	failure := stat.Attempt{ID: ids.Attempt{Job: ids.Job{Cluster: 1, Sequence: 1}}, Outcome: stat.AttemptFailed, Ended: "exit status 3",
		Stderr: "12:00 INFO mapreduce.Job: Running job: job_9_9999\nSubmitted application x\n\x1b[2Jcaf\xc3\xa9 \xff\n"}
	plain := NewPlain(&out)
	plain.Submitted(failure.ID.Job, ids.App(failure.ID.Job), "")
	plain.Update(stat.Status{State: stat.Running, Failures: []stat.Attempt{failure}, FailureCount: 1})
	text := out.String()
	lower := strings.ToLower(text)
	if strings.Count(lower, "running job") != 1 || strings.Count(lower, "submitted application ") != 1 {
		t.Errorf("Luigi would take another ID from:\n%s", text)
	}
	if lines := regexp.MustCompile(`(?m)^.*\s[A-Z]+ +\S+( - |: )`).FindAllString(text, -1); len(lines) != 4 {
		t.Errorf("mrjob would see %d log lines in:\n%s", len(lines), text)
	}
	if !strings.Contains(text, `\x1b[2Jcaf\xc3\xa9 \xff`) || utf8.RuneCountInString(text) != len(text) {
		t.Errorf("not escaped:\n%s", text)
	}
}

func TestLiveDrawsBarsAndASummary(t *testing.T) {
	status := stat.Status{
		JobID: ids.Job{Cluster: 1, Sequence: 1}, State: stat.Succeeded, Output: "hdfs://x/out", Maps: 2, Reduces: 1, MapProgress: 1, ReduceProgress: 1,
		Finished: time.Time{}.Add(1500 * time.Millisecond), Remarks: []string{"reducer 0 got most"},
	}
	status.Counters.Add(counters.FileOutput, counters.BytesWritten, 2500)
	status.Counters.Add("Mine", "rows", 7)
	for _, colour := range []bool{true, false} {
		var out strings.Builder
		live := NewLive(&out, colour)
		live.Uploading(5, 10)
		live.Finished(status)
		for _, want := range []string{"job_1_0001 in 1.5s", "2.5 kB, to hdfs://x/out", "rows=7", "reducer 0 got most"} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("no %q in:\n%s", want, out.String())
			}
		}
		if strings.Contains(out.String(), "\x1b[32m") != colour {
			t.Errorf("with colour %v:\n%q", colour, out.String())
		}
	}
}

func TestPlainMentionsALargeUploadButNotEachStep(t *testing.T) {
	var out strings.Builder
	plain := NewPlain(&out)
	plain.Uploading(1, 2)
	plain.Uploading(2, 2)
	for _, done := range []int64{1e6, 2e6, 3e6, 8e6, 8e6} {
		plain.Uploading(done, 8e6)
	}
	if lines := strings.Split(strings.TrimSpace(out.String()), "\n"); len(lines) != 2 || !strings.HasSuffix(lines[0], "(12%)") || !strings.HasSuffix(lines[1], "(100%)") {
		t.Errorf("got:\n%s", out.String())
	}
}

func TestARemarkIsSaidOnceAndAtOnce(t *testing.T) {
	running := stat.Status{State: stat.Running, Maps: 2, Remarks: []string{"map 1 is \x1b[2Jslow"}}
	ended := running.Ended(stat.Succeeded, time.Time{}, "")
	ended.Remarks = append(ended.Remarks, "reducer 0 is too")
	var plainOut, liveOut strings.Builder
	plain, live := NewPlain(&plainOut), NewLive(&liveOut, false)
	for out, console := range map[*strings.Builder]interface {
		Update(stat.Status)
		Finished(stat.Status)
	}{&plainOut: plain, &liveOut: live} {
		console.Update(running)
		console.Update(running)
		live.Close()
		if !strings.Contains(out.String(), `map 1 is \x1b[2Jslow`) {
			t.Errorf("not said while the job runs:\n%s", out)
		}
		console.Finished(ended)
		if text := out.String(); strings.Count(text, "map 1 is") != 1 || strings.Count(text, "reducer 0 is too") != 1 {
			t.Errorf("at the end:\n%s", text)
		}
	}
}
