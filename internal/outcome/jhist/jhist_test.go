package jhist

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store"
	"bobbin/internal/store/memory"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

var jobID = ids.Job{Cluster: 7, Sequence: 2}

func propsOf(settings ...string) *conf.Config {
	props := conf.New()
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		props.Set(name, value, "-D")
	}
	return props
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site has a history server's folder on one store, and a job's record on another.
type site struct {
	Job
	files  *store.FS
	record history.Folder
}

func newSite(t testing.TB, folders driver.Driver, maps int, settings ...string) site {
	props := propsOf(append(settings, "mapreduce.jobhistory.intermediate-done-dir=hdfs://server/done")...)
	s := site{Job{Record: "hdfs://records/" + jobID.String(), Props: props, Splits: make([]hdfsio.Split, maps)}, store.New(t.Context(), props, nil), history.Folder{}}
	s.files.Mount("hdfs://records", memory.New())
	s.files.Mount("hdfs://server", folders)
	s.record = history.Folder{FS: s.files, Dir: s.Record}
	must(t, errors.Join(s.files.MkdirAll(s.Record, 0o700), s.files.MkdirAll("hdfs://server/done", 0o777)))
	return s
}

func (s site) end(t testing.TB, end stat.Status) {
	end.JobID, end.User, end.Submitted, end.Finished = jobID, "alice", time.UnixMilli(1000), time.UnixMilli(9000)
	_, err := s.record.SetEnd(end)
	must(t, err)
}

// written returns the server's files by the ends of their names.
func (s site) written(t testing.TB) map[string]string {
	entries, err := s.files.List("hdfs://server/done/alice")
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		file, err := s.files.Open(entry.Path)
		must(t, err)
		content, err := io.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		if files[entry.Path[strings.LastIndexByte(entry.Path, '.'):]] = string(content); entry.Mode != 0o640 {
			t.Errorf("%s has the mode %v", entry.Path, entry.Mode)
		}
	}
	return files
}

func attempt(kind ids.Kind, index, number int, outcome stat.Outcome) stat.Attempt {
	return stat.Attempt{
		ID: ids.Attempt{Job: jobID, Task: ids.Task{Kind: kind, Index: index}, Number: number}, Outcome: outcome, Accepted: outcome == stat.AttemptSucceeded,
		Node: "n1:45454", Started: time.UnixMilli(2000), Finished: time.UnixMilli(3000), Counters: counters.Set{counters.Task: {counters.MapInputRecords: 5}},
		Command: "HUSH", Input: "HUSH", Cause: "HUSH", Stderr: "HUSH", Notices: []string{"HUSH"},
	}
}

const asJSON = "mapreduce.jobhistory.jhist.format=json"

func TestAFailedJobIsToldWithoutItsUsersText(t *testing.T) {
	s := newSite(t, memory.New(), 3, asJSON, "db.password=HUSH", "mapreduce.job.acl-view-job=bob")
	loser, culprit := attempt(ids.Map, 0, 1, stat.AttemptSucceeded), attempt(ids.Map, 1, 0, stat.AttemptFailed)
	loser.Accepted, culprit.Ended = false, "exit status 3 from `HUSH`"
	first := attempt(ids.Map, 0, 0, stat.AttemptSucceeded)
	must(t, s.record.AddAttempts(1, 1, []stat.Attempt{first, loser, {ID: first.ID, Outcome: stat.AttemptLost}, attempt(ids.Map, 9, 0, stat.AttemptFailed)}))
	must(t, s.record.AddAttempts(2, 1, []stat.Attempt{attempt(ids.Map, 0, 1000, stat.AttemptSucceeded), attempt(ids.Reduce, 0, 1000, stat.AttemptLost)}))
	s.end(t, stat.Status{
		State: stat.Failed, Name: "a,b", Reduces: 1, Diagnostics: "HUSH", Failures: []stat.Attempt{culprit}, Culprit: culprit.ID, Queue: "root.etl",
		Masters: []stat.Master{{Container: "container_7_0001_01_000001"}, {Container: "container_7_0001_02_000001"}},
	})
	for range 2 { // as when a master and a client both do it
		must(t, Add(t.Context(), s.files, s.Job))
	}
	files := s.written(t)
	if all := fmt.Sprint(files); len(files) != 3 || strings.Contains(all, "HUSH") || IsDue(s.record) {
		t.Errorf("got %s", all)
	}
	var got []string
	must(t, Read(strings.NewReader(files[".jhist"]), func(e Event) {
		subject := e.AttemptID
		if subject == "" {
			subject = e.TaskID
		}
		_, subject, _ = strings.Cut(subject, "0002_")
		why, _, _ := strings.Cut(e.Error, ".")
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(e.Type, subject, why, e.ApplicationAttemptID, e.JobQueueName, e.ACLs["mapreduce.job.acl-view-job"])), " "))
	}))
	want := []string{
		"AM_STARTED appattempt_7_0001_000001", "AM_STARTED appattempt_7_0001_000002", "JOB_SUBMITTED root.etl bob", "JOB_INITED",
		"TASK_STARTED m_000000", "MAP_ATTEMPT_STARTED m_000000_0", "MAP_ATTEMPT_FINISHED m_000000_0", "TASK_FINISHED m_000000",
		"MAP_ATTEMPT_STARTED m_000000_1", "MAP_ATTEMPT_KILLED m_000000_1 it was no longer needed",
		"MAP_ATTEMPT_STARTED m_000000_1000", "MAP_ATTEMPT_KILLED m_000000_0 its output was lost", "MAP_ATTEMPT_FINISHED m_000000_1000", "TASK_FINISHED m_000000",
		"TASK_STARTED r_000000", "REDUCE_ATTEMPT_STARTED r_000000_1000", "REDUCE_ATTEMPT_KILLED r_000000_1000 its container or its node was lost",
		"TASK_STARTED m_000001", "MAP_ATTEMPT_STARTED m_000001_0", "MAP_ATTEMPT_FAILED m_000001_0 exit status 3", "TASK_FAILED m_000001 exit status 3",
		"TASK_STARTED m_000002", "TASK_FAILED m_000002 the job has ended", "TASK_FAILED r_000000 the job has ended", "JOB_FAILED",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if line := files[".summary"]; !strings.Contains(line, "failedMaps=1,failedReduces=0,killedMaps=1,killedReduces=1,user=alice,queue=root.etl,status=FAILED") ||
		!strings.HasSuffix(line, `jobName=a\,b`) {
		t.Errorf("the summary is %q", line)
	}
}

