package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio/driver"
)

const refreshed = `version: 2
exists: refresh
properties: {mapreduce.job.queuename: q1, mapreduce.map.memory.mb: 512}
env: {DB_PASSWORD: first-secret}
steps:
  - {name: clean, input: in, mapper: a, files: lib, env: {MODE: x}}
  - {name: daily, mapper: b, output: daily, reducer: sh named.sh}
  - {name: total, input: "d*y", mapper: c, output: total}
  - {name: apart, input: other, mapper: d, output: apart}
`

func newRefreshedWorld(t *testing.T) *world {
	w := newWorld(t, refreshed)
	w.write("other/data", "o")
	w.write("lib/script", "one")
	w.write("named.sh", "one")
	w.expect("succeeded succeeded succeeded succeeded", "")
	w.ran = nil
	return w
}

func TestRefresh(t *testing.T) {
	t.Parallel()
	remove := func(name string) func(*world) {
		return func(w *world) { w.check(os.RemoveAll(filepath.Join(w.dir, name))) }
	}
	write := func(name, text string) func(*world) { return func(w *world) { w.write(name, text) } }
	edit := func(from, to string) func(*world) { return func(w *world) { w.edit("job.yaml", from, to) } }
	for name, c := range map[string]struct {
		change   func(*world)
		ran, why string
	}{
		"nothing":         {func(*world) {}, "", "daily skipped: daily is up to date"},
		"late file":       {write("in/late", "+"), "a b c", "daily would_run: input in/late is new"},
		"rewritten file":  {write("other/data", "oo"), "d", "input other/data has changed"},
		"hidden file":     {write("in/_log", "+"), "", "clean skipped: no step that runs reads it"},
		"shipped file":    {write("lib/script", "two"), "a b c", "file lib/script has changed"},
		"shipped again":   {write("lib/script", "one"), "", "up to date"},
		"compiled Python": {write("lib/__pycache__/script.pyc", "x"), "", "up to date"},
		"less shipped":    {remove("lib/script"), "a b c", "file lib/script is gone"},
		"unpacked":        {edit("files: lib", "archives: lib"), "a b c", "setting archive lib is new"},
		"named script":    {write("named.sh", "two"), "a b c", "script named.sh has changed"},
		"setting":         {edit("MODE: x", "MODE: y"), "a b c", "setting stream.addenvironment has changed"},
		"command":         {edit("mapper: c", "mapper: e"), "e", "total would_run: setting stream.map.streamprocessor has changed"},
		"queue":           {edit("q1", "q2"), "", "up to date"},
		"memory":          {edit("512", "2048"), "", "up to date"},
		"password":        {edit("first-secret", "second-secret"), "", "up to date"},
		"name":            {edit("name: clean", "name: tidy"), "", "up to date"},
		"another step":    {edit("  - {name: daily", "  - {mapper: m}\n  - {name: daily"), "a m b c", "other steps feed it now"},
		"lost part":       {remove("daily/part-1"), "a b c", `total would_run: it reads the step "daily", which is due`},
		"README":          {write("apart/README", "x"), "", "up to date"},
		"lost origin":     {remove("apart/.bobbin"), "d", "nothing says what the output was made from"},
		"garbled origin":  {write("apart/.bobbin/_origin.json", "{"), "d", "nothing says"},
		"touched input": {func(w *world) {
			w.check(os.Chtimes(filepath.Join(w.dir, "other/data"), time.Time{}, time.Unix(1, 0)))
		}, "d", "has changed"},
		"another checkout": {func(w *world) {
			moved := filepath.Join(w.TempDir(), "moved")
			w.check(os.Rename(w.dir, moved))
			w.dir = moved
			w.write("named.sh", "one")
			w.write("lib/script", "one")
		}, "", "up to date"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRefreshedWorld(t)
			c.change(w)
			w.expectInPlan(c.why)
			for _, ran := range []string{c.ran, ""} {
				_, err := w.run()
				w.check(err)
				w.expectRan(ran)
			}
			w.expectNoLitter()
		})
	}
}

func TestRefreshSeesWhichStepFeedsWhich(t *testing.T) {
	w := newWorld(t, "exists: refresh\nsteps: [{name: a, input: in, mapper: a}, {name: b, mapper: b}, {from: [b, a], mapper: c, output: out}]")
	w.expect("succeeded succeeded succeeded", "")
	w.edit("job.yaml", "[b, a]", "b")
	w.expect("succeeded succeeded succeeded", "")
	w.expectOutput("out", "in>a>b>c")
}

func TestAnOutputThatAStepNamesCountsAsItsInput(t *testing.T) {
	for _, version := range []string{"1", "2"} {
		w := newWorld(t, "version: "+version+"\nexists: refresh\nsteps: [{input: in, mapper: a, output: table}, {input: other, mapper: b, env: {T: table}, output: out}]")
		w.write("other/data", "o")
		w.expect("succeeded succeeded", "")
		w.expect("skipped skipped", "")
		w.write("in/late", "+")
		w.expect("succeeded succeeded", "")
	}
}

