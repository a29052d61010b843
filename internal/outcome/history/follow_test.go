package history

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/store"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// observed notes the files that are opened, and can refuse one.
type observed struct {
	hdfsio.FS
	opened  map[string]int
	refused string
}

func (o *observed) Open(path string) (hdfsio.File, error) {
	if hdfsio.Base(path) == o.refused {
		return nil, errors.New("the store is away")
	}
	file, err := o.FS.Open(path)
	if err == nil {
		o.opened[hdfsio.Base(path)]++
	}
	return file, err
}

// stage plays the master of a job, and has a follower of it.
type stage struct {
	*testing.T
	record   Folder
	files    *observed
	snapshot Snapshot
	follower Follower
}

func newStage(t *testing.T) *stage {
	s := &stage{T: t, record: Folder{store.New(t.Context(), conf.New(), nil), "file:" + t.TempDir()}, snapshot: Snapshot{Master: 1}}
	s.files = &observed{FS: s.record.FS, opened: map[string]int{}}
	s.follower = Follower{Folder: Folder{s.files, s.record.Dir}, Stderr: true}
	s.must(s.record.SetProgress(stat.Status{JobID: mapAttempt(0).Job, State: stat.Running}))
	return s
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func mapAttempt(task int) ids.Attempt {
	return ids.Attempt{Job: ids.Job{Cluster: 1, Sequence: 1}, Task: ids.Task{Kind: ids.Map, Index: task}}
}

func chunk(task int, offset int64, text string) stat.Chunk {
	return stat.Chunk{Attempt: mapAttempt(task), Offset: offset, Bytes: []byte(text)}
}

func succeeded(task int, tail string, size int64) stat.Attempt {
	return stat.Attempt{ID: mapAttempt(task), Outcome: stat.AttemptSucceeded, Stderr: tail, StderrBytes: size}
}

func runningWith(task int, tail string, size int64, relayed bool) []Running {
	return []Running{{stat.Active{ID: mapAttempt(task), Stderr: tail, StderrBytes: size}, relayed}}
}

func (s *stage) show(chunks ...stat.Chunk) {
	if len(chunks) > 0 {
		s.snapshot.Frames++
	}
	s.snapshot.At = s.snapshot.At.AddDate(0, 0, 1)
	s.must(s.record.SetSnapshot(s.snapshot, chunks))
}

func (s *stage) journal(attempts ...stat.Attempt) {
	s.snapshot.Batches++
	s.must(s.record.AddAttempts(s.snapshot.Master, s.snapshot.Batches, attempts))
}

func (s *stage) end(state stat.State) {
	_, err := s.record.SetEnd(stat.Status{JobID: mapAttempt(0).Job, State: state})
	s.must(err)
}

func (s *stage) expect(want ...string) {
	s.Helper()
	news, err := s.follower.Next()
	s.must(err)
	var got []string
	for _, line := range news.Lines {
		if line.Skipped > 0 {
			line.Text = fmt.Sprintf("<%d>", line.Skipped)
		}
		got = append(got, fmt.Sprint(line.Attempt.Task.Index, ": ", line.Text))
	}
	for _, attempt := range news.Ended {
		got = append(got, fmt.Sprint(attempt.ID.Task.Index, " ", attempt.Outcome))
	}
	for _, active := range news.Active {
		got = append(got, fmt.Sprint(active.ID.Task.Index, " runs"))
	}
	if !slices.Equal(got, want) {
		s.Errorf("got %q, want %q", got, want)
	}
}

func TestFollowerTellsAndReadsEverythingOnce(t *testing.T) {
	s := newStage(t)
	s.expect()
	if first, second := s.record.TakeMarks(), s.record.TakeMarks(); first != (Marks{true, true}) || second != (Marks{}) {
		t.Errorf("the marks are %v, and then %v", first, second)
	}
	s.snapshot.Running, s.snapshot.Ended = runningWith(0, "a\nb", 3, true), []stat.Attempt{succeeded(1, "brief", 5)}
	s.show(chunk(0, 0, "a\nb"), chunk(1, 0, "brief"))
	s.expect("0: a", "1: brief", "1 SUCCEEDED", "0 runs")
	s.expect("0 runs")

	// The journal is ahead of the frame with the attempt's last lines.
	s.journal(succeeded(1, "brief", 5), succeeded(0, "d\n", 8))
	s.expect("0 runs")
	s.snapshot.Running, s.snapshot.Ended = nil, nil
	s.show(chunk(0, 3, "\nc\nd\n"))
	s.files.refused = frameName(2)
	if _, err := s.follower.Next(); err == nil {
		t.Error("a frame that cannot be read gives no error")
	}
	s.files.refused, s.files.opened = "", map[string]int{}
	s.expect("0: b", "0: c", "0: d", "0 SUCCEEDED")

	s.journal(stat.Attempt{ID: mapAttempt(0), Outcome: stat.AttemptLost}, succeeded(2, "last\n", 5))
	s.end(stat.Succeeded)
	s.expect("2: last", "0 LOST", "2 SUCCEEDED")
	s.expect()
	for _, name := range []string{batchName(1, 1), batchName(1, 2), frameName(2)} {
		if n := s.files.opened[name]; n != 1 {
			t.Errorf("%s was read %d times", name, n)
		}
	}
}

func TestFollowerSaysWhatItSkips(t *testing.T) {
	s := newStage(t)
	s.snapshot.Running = runningWith(0, "alf\nwhole\n", 100, false)
	s.show()
	s.expect("0 runs") // the worker has yet to send what it has kept
	s.snapshot.Running[0].Relayed = true
	s.show()
	s.expect("0: <94>", "0: whole", "0 runs")

	var want []string
	for i := range int64(keptFrames + 3) {
		s.show(chunk(0, 100+2*i, "x\n"))
		want = append(want, "0: x")
	}
	s.expect(slices.Concat([]string{"0: <6>"}, want[3:], []string{"0 runs"})...)
}

func TestAttemptsOfAMasterThatWentAreEnded(t *testing.T) {
	s := newStage(t)
	s.expect()
	s.snapshot.Running = runningWith(0, "half", 4, true)
	s.show(chunk(0, 0, "half"))
	s.expect("0 runs")
	s.journal(succeeded(1, "", 0))
	replaced := s.snapshot

	s.snapshot = Snapshot{Master: 2, Running: runningWith(2, "\xffa\n", 3, true)}
	s.show(chunk(2, 0, "\xffa\n"))
	s.expect("2: \xffa", "0: half", "1 SUCCEEDED", "0 LOST", "2 runs")
	s.must(s.record.SetSnapshot(replaced, nil))
	s.expect("2 runs")

	s.snapshot.Running = runningWith(2, "\xffa\n\xfeb", 5, false)
	s.show()
	s.end(stat.Killed)
	s.expect("2: \uFFFDb", "2 KILLED")
}

func TestADamagedSnapshotDoesNotHideTheJournal(t *testing.T) {
	for _, left := range []string{"", `{"version":2,"run`} {
		s := newStage(t)
		s.journal(succeeded(0, "said\n", 5))
		s.must(os.WriteFile(strings.TrimPrefix(s.record.Dir, "file:")+"/"+snapshotName, []byte(left), 0o600))
		s.end(stat.Failed)
		s.expect("0: said", "0 SUCCEEDED")
	}
}

func TestLinesDoNotDependOnHowStderrIsCut(t *testing.T) {
	const text = "one\n\ntwo\r\n\r10%\r20%\r\nnaïve \xff\nend"
	want := []string{"one", "", "two", "10%", "20%", "naïve \xff", "end"}
	for seed := range uint64(300) {
		random, all := rand.New(rand.NewPCG(seed, 0)), new(lines)
		var got []stat.Line
		for at := 0; at < len(text); {
			from, to := random.IntN(at+1), min(len(text), at+1+random.IntN(6))
			got, at = append(got, all.add([]stat.Chunk{chunk(0, int64(from), text[from:to])}, nil, nil)...), to
		}
		got = append(got, all.add(nil, nil, []stat.Attempt{succeeded(0, text, int64(len(text)))})...)
		if !slices.EqualFunc(got, want, func(line stat.Line, text string) bool { return line.Text == text && line.Skipped == 0 }) {
			t.Fatalf("seed %d gives %+v", seed, got)
		}
	}
}

func TestALineWithoutEndIsNotHeldForEver(t *testing.T) {
	long := strings.Repeat("x", longestLine+1)
	if got := new(lines).add([]stat.Chunk{chunk(0, 0, long)}, nil, nil); len(got) != 1 || got[0].Text != long {
		t.Errorf("got %d lines", len(got))
	}
}
