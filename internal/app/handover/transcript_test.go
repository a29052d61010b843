package handover

import (
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

func testJob(t *testing.T, args ...string) *conf.Job {
	t.Helper()
	job, err := conf.ParseStreaming(append([]string{"-input", "hdfs://ns/in", "-output", "hdfs://ns/out"}, args...), conf.New())
	if err != nil {
		t.Fatal(err)
	}
	return job
}

// read writes each @ at the start of a line as a time.
func read(t *testing.T, stamp, text string) *transcript {
	t.Helper()
	said := &transcript{job: testJob(t, "-mapper", "./map.py", "-reducer", "my.Reducer"), status: &stat.Status{JobID: ids.Job{Cluster: 7, Sequence: 1}}}
	for line := range strings.SplitSeq(text, "\n") {
		if rest, isMessage := strings.CutPrefix(line, "@"); isMessage {
			line = stamp + rest
		}
		said.add(line)
	}
	return said
}

const hadoop3, hadoop2 = "2025-01-02 03:04:05,678", "25/01/02 03:04:05"

func TestTranscriptOfAJob(t *testing.T) {
	for _, stamp := range []string{hadoop3, hadoop2} {
		said := read(t, stamp, `SLF4J: a binding is missing
@ INFO mapreduce.JobSubmitter: number of splits:12
@ INFO mapreduce.JobSubmitter: Submitting tokens for job: job_7_0002
@ INFO mapreduce.Job: Running job: job_7_0002
@ INFO mapreduce.Job: Task Id : attempt_7_0002_m_000003_0, Status : FAILED
Error: java.lang.RuntimeException: PipeMapRed.waitOutputThreads(): subprocess failed with code 2
	at org.apache.hadoop.streaming.PipeMapRed.waitOutputThreads(PipeMapRed.java:326)

Container killed by the ApplicationMaster.

@ INFO mapreduce.Job: Task Id : attempt_7_0002_r_000000_1, Status : FAILED
Error: java.lang.RuntimeException: Error in configuring object
	at a.B.c(B.java:1)
Caused by: java.lang.IllegalStateException: no table
	at my.Reducer.configure(Reducer.java:9)
	at a.B.d(B.java:2)
	... 9 more

@ INFO mapreduce.Job: Task Id : attempt_7_0002_m_000004_0, Status : FAILED
AttemptID:attempt_7_0002_m_000004_0 Timed out after 600 secs
@ INFO [main] mapreduce.Job:  map 29% reduce 57%
@ INFO mapreduce.Job: Counters: 2
	Job Counters `+`
		Launched map tasks=13
	Mine
		a=b=-4
@ INFO streaming.StreamJob: Output directory: out`)
		status := said.status
		if said.child != "job_7_0002" || !said.submitted || status.Maps != 12 || said.loose != "SLF4J: a binding is missing\n" {
			t.Errorf("got %+v", said)
		}
		if int(status.MapProgress*100) != 29 || int(status.ReduceProgress*100) != 57 || status.State != stat.Running {
			t.Errorf("got %+v", status)
		}
		if status.Counters.Len() != 2 || status.Counters.Get(counters.Job, counters.LaunchedMaps) != 13 || status.Counters.Get("Mine", "a=b") != -4 {
			t.Errorf("got %v", status.Counters)
		}
		var got []string
		for _, failure := range status.Failures {
			got = append(got, strings.Join([]string{failure.ID.String(), failure.Command, failure.Ended, failure.Cause}, "|"))
		}
		want := `attempt_7_0001_m_000003_0|./map.py|exit status 2|
attempt_7_0001_r_000000_1|my.Reducer||java.lang.IllegalStateException: no table at my.Reducer.configure(Reducer.java:9)
attempt_7_0001_m_000004_0|./map.py||AttemptID:attempt_7_0002_m_000004_0 Timed out after 600 secs`
		if strings.Join(got, "\n") != want || status.FailureCount != 3 {
			t.Errorf("got %d failures:\n%s", status.FailureCount, strings.Join(got, "\n"))
		}
	}
}

func TestTranscriptWithoutAJob(t *testing.T) {
	for _, c := range []struct {
		text, want string
		refused    bool
	}{
		{"@ ERROR streaming.StreamJob: Error Launching job : Input path does not exist: a\nInput path does not exist: b\nStreaming Command Failed!", "a\nInput path does not exist: b", true},
		{"@ ERROR streaming.StreamJob: Error launching job , bad input path : File c", "File c", true},
		{"-inputformat : class not found : my.In$Ner\nTry -help for more information", missingClass("my.In$Ner"), false},
		{"Exception in thread \"main\" java.lang.RuntimeException: java.lang.ClassNotFoundException: Class my.Codec not found", missingClass("my.Codec"), false},
		{"@ INFO a.B: fine\nException in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n\tat a.B.c(B.java:1)", "Java heap space at a.B.c(B.java:1)", false},
		{"Error: Could not find or load main class X", "(exit status 1): Error: Could not find or load main class X", false},
	} {
		said := read(t, hadoop3, c.text)
		said.explainNoJob("exit status 1")
		if !strings.HasSuffix(said.status.Diagnostics, c.want) || said.status.Refused != c.refused {
			t.Errorf("%q gives %+v", c.text, said.status)
		}
	}
}

func TestTranscriptIsBounded(t *testing.T) {
	failure := "@ INFO mapreduce.Job: Task Id : attempt_7_0002_m_000003_0, Status : FAILED\nx\n\n"
	said := read(t, hadoop3, strings.Repeat(strings.Repeat("x", 999)+"\n", 200)+strings.Repeat(failure, 60))
	if len(said.loose) != maxKeptBytes || len(said.status.Failures) != stat.MaxFailures || said.status.FailureCount != 60 {
		t.Errorf("it keeps %d bytes and %d of %d failures", len(said.loose), len(said.status.Failures), said.status.FailureCount)
	}
}

func TestHistory(t *testing.T) {
	h, err := parseHistory(strings.NewReader(`Avro-Json
{"type":"record","name":"Event"}
{"type":"JOB_INITED","event":{"x.JobInited":{"totalMaps":3}}}

{"type":"MAP_ATTEMPT_STARTED","event":{"x.S":{"attemptId":"attempt_7_0002_m_000000_0","startTime":1000,"trackerName":"n1","httpPort":8042,"containerId":"c2"}}}
{"type":"MAP_ATTEMPT_FAILED","event":{"x.U":{"attemptId":"attempt_7_0002_m_000000_0","finishTime":3000,"hostname":"n1","port":45454,"error":"subprocess failed with code 1"}}}
{"type":"REDUCE_ATTEMPT_KILLED","event":{"x.U":{"attemptId":"attempt_7_0002_r_000000_0","finishTime":3000,"hostname":"UNKNOWN","port":-1,"error":""}}}
{"type":"JOB_FINISHED","event":{"x.F":{"totalCounters":{"groups":[{"displayName":"G","counts":[{"displayName":"n","value":5}]}]}}}}
{"type":"MAP_ATTEMPT_FINI`), ids.Job{Cluster: 7, Sequence: 1}, testJob(t, "-mapper", "cat"))
	if err != nil || h.maps != 3 || h.counters.Get("G", "n") != 5 || len(h.attempts) != 2 {
		t.Fatalf("got %+v: %v", h, err)
	}
	failed, killed := h.attempts[0], h.attempts[1]
	if failed.ID.String() != "attempt_7_0001_m_000000_0" || failed.Ended != "exit status 1" || failed.Node != "n1:45454" ||
		failed.Container != "c2" || h.web[failed.ID] != "n1:8042" || failed.Finished.Sub(failed.Started).Seconds() != 2 {
		t.Errorf("got %+v", failed)
	}
	if killed.Outcome != stat.AttemptKilled || killed.Host != "" {
		t.Errorf("got %+v", killed)
	}
}

func TestLogContents(t *testing.T) {
	for text, want := range map[string]string{
		"LogType:stderr\nLogLength:9\nLogContents:\nlog4j:WARN no appender\nboom\n\nEnd of LogType:stderr.This log file belongs to": "boom\n",
		"LogContents:\n\nEnd of LogType:stderr": "",
		"<html>Authentication required":         "",
	} {
		if got := logContents(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestEstimateProgress(t *testing.T) {
	status := stat.Status{Reduces: 2}
	estimateProgress(&status, 0.05+0.45+0.45/4+1e-9)
	estimateProgress(&status, 0)
	if status.MapProgress != 1 || int(status.ReduceProgress*100) != 25 {
		t.Errorf("got %+v", status)
	}
}