func TestOnlyPathsThatStartAtTheJobFileArePortable(t *testing.T) {
	s := &step{template: &conf.Job{StartDir: "/etl"}}
	for text, want := range map[string]string{
		"/etl/in":                         "./in",
		"awk -f/etl/a X=file:/etl/b/etl/": "awk -f./a X=file:./b/etl/",
		"file:///etl/in":                  "file://./in",
		"/data/etl/in /etl2/in":           "/data/etl/in /etl2/in",
	} {
		if got := s.portable(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestAGlobReadsNoOriginOrWorkingFolder(t *testing.T) {
	w := newWorld(t, `version: 2
exists: refresh
steps:
  - {input: in, mapper: a, output: days/1}
  - {input: 'days/*/*', wait: 1ms, mapper: b, output: all}
  - {input: 'days/*/*/*', mapper: c, output: deep}
`)
	w.writeOutput("days/0/more", "0")
	w.expect("succeeded succeeded succeeded", "")
	w.expectOutput("all", "0in>a>b")
	w.expectOutput("deep", "0>c")
	w.expect("skipped skipped skipped", "")
}

func TestAReasonHasNoSecretOfAnotherStep(t *testing.T) {
	w := newWorld(t, "steps: [{input: in, mapper: a}, {mapper: b, env: {API_TOKEN: first-secret}, output: out/first-secret}]")
	w.expectInPlan(`step1 would_run: the step "step2" needs it: out/<redacted> does not exist`)
}

func TestRefreshKeepsAnOutputWhoseInputIsGone(t *testing.T) {
	w := newRefreshedWorld(t)
	w.check(os.Remove(filepath.Join(w.dir, "other/data")))
	w.expect("skipped skipped skipped failed", "has no files")
	w.check(os.Remove(filepath.Join(w.dir, "other")))
	w.expect("skipped skipped skipped failed", "does not exist")
	w.expectOutput("apart", "o>d")
}

func TestAFileThatArrivesDuringTheJobIsNew(t *testing.T) {
	w := newRefreshedWorld(t)
	w.write("in/late", "+")
	w.onJob("a", func() { w.write("in/later", "+") })
	w.expect("succeeded succeeded succeeded skipped", "")
	w.expectInPlan("input in/later is new")
}

func TestAnOriginHasNoSecretOrCommand(t *testing.T) {
	w := newRefreshedWorld(t)
	text, err := os.ReadFile(filepath.Join(w.dir, "daily/.bobbin/_origin.json"))
	if w.check(err); strings.Contains(string(text), "secret") || strings.Contains(string(text), "sh named") {
		t.Errorf("it has %s", text)
	}
	w.edit("daily/.bobbin/_origin.json", `"version":1`, `"version":2`)
	w.expect("not_run not_run not_run not_run", "upgrade bobbin")
}

// What counts, and how it is summed up, is part of the format: a change would rebuild every output that users have.
func TestAnOriginOfVersion1StillHolds(t *testing.T) {
	w := newRefreshedWorld(t)
	w.check(os.Chtimes(filepath.Join(w.dir, "in/data"), time.Time{}, time.Unix(1_700_000_000, 0)))
	stored, err := os.ReadFile("testdata/origin-version1.json")
	w.check(err)
	w.write("daily/.bobbin/_origin.json", string(stored))
	w.expectInPlan("daily skipped: daily is up to date")
}

func TestEveryOperationOfARefreshFails(t *testing.T) {
	t.Parallel()
	eachFault(t, crash, func(t *testing.T, faulty *faultyFS) {
		w := newWorld(t, "exists: refresh\n"+threeSteps)
		w.expect("succeeded succeeded succeeded", "")
		w.write("in/late", "+")
		w.ran, faulty.FS = nil, w.fs
		_, _ = w.runAs(doomed(), faulty)
		begun := len(w.ran)
		_, err := w.run()
		w.check(err)
		w.expectOutput("out", "in+>a>b>c")
		if len(w.ran) > 3+min(begun, 1) { // only the job that the crash cut short may run again
			t.Errorf("the jobs were %v", w.ran)
		}
		w.expect("skipped skipped skipped", "")
		w.expectNoLitter()
	})
}

func TestTheDraftOfAnOriginIsNotPublished(t *testing.T) {
	w := newWorld(t, "exists: refresh\nsteps: [{input: in, mapper: a, output: out}]")
	w.during = func(_ context.Context, job *conf.Job) error {
		w.write(strings.TrimPrefix(job.Output, "file:"+w.dir)+"/.bobbin/"+driver.DraftPrefix+"1", "{")
		return nil
	}
	w.expect("succeeded", "")
	if left, err := os.ReadDir(filepath.Join(w.dir, "out/.bobbin")); len(left) != 1 {
		t.Errorf("it holds %v, %v", left, err)
	}
}
