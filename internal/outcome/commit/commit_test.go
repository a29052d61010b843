package commit_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/outcome/commit"
)

func newOutput(t *testing.T) commit.Output {
	return commit.Output{FS: hdfsio.New(context.Background(), conf.New()), Dir: "file:" + t.TempDir() + "/out", JobID: "job_1_0001"}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, o commit.Output, attempt string, files map[string]string) {
	t.Helper()
	must(t, o.Begin(attempt))
	for name, content := range files {
		path := filepath.Join(hdfsio.LocalPath(o.AttemptDir(attempt)), name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(content), 0o666))
	}
}

// expect checks every file beside and below the output folder, and that no working folder is left.
func expect(t *testing.T, o commit.Output, want map[string]string) {
	t.Helper()
	got, root := map[string]string{}, os.DirFS(hdfsio.LocalPath(hdfsio.Dir(o.Dir)))
	must(t, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if working, _ := filepath.Match("_temporary*", filepath.Base(path)); working {
			t.Errorf("%s is left", path)
		}
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(root, path)
		got[path] = string(content)
		return err
	}))
	if !maps.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func finish(o commit.Output) error {
	if _, err := o.Publish(true); err != nil {
		return err
	}
	return o.Release()
}

func TestExactlyOneJobClaimsAFolder(t *testing.T) {
	o := newOutput(t)
	var winners atomic.Int32
	var jobs sync.WaitGroup
	for _, id := range []string{"job_1_1", "job_1_2", "job_1_3", "job_1_4"} {
		jobs.Go(func() {
			rival := commit.Output{FS: o.FS, Dir: o.Dir, JobID: id}
			var exists *commit.ExistsError
			if err := rival.Claim(); err == nil {
				winners.Add(1)
				if err := errors.Join(rival.Claim(), finish(rival)); err != nil {
					t.Error(err)
				}
			} else if _, abortErr := rival.Abort(); !errors.As(err, &exists) || abortErr != nil {
				t.Error(err, abortErr)
			}
		})
	}
	jobs.Wait()
	if winners.Load() != 1 {
		t.Fatalf("%d jobs claimed the folder", winners.Load())
	}
	expect(t, o, map[string]string{"out/_SUCCESS": ""})
}

func TestTheFirstAttemptToCommitStands(t *testing.T) {
	o := newOutput(t)
	must(t, o.Claim())
	write(t, o, "first", map[string]string{"part-0": "first"})
	write(t, o, "second", map[string]string{"part-0": "second"})
	write(t, o, "late", map[string]string{"part-1": "late"})
	must(t, o.Commit("first", "task_0"))
	must(t, o.Commit("second", "task_0"))
	if tasks, err := o.Committed(); err != nil || !slices.Equal(tasks, []string{"task_0"}) {
		t.Fatal(tasks, err)
	}
	must(t, finish(o))
	if o.Commit("late", "task_1") == nil || o.Begin("later") == nil {
		t.Error("a straggler wrote after the job's end")
	}
	expect(t, o, map[string]string{"out/_SUCCESS": "", "out/part-0": "first"})
}

func TestFilesOfOneNameAreAllKept(t *testing.T) {
	o := newOutput(t)
	must(t, o.Claim())
	write(t, o, "a", map[string]string{"k/same": "x", "k/a.gz": "a"})
	write(t, o, "b", map[string]string{"k/same": "x", "k/a.gz": "b"})
	must(t, o.Commit("a", "task_1_1_m_000000"))
	_, err := o.Publish(false)
	must(t, err)
	// Which task comes second is a race otherwise.
	must(t, o.FS.Rename(o.AttemptDir("b"), hdfsio.Join(o.Dir, "_temporary", o.JobID, "publishing", "task_1_1_m_000001")))
	if published, err := o.Publish(false); err != nil || published.Clashes != 1 {
		t.Fatal(published, err)
	}
	must(t, o.Release())
	expect(t, o, map[string]string{"out/k/same": "x", "out/k/a.gz": "a", "out/k/m-000001-a.gz": "b"})
}

// dying is the file system of a process that dies after some number of changes.
type dying struct {
	hdfsio.FS
	left atomic.Int32
}

var errDead = errors.New("dead")

func (d *dying) change(do func() error) error {
	if d.left.Add(-1) < 0 {
		return errDead
	}
	return do()
}

func (d *dying) Rename(from, to string) error {
	return d.change(func() error { return d.FS.Rename(from, to) })
}
func (d *dying) RemoveAll(path string) error {
	return d.change(func() error { return d.FS.RemoveAll(path) })
}
func (d *dying) Create(path string, perm fs.FileMode) (hdfsio.Writer, error) {
	if d.left.Add(-1) < 0 {
		return nil, errDead
	}
	return d.FS.Create(path, perm)
}

func TestAMasterMayDieAtEachStepOfItsCommit(t *testing.T) {
	whole := map[string]string{"out/_SUCCESS": "", "out/part-0": "0", "out/part-1": "1", "out/side/a": "a", "out/side/b": "b"}
	for steps, died := int32(0), true; died; steps++ {
		for _, givenUp := range []bool{false, true} {
			o := newOutput(t)
			must(t, o.Claim())
			write(t, o, "0", map[string]string{"part-0": "0", "side/a": "a"})
			write(t, o, "1", map[string]string{"part-1": "1", "side/b": "b"})
			must(t, errors.Join(o.Commit("0", "task_0"), o.Commit("1", "task_1")))
			first := &dying{FS: o.FS}
			first.left.Store(steps)
			if died = finish(commit.Output{FS: first, Dir: o.Dir, JobID: o.JobID}) != nil; !died {
				expect(t, o, whole)
				continue
			}
			want := whole
			if !givenUp {
				must(t, errors.Join(o.Claim(), finish(o)))
			} else if complete, err := o.Abort(); err != nil {
				t.Fatal(err)
			} else if !complete {
				want = nil
			}
			expect(t, o, want)
		}
	}
}
