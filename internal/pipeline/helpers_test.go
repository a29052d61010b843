package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/store"
)

// TestMain keeps the tests' files in memory where it can, since they make thousands of folders and flush each replacement.
func TestMain(m *testing.M) {
	if dir, err := os.MkdirTemp("/dev/shm", "pipeline"); err == nil {
		defer os.RemoveAll(dir)
		_ = os.Setenv("TMPDIR", dir)
	}
	m.Run()
}

// deadPID is above any system's limit.
const deadPID = 1 << 30

// world is a folder with a job file in it, and a cluster whose jobs join their
// input into two part files and add their mapper's name.
type world struct {
	*testing.T
	dir     string
	fs      FS
	lastErr error // of expect
	options Options
	each    []string
	rests   int

	mu          sync.Mutex
	ran, killed []string
	commits     func() // what a job still does when it is killed too late
	// during is called between a job's two part files. Its error fails the job.
	during func(ctx context.Context, job *conf.Job) error
}

func newWorld(t *testing.T, jobFile string) *world {
	w := &world{T: t, dir: t.TempDir(), fs: store.New(context.Background(), conf.New(), nil)}
	if !strings.HasPrefix(jobFile, "version") {
		jobFile = "version: 1\n" + jobFile
	}
	w.write("job.yaml", jobFile)
	w.write("in/data", "in")
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(name, content string) {
	path := filepath.Join(w.dir, name)
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.check(os.WriteFile(path, []byte(content), 0o600))
}

func (w *world) writeOutput(dir, content string) {
	w.write(dir+"/part-0", content)
	w.write(dir+"/part-1", ".")
	w.write(dir+"/"+successMarker, "")
}

// read returns what writeOutput or a job left in a folder, or says what is wrong with it.
func read(dir string) string {
	if _, err := os.Stat(dir); err != nil {
		return "absent"
	}
	var content []byte
	for _, name := range []string{"part-0", "part-1", successMarker} {
		b, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return "partial"
		}
		content = append(content, b...)
	}
	return strings.TrimSuffix(string(content), ".")
}

func (w *world) output(name string) string { return read(filepath.Join(w.dir, name)) }

func (w *world) expectOutput(name, want string) {
	w.Helper()
	if got := w.output(name); got != want {
		w.Errorf("%s is %q, want %q", name, got, want)
	}
}

// hidden returns the folders that runs have made for themselves.
func (w *world) hidden() (dirs []string) {
	w.check(filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.Contains(path[len(w.dir):], "_bobbin") {
			dirs = append(dirs, path)
		}
		return err
	}))
	return dirs
}

func (w *world) expectNoLitter() {
	w.Helper()
	if dirs := w.hidden(); len(dirs) > 0 {
		w.Errorf("left behind: %v", dirs)
	}
}

func (w *world) runAs(me holder, fsys FS) (Report, error) {
	files, err := conf.LoadJobFiles(filepath.Join(w.dir, "job.yaml"), conf.New(), nil, w.each, func(string) string { return "" })
	if err != nil {
		return Report{}, err
	}
	quiet := func(string) {}
	return Runner{Options: w.options, FS: fsys, Cluster: fakeCluster{w, fsys}, Info: quiet, Warn: quiet, me: me}.Run(w.Context(), files...)
}

func (w *world) run() (Report, error) { return w.runAs(holder{}, w.fs) }

// expect runs the job file and compares the error, and the outcomes of the steps or of a backfill's runs.
func (w *world) expect(outcomes, problem string) {
	w.Helper()
	report, err := w.run()
	var got []string
	for _, s := range report.Steps {
		got = append(got, string(s.Outcome))
	}
	for _, r := range report.Runs {
		got = append(got, string(r.Outcome))
	}
	if strings.Join(got, " ") != outcomes || (err == nil) != (problem == "") || !strings.Contains(fmt.Sprint(err), problem) {
		w.Fatalf("got %v and %v, want [%s] and %q", got, err, outcomes, problem)
	}
	w.lastErr = err
}

func (w *world) failOnce(mapper string) {
	w.during = func(_ context.Context, job *conf.Job) error {
		if job.Map.Command != mapper {
			return nil
		}
		w.during = nil
		return errors.New("the job failed")
	}
}

type fakeCluster struct {
	*world
	fsys hdfsio.FS
}