func TestAMapThatRanAgainCountsOnce(t *testing.T) {
	s := newSite(t, memory.New(), 2, asJSON)
	must(t, s.record.AddAttempts(1, 1, []stat.Attempt{
		attempt(ids.Map, 0, 0, stat.AttemptSucceeded), attempt(ids.Map, 1, 0, stat.AttemptSucceeded), attempt(ids.Map, 0, 1, stat.AttemptSucceeded),
	}))
	s.end(t, stat.Status{State: stat.Succeeded})
	must(t, Add(t.Context(), s.files, s.Job))
	var last Event
	must(t, Read(strings.NewReader(s.written(t)[".jhist"]), func(e Event) { last = e }))
	if last.Type != "JOB_FINISHED" || last.FinishedMaps != 2 || last.TotalCounters.Set().Get(counters.Task, counters.MapInputRecords) != 10 ||
		last.MapCounters.Groups[0].Name != TaskGroup || last.MapCounters.Groups[0].Counts[0].Name != "MAP_INPUT_RECORDS" {
		t.Errorf("got %+v", last)
	}
}

func TestATaskThatStartedAfterAKillDoesNotEndBeforeThat(t *testing.T) {
	s := newSite(t, memory.New(), 1, asJSON)
	late := attempt(ids.Map, 0, 0, stat.AttemptKilled)
	late.Started, late.Finished = time.UnixMilli(9500), time.UnixMilli(9900)
	must(t, s.record.AddAttempts(1, 1, []stat.Attempt{late}))
	s.end(t, stat.Status{State: stat.Killed})
	must(t, Add(t.Context(), s.files, s.Job))
	ends := map[string]int64{}
	must(t, Read(strings.NewReader(s.written(t)[".jhist"]), func(e Event) { ends[e.Type] = e.FinishTime }))
	if ends["TASK_FAILED"] != 9900 {
		t.Errorf("got %v", ends)
	}
}

func TestCountersKeepWithinTheServersLimits(t *testing.T) {
	for groups, want := range map[int]int{1: 118, 200: 48} {
		set := counters.Set{counters.Task: {counters.SpilledRecords: 1}, TaskGroup: {"impostor": 1}}
		for i := range 200 {
			set.Add(fmt.Sprint("g", i%groups), fmt.Sprint("c", i), 1)
		}
		names := newNamer(propsOf("mapreduce.job.counters.max=500", "mapreduce.job.counters.groups.max=500"))
		if got := names.convert(set).Set(); got.Len() != want+1 || got[TaskGroup] != nil || names.convert(counters.Set{"late": {"c": 1}}).Groups != nil {
			t.Errorf("%d groups: %d counters are kept", groups, got.Len())
		}
	}
}

