package master

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/control"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store"
	"bobbin/internal/store/memory"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// theatre is a running job whose chores are done at once.
type theatre struct {
	*player
	job    *job
	record history.Folder
	shows  []Show
	relay  map[string]int // as each worker was last told
}

// newTheatre has an attempt running in each of so many workers.
func newTheatre(t *testing.T, workers, maps int, properties ...string) *theatre {
	files := store.New(t.Context(), conf.New(), nil)
	files.Mount("memory:", memory.New())
	p := &player{T: t, files: files, now: time.Unix(1e9, 0), jobs: map[ids.Job]Job{}, running: map[ids.Attempt]string{}}
	p.define(p.jobID("1"), maps, append(properties, fmt.Sprint("mapreduce.local.map.tasks.maximum=", workers)))
	config := Config{Master: 1, Local: true, Manager: p.first().Settings.Manager}
	for i := range workers {
		config.Inside = append(config.Inside, Inside{ID: fmt.Sprint(i), Node: "node", Host: "node"})
	}
	p.app = New(config)
	th := &theatre{player: p, record: p.first().Output.History, relay: map[string]int{}}
	th.tell(JobAdded{p.first()})
	if th.job = p.app.jobs[0]; len(p.running) != workers {
		t.Fatalf("%d attempts run", len(p.running))
	}
	return th
}

func (th *theatre) tell(event Event) {
	var chores []Chore
	for _, action := range th.app.Step(th.now, event) {
		switch action := action.(type) {
		case Send:
			if start := action.Order.Start; start != nil {
				th.running[start.Attempt], th.relay[action.Worker] = action.Worker, start.Relay
			} else if action.Order.Relay != nil {
				th.relay[action.Worker] = *action.Order.Relay
			}
		case Show:
			th.shows, chores = append(th.shows, action), append(chores, action)
		case Chore:
			chores = append(chores, action)
		}
	}
	for _, chore := range chores {
		th.tell(chore.Do())
	}
}

func (th *theatre) pass(d time.Duration) {
	for end := th.now.Add(d); th.now.Before(end); {
		th.now = th.now.Add(tick)
		th.tell(Tick{})
	}
}

func (th *theatre) attempt(task int) ids.Attempt {
	return ids.Attempt{Job: th.job.id, Task: ids.Task{Kind: ids.Map, Index: task}}
}

// write reports more stderr as a worker would.
func (th *theatre) write(id ids.Attempt, text string) {
	worker := th.running[id]
	size := th.app.workers[worker].running.last.StderrBytes + int64(len(text))
	report := control.Report{Progress: &control.Progress{
		Attempt: id, Stderr: text[max(0, len(text)-stat.StderrTailBytes):], StderrBytes: size, Relayed: th.relay[worker] > 0,
	}}
	if n := min(len(text), th.relay[worker]); n > 0 {
		report.Stderr = &stat.Chunk{Attempt: id, Offset: size - int64(n), Bytes: []byte(text[len(text)-n:])}
	}
	th.tell(Reported{worker, report})
}

func TestAJobThatNobodyWatchesStoresLittle(t *testing.T) {
	th := newTheatre(t, 2, 2)
	th.write(th.attempt(0), "begun\n")
	if th.pass(4 * time.Second); len(th.shows) > 0 || th.relay["0"] > 0 {
		t.Fatalf("a short job has %d snapshots, and asks for %d bytes", len(th.shows), th.relay["0"])
	}
	if th.pass(time.Minute); len(th.shows) != 1 {
		t.Fatalf("a silent job has %d snapshots", len(th.shows))
	}
	for range 3600 {
		th.write(th.attempt(0), "more\n")
		th.pass(time.Second)
	}
	if len(th.shows) > 120 || slices.ContainsFunc(th.shows, func(s Show) bool { return s.Stderr != nil }) {
		t.Errorf("an hour has %d snapshots, or frames", len(th.shows))
	}
}

func TestMarksLapse(t *testing.T) {
	th := newTheatre(t, 1, 1)
	th.pass(time.Minute)
	th.record.Mark(false)
	if th.pass(time.Second); len(th.shows) != 1 || th.relay["0"] > 0 {
		t.Errorf("a watcher gets %d snapshots, and %d bytes are asked for", len(th.shows), th.relay["0"])
	}
	th.record.Mark(true)
	if th.pass(time.Second); th.relay["0"] == 0 {
		t.Error("no stderr is asked for a follower")
	}
	if th.pass(time.Minute); len(th.shows) > 17 || th.relay["0"] > 0 {
		t.Errorf("two marks gave %d snapshots, and %d bytes are still asked for", len(th.shows), th.relay["0"])
	}
}

func TestLiveCountersCountEachTaskOnce(t *testing.T) {
	th := newTheatre(t, 2, 2)
	rows := func(n int64) counters.Set { return counters.Set{"mine": {"rows": n}} }
	th.tell(Reported{th.running[th.attempt(0)], control.Report{Ended: &stat.Attempt{ID: th.attempt(0), Outcome: stat.AttemptSucceeded, Counters: rows(100)}}})
	rerun, speculative := th.attempt(0), th.attempt(1)
	rerun.Number, speculative.Number = 1, 1
	live := th.job.liveCounters([]stat.Active{
		{ID: rerun, Progress: 0.9, Counters: rows(90)},
		{ID: th.attempt(1), Progress: 0.2, Counters: rows(20)},
		{ID: speculative, Progress: 0.3, Counters: rows(30)},
	})
	if got, kept := live.Get("mine", "rows"), th.job.ledger.totals.Get("mine", "rows"); got != 130 || kept != 100 {
		t.Errorf("%d rows are live, and %d are counted", got, kept)
	}
}

