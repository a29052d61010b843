package console

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/mattn/go-runewidth"

	"bobbin/job/ids"
	"bobbin/job/stat"
)

// screen is a terminal that knows how a board erases. It fails the test if that would leave a trace.
type screen struct {
	t               *testing.T
	columns, height int

	mu    sync.Mutex
	lines []string
}

var erase = regexp.MustCompile(`^\r\x1b\[K(\x1b\[A\x1b\[K)+`)

func (s *screen) Write(frame []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := string(frame)
	if match := erase.FindStringSubmatch(text); match != nil {
		up := strings.Count(match[0], lineUp)
		kept := len(s.lines) - up
		if up >= s.height || slices.ContainsFunc(s.lines[kept:], func(line string) bool { return runewidth.StringWidth(line) > s.columns }) {
			s.t.Errorf("%d by %d is too small for %q", s.columns, s.height, s.lines[kept:])
		}
		s.lines, text = s.lines[:kept], text[len(match[0]):]
	}
	for line := range strings.Lines(text) {
		s.lines = append(s.lines, strings.TrimRight(line, " \n"))
	}
	return len(frame), nil
}

func liveOnScreen(t *testing.T, columns, height int) (live *Live, look func() string) {
	t.Setenv("LC_ALL", "C.UTF-8")
	s := &screen{t: t, columns: columns, height: height}
	live = NewLive(s, false)
	live.board.size = func() (int, int) { return columns, height }
	t.Cleanup(live.Close)
	return live, func() string {
		live.board.print("")
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Join(s.lines, "\n")
	}
}

var halfMapped = stat.Status{JobID: ids.Job{Cluster: 1, Sequence: 2}, State: stat.Running, Maps: 2, Reduces: 1, MapProgress: 0.5}

func TestStepsShareABoard(t *testing.T) {
	live, look := liveOnScreen(t, 50, 24)
	join, top, odd := live.Step("day=1 join"), live.Step("day=1 top"), live.Step("a\nb\x1b")
	join.Submitted(halfMapped.JobID, ids.App{Cluster: 1, Sequence: 1}, "")
	top.Submitted(halfMapped.JobID, ids.App{Cluster: 1, Sequence: 1}, "")
	join.Update(halfMapped)
	top.TaskStderr("one\ntwo\n")
	const above = "Running in application_1_0001\n[day=1 top] one\n[day=1 top] two\n"
	if got, want := look(), above+`day=1 join  [====>---------------]   25%  map
day=1 top   [--------------------]    0%  starting
a\x0ab\x1b  [--------------------]    0%  starting`; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	join.Finished(halfMapped.Ended(stat.Succeeded, halfMapped.Submitted, ""))
	top.Finished(halfMapped.Ended(stat.Failed, halfMapped.Submitted, "no luck"))
	odd.Close()
	if got, want := look(), above+"[day=1 join] SUCCEEDED job_1_0002 in 0s\n[day=1 top] FAILED job_1_0002 after 0s: no luck"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestABoardFitsAnyTerminal(t *testing.T) {
	for columns := 1; columns < 130; columns += 3 {
		for _, height := range []int{1, 2, 3, 6, 7, 24} {
			live, look := liveOnScreen(t, columns, height)
			var steps []*Live
			for i := range 6 {
				steps = append(steps, live.Step(fmt.Sprintf("day=2024-03-0%d 集計", i)))
			}
			steps[0].Uploading(1e6, 3e9)
			got := look()
			if columns > 20 && height == 6 && (!strings.Contains(got, "03 集計") || !strings.HasSuffix(got, "\nand 2 more")) {
				t.Errorf("%d columns:\n%s", columns, got)
			}
			for _, step := range steps {
				step.Close()
			}
			if got := look(); got != "" {
				t.Errorf("%d by %d, there is left:\n%s", columns, height, got)
			}
		}
	}
}

func TestManyStepsLeaveALineEach(t *testing.T) {
	live, look := liveOnScreen(t, 80, 10)
	var steps sync.WaitGroup
	for i := range 200 {
		steps.Go(func() {
			step := live.Step(strconv.Itoa(i))
			defer step.Close()
			step.Update(halfMapped)
			live.Plain().Warn("own")
			step.Finished(halfMapped.Ended(stat.Succeeded, halfMapped.Submitted, ""))
		})
	}
	steps.Wait()
	if got := look(); strings.Count(got, "\n") != 399 || strings.Count(got, "] SUCCEEDED") != 200 || strings.Count(got, "WARN bobbin: own") != 200 {
		t.Errorf("got:\n%s", got)
	}
}

func TestALoneJobKeepsItsBars(t *testing.T) {
	live, look := liveOnScreen(t, 40, 24)
	step := live.Step("")
	step.Update(halfMapped)
	step.Close()
	live.Info("next")
	if got, want := look(), "map     [=======>-------]   50%  2 tasks\nreduce  [---------------]    0%  1 task\nnext"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestPlainMarksEveryLineOfAStep(t *testing.T) {
	var out strings.Builder
	step := NewPlain(&out).Step("day=1 join")
	failed := halfMapped.Ended(stat.Failed, halfMapped.Submitted, "one\ntwo")
	failed.Counters.Add("Mine", "rows", 7)
	step.Submitted(failed.JobID, ids.App(failed.JobID), "")
	step.TaskStderr("three\nfour\n")
	step.Finished(failed)
	marked := regexp.MustCompile(`^(\S+ \S+ [A-Z]+ \S+: )?\[day=1 join\] `)
	for line := range strings.Lines(out.String()) {
		if !marked.MatchString(line) {
			t.Errorf("not marked: %q", line)
		}
	}
	for _, want := range []string{"] Running job: job_1_0002\n", "] two\n", "] four\n", "rows=7\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