func TestFileName(t *testing.T) {
	for _, c := range []struct{ name, limit, want string }{
		{"map.py", "50", "map.py"},
		{"", "50", "NA"},
		{"a-b c/d:e%2D.jhist", "50", "a%2Db+c%2Fd%3Ae%252D%2Ejhist"},
		{"aéé", "12", "a%C3%A9"},
		{strings.Repeat("x", 300), "1000", strings.Repeat("x", 199)},
	} {
		j := Job{Props: propsOf("mapreduce.jobhistory.jobname.limit=" + c.limit), Splits: make([]hdfsio.Split, 3), end: stat.Status{
			JobID: jobID, Name: c.name, User: "a-l", Queue: "root.q", State: stat.Killed, Reduces: 1, Submitted: time.UnixMilli(1000), Finished: time.UnixMilli(9000),
		}}
		got := j.fileName()
		if maps, reduces := TasksIn("/a-b/" + got); got != "job_7_0002-1000-a%2Dl-"+c.want+"-9000-3-1-KILLED-root.q-9000.jhist" || len(got) > maxFileName || maps != 3 || reduces != 1 {
			t.Errorf("%q: got %s", c.name, got)
		}
	}
}

func TestJavaUTF(t *testing.T) {
	if got := javaUTF("a\x00é😀"); !bytes.Equal(got, []byte("\x00\x0ba\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80")) {
		t.Errorf("got %x", got)
	}
}

func TestURL(t *testing.T) {
	for settings, want := range map[string]string{
		"":                  "http://own:19888",
		"address=jhs:10020": "http://jhs:19888",
		"address=jhs:10020 webapp.address=other:80":                          "http://jhs:80",
		"address=0.0.0.0:10020 webapp.address=web:80":                        "http://web:80",
		"address=jhs webapp.address=web:80 http.policy=HTTPS_ONLY":           "https://jhs:19890",
		"address=[::1]:1 webapp.https.address=[::]:2 http.policy=HTTPS_ONLY": "https://[::1]:2",
		"address=jhs:1 http.policy=https_only":                               "https://jhs:19890",
	} {
		var given []string
		for setting := range strings.FieldsSeq(settings) {
			given = append(given, "mapreduce.jobhistory."+setting)
		}
		if got := ReadServer(propsOf(given...)).URL(jobID, "own"); got != want+"/jobhistory/job/job_7_0002" {
			t.Errorf("%s: got %s", settings, got)
		}
	}
}

func TestNothingIsWrittenWithoutAServer(t *testing.T) {
	s := newSite(t, memory.New(), 1)
	s.end(t, stat.Status{State: stat.Killed})
	must(t, s.files.Remove("hdfs://server/done"))
	must(t, Add(t.Context(), s.files, s.Job))
	if _, err := s.files.Stat("hdfs://server/done"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder was made: %v", err)
	}
}

type squatted struct{ *memory.Tree }

func (s squatted) Stat(ctx context.Context, name string) (driver.Info, error) {
	info, err := s.Tree.Stat(ctx, name)
	if name == "/done/alice" {
		info.Owner = "bob"
	}
	return info, err
}

func TestAnotherUsersFolderGetsNothing(t *testing.T) {
	s := newSite(t, squatted{memory.New()}, 1)
	s.end(t, stat.Status{State: stat.Killed})
	must(t, s.files.MkdirAll("hdfs://server/done/alice", 0o777))
	if err := Add(t.Context(), s.files, s.Job); !strings.Contains(fmt.Sprint(err), "belongs to bob") || len(s.written(t)) > 0 {
		t.Errorf("got %v", err)
	}
}

type hanging struct{ *memory.Tree }

func (hanging) Put(ctx context.Context, _ string, _ driver.PutOptions, _ func(io.Writer) error) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func TestAFolderThatHangsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, hanging{memory.New()}, 1)
		s.end(t, stat.Status{State: stat.Killed})
		if err := Add(t.Context(), s.files, s.Job); !strings.Contains(fmt.Sprint(err), "too slow") || IsDue(s.record) {
			t.Errorf("got %v", err)
		}
	})
}

// discarding keeps a benchmark's memory to that of the writer.
type discarding struct{ *memory.Tree }

func (discarding) Put(_ context.Context, _ string, _ driver.PutOptions, fill func(io.Writer) error) error {
	return fill(io.Discard)
}

func BenchmarkAdd100000Tasks(b *testing.B) {
	const batches, each = 50, 2000
	s := newSite(b, discarding{memory.New()}, batches*each)
	for number := range batches {
		attempts := make([]stat.Attempt, each)
		for i := range attempts {
			attempts[i] = attempt(ids.Map, number*each+i, 0, stat.AttemptSucceeded)
			for _, name := range EnumGroups[TaskGroup].Shared {
				attempts[i].Counters.Add(counters.Task, name, 1<<20)
			}
		}
		must(b, s.record.AddAttempts(1, number+1, attempts))
	}
	s.end(b, stat.Status{State: stat.Succeeded})
	for b.Loop() {
		must(b, Add(b.Context(), s.files, s.Job))
	}
}
