package master

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/internal/app/control"
	"bobbin/internal/store"
	"bobbin/internal/store/memory"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// inquirer plays a job of two maps, the first of which runs in the master.
type inquirer struct{ *player }

func newInquirer(t *testing.T, properties ...string) inquirer {
	files := store.New(t.Context(), conf.New(), nil)
	files.Mount("memory:", memory.New())
	p := inquirer{&player{T: t, files: files, now: time.Unix(1e9, 0), jobs: map[ids.Job]Job{}}}
	p.define(p.jobID("1"), 2, properties)
	p.play("master 1", "do claim 1")
	return p
}

func (p inquirer) play(lines ...string) {
	for _, line := range lines {
		words := strings.Fields(line)
		p.run(words[0], words[1:])
	}
}

func (p inquirer) job() *job { return p.app.jobs[0] }

// end ends the attempt that runs in the master.
func (p inquirer) end(ended stat.Attempt, search executor.Search) {
	ended.ID, ended.Shuffle = p.app.workers[p.worker("1")].running.id, "port"
	p.step(Reported{p.worker("1"), control.Report{Ended: &ended, Search: search}})
}

func (p inquirer) briefing(index int) control.Start {
	start := control.Start{Attempt: ids.Attempt{Task: ids.Task{Index: index}}}
	p.job().brief(&start)
	return start
}

func TestRejectedRecordsCountOnceForTheWholeJob(t *testing.T) {
	p := newInquirer(t, "bobbin.bad.records.max=3", "mapreduce.job.reduces=1")
	p.end(stat.Attempt{Outcome: stat.AttemptSucceeded, Rejected: []int64{4, 9}}, executor.Search{})
	check := func(when string) {
		t.Helper()
		if again := p.briefing(0); again.SetsAside || !slices.Equal(again.Without, []int64{4, 9}) {
			t.Errorf("%s, a map that runs again is told %+v", when, again)
		}
		if other := p.briefing(1); !other.SetsAside || other.Room != 1 {
			t.Errorf("%s, another map is told %+v", when, other)
		}
	}
	check("at first")
	p.job().ledger.add(stat.Attempt{Outcome: stat.AttemptSucceeded, Accepted: true, Rejected: []int64{4, 9}})
	check("after a second run")
	p.play("wait 2s", "do journal 1", "master 2", "do claim 1")
	check("under a second master")
}

func TestMapsThatUsedTheSameRoomFailTheJob(t *testing.T) {
	p := newInquirer(t, "bobbin.bad.records.max=3")
	for range 2 {
		p.end(stat.Attempt{Outcome: stat.AttemptSucceeded, Rejected: []int64{4, 9}, BadRecord: &stat.BadRecord{Text: "nine"}}, executor.Search{Ended: "exit status 1"})
	}
	status := p.job().verdict.Status
	if text := status.Explanation(); status.State != stat.Failed || !strings.Contains(text, "more than 3 bad record(s)") || !strings.Contains(text, "nine") {
		t.Errorf("the job is %s: %s", status.State, text)
	}
}

func TestTheLastFailureHasTheBestFinding(t *testing.T) {
	found := &stat.BadRecord{Where: "lines 3 to 9"}
	for name, last := range map[string]stat.Attempt{
		"found nothing":  {Outcome: stat.AttemptFailed, Ended: "exit status 1", Stderr: "no good"},
		"found the same": {Outcome: stat.AttemptFailed, Ended: "exit status 1", Stderr: "no good", BadRecord: found},
	} {
		p := newInquirer(t, "mapreduce.map.maxattempts=2")
		p.end(stat.Attempt{Outcome: stat.AttemptFailed, Ended: "exit status 1", Stderr: "no good", BadRecord: found}, executor.Search{Ended: "exit status 1", To: 9})
		if next := p.briefing(0).Search; next.To != 9 || next.Retries != 0 {
			t.Errorf("the next attempt is told %+v", next)
		}
		for p.app.workers[p.worker("1")].running.id.Task.Index != 0 {
			p.end(stat.Attempt{Outcome: stat.AttemptSucceeded}, executor.Search{})
		}
		p.end(last, executor.Search{})
		blamed, _ := p.job().verdict.Status.Blamed()
		if got := fmt.Sprint(blamed.Ended, blamed.Stderr, blamed.BadRecord); got != fmt.Sprint("exit status 1", "no good", found) {
			t.Errorf("after an attempt that %s, the job blames %s", name, got)
		}
	}
}