func (c fakeCluster) Check(job *conf.Job) error {
	if job.Map.Command == "unfit" {
		return errors.New("it cannot run")
	}
	return nil
}

func (c fakeCluster) Kill(_ context.Context, jobID string) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.killed = append(c.killed, jobID); c.commits != nil {
		c.commits()
		return true, nil
	}
	return false, nil
}

func (c fakeCluster) Rest() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rests++
}

func (c fakeCluster) Run(ctx context.Context, _ string, job *conf.Job, announce func(string) error) (Result, error) {
	files, _, err := hdfsio.ListInputs(c.fsys, hdfsio.ReadSettings(job.Props.Read()), job.Inputs)
	if err != nil {
		return Result{}, err
	}
	var content []byte
	for _, file := range files {
		b, err := os.ReadFile(hdfsio.LocalPath(file.Path))
		if err != nil {
			return Result{}, err
		}
		content = append(content, strings.TrimSuffix(string(b), ".")...)
	}
	if err := announce("job_" + job.Map.Command); err != nil {
		return Result{}, err
	}
	c.mu.Lock()
	c.ran = append(c.ran, job.Map.Command)
	c.mu.Unlock()
	if taken, _ := hdfsio.Exists(c.fs, job.Output); taken {
		c.Errorf("%s exists before its job", job.Output)
	}
	// Unlike a real job, this one makes its folder again whenever that has gone.
	put := func(name, text string) error {
		if err := c.fsys.MkdirAll(job.Output, 0); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(hdfsio.LocalPath(job.Output), name), []byte(text), 0o600)
	}
	err = put("part-0", string(content)+">"+job.Map.Command)
	if err == nil && c.during != nil {
		err = c.during(ctx, job)
	}
	if err == nil {
		err = put("part-1", ".")
	}
	if err == nil {
		err = put(successMarker, "")
	}
	return Result{}, err
}

func (w *world) timesRun(mapper string) int {
	return len(slices.DeleteFunc(slices.Clone(w.ran), func(m string) bool { return m != mapper }))
}

// expectRan compares the mappers of the jobs since its last call, in any order.
func (w *world) expectRan(mappers string) {
	w.Helper()
	if got, want := slices.Sorted(slices.Values(w.ran)), slices.Sorted(strings.FieldsSeq(mappers)); !slices.Equal(got, want) {
		w.Errorf("the jobs were %v, want %v", got, want)
	}
	w.ran = nil
}

func (w *world) edit(name, from, to string) {
	w.Helper()
	text, err := os.ReadFile(filepath.Join(w.dir, name))
	if w.check(err); !strings.Contains(string(text), from) {
		w.Fatalf("%s lacks %q", name, from)
	}
	w.write(name, strings.Replace(string(text), from, to, 1))
}

// snapshot describes every file and folder.
func (w *world) snapshot() (all string) {
	w.check(filepath.Walk(w.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			all += fmt.Sprintln(path, info.Size(), info.ModTime())
		}
		return err
	}))
	return all
}

// plan returns a line for each step of a dry run, which must change nothing. Paths start at the world's folder.
func (w *world) plan() (lines string) {
	w.Helper()
	before := w.snapshot()
	w.options.DryRun = true
	report, _ := w.run()
	if w.options.DryRun = false; w.snapshot() != before {
		w.Errorf("a dry run changed\n%s\nto\n%s", before, w.snapshot())
	}
	for _, r := range append(report.Runs, RunReport{Steps: report.Steps}) {
		for _, s := range r.Steps {
			lines += fmt.Sprintf("%s %s: %s\n", strings.Join(append(slices.Clone(r.Each), s.Name), " "), s.Outcome, s.Reason)
		}
	}
	return strings.NewReplacer("file:"+w.dir+"/", "", w.dir+"/", "").Replace(lines)
}

func (w *world) expectInPlan(parts ...string) {
	w.Helper()
	plan := w.plan()
	for _, part := range parts {
		if !strings.Contains(plan, part) {
			w.Errorf("the plan lacks %q:\n%s", part, plan)
		}
	}
}

func (w *world) onJob(mapper string, do func()) {
	w.during = func(_ context.Context, job *conf.Job) error {
		if job.Map.Command == mapper {
			do()
		}
		return nil
	}
}