func TestPartingKeepsWhatNoJournalHas(t *testing.T) {
	th := newTheatre(t, 2, 3, "db.password=hunter2-hunter2")
	th.write(th.attempt(0), "so far hunter2-hunter2\n")
	th.tell(Reported{th.running[th.attempt(0)], control.Report{Progress: &control.Progress{Attempt: th.attempt(0), StderrBytes: 23}}})
	th.tell(Reported{th.running[th.attempt(1)], control.Report{Ended: &stat.Attempt{ID: th.attempt(1), Outcome: stat.AttemptSucceeded, Stderr: "done\n"}}})
	part(t.Context(), th.app.Parting())
	news, err := (&history.Follower{Folder: th.record}).Read(stat.Status{State: stat.Killed})
	th.must(err)
	var got []string
	for _, attempt := range news.Ended {
		got = append(got, fmt.Sprint(short(attempt.ID), " ", attempt.Outcome, " ", attempt.Stderr))
	}
	slices.Sort(got)
	if want := []string{"1/m0.0 KILLED so far <redacted>\n", "1/m1.0 SUCCEEDED done\n", "1/m2.0 KILLED "}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAKilledJobsEndHasWhatOnlyItsMasterKnew(t *testing.T) {
	th := newTheatre(t, 2, 2)
	th.pass(10 * time.Second)
	seen, err := th.record.Status()
	th.must(err)
	th.job.ledger.status.Queue, th.job.ledger.status.Masters = "etl", []stat.Master{{Node: "node"}}
	th.job.ledger.add(stat.Attempt{ID: th.attempt(0), Outcome: stat.AttemptLost})
	_, err = th.record.Decide(history.Verdict{Status: seen.Ended(stat.Killed, th.now, "killed")})
	th.must(err)
	th.pass(tick)
	for id, worker := range th.running {
		th.tell(Reported{worker, control.Report{Ended: &stat.Attempt{ID: id, Outcome: stat.AttemptKilled}}})
	}
	end, err := th.record.End()
	th.must(err)
	killed, spent := end.Counters.Get(counters.Job, counters.KilledMaps), end.Counters.Get(counters.Job, counters.MapMillis)
	if end.Queue != "etl" || len(end.Masters) != 1 || end.FailureCount != 1 || killed != 2 || spent != 2*(10*time.Second+tick).Milliseconds() {
		t.Errorf("got %+v", end)
	}
}

func TestStderrThatComesAsAMarkLapsesIsKeptForTheNextFollower(t *testing.T) {
	th := newTheatre(t, 1, 1)
	th.pass(relayAtFirst - tick)
	th.app.now = th.now.Add(tick)
	th.job.hear(th.app.workers["0"], control.Report{Stderr: &stat.Chunk{Attempt: th.attempt(0), Bytes: []byte("late\n")}})
	if th.job.marked(history.Marks{Watched: true, Followed: true}); th.job.audience.frames != 1 {
		t.Error("it is in no frame, and its worker will not send it again")
	}
}

func TestAFloodLeavesRoomForQuietAttempts(t *testing.T) {
	th := newTheatre(t, 2, 2)
	follower := history.Follower{Folder: th.record, Stderr: true}
	th.pass(tick)
	_, err := follower.Next()
	th.must(err)
	th.pass(tick)
	th.write(th.attempt(1), "quiet\n")
	const floods, line = 12, 1 << 10
	for range floods {
		th.write(th.attempt(0), strings.Repeat(strings.Repeat("x", line-1)+"\n", mostRelayed/line))
	}
	th.pass(time.Second)
	news, err := follower.Next()
	th.must(err)
	var shown, skipped int64
	for _, l := range news.Lines {
		if skipped += l.Skipped; l.Skipped == 0 && l.Attempt == th.attempt(0) {
			shown += int64(len(l.Text)) + 1
		}
	}
	if quiet := (stat.Line{Attempt: th.attempt(1), Text: "quiet"}); !slices.Contains(news.Lines, quiet) || shown > frameBudget || shown < frameBudget/2 || shown+skipped != floods*mostRelayed {
		t.Errorf("%d bytes are shown and %d skipped, in %d lines", shown, skipped, len(news.Lines))
	}
}

// The figures in docs/jobs.md.
func TestTheLoadOfALargeFollowedJobIsBounded(t *testing.T) {
	const workers = 5000
	th := newTheatre(t, workers, 100_000)
	th.record.Mark(true)
	th.pass(tick)
	text, own := string(bytes.Repeat([]byte("chatter\n"), 1<<10)), counters.Set{}
	for i := range 100 {
		own.Add("mine", fmt.Sprint("counter ", i), 1)
	}
	for id, worker := range th.running {
		th.write(id, text)
		th.app.workers[worker].running.last.Counters = own
	}
	if th.pass(5 * time.Second); len(th.shows) != 2 || th.relay["0"]*workers > 20<<20 {
		t.Errorf("%d snapshots, and %d bytes from each worker", len(th.shows), th.relay["0"])
	}
	entries, err := th.files.List(th.record.Dir)
	th.must(err)
	sizes := map[string]int64{}
	for _, entry := range entries {
		sizes[hdfsio.Base(entry.Path)] = entry.Size
	}
	t.Log(sizes)
	for name, most := range map[string]int64{"status.json": 1 << 10, "running.json": 4 << 20, "stderr-01.json": 6 << 20} {
		if size := sizes[name]; size == 0 || size > most {
			t.Errorf("%s has %d bytes", name, size)
		}
	}
}
