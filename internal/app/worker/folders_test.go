package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/job/ids"
	"bobbin/staging"
)

func TestAnAttemptsFoldersPassOverABadDiskAndAreAllRemoved(t *testing.T) {
	dirs := []string{filepath.Join(t.TempDir(), "gone"), t.TempDir(), t.TempDir()}
	folders, _ := NewFolders(&staging.Spec{}, &conf.Job{Props: conf.New()}, nil, "", nil)
	used := map[string]int{}
	for range 60 {
		_, err := folders.Run(t.Context(), dirs, executor.Attempt{}, func(_ context.Context, a executor.Attempt) (executor.Result, error) {
			used[filepath.Dir(a.WorkDir)]++
			if len(a.OtherScratchDirs) != 2 || slices.Contains(a.OtherScratchDirs, a.ScratchDir) {
				t.Fatalf("spills go to %s and %q", a.ScratchDir, a.OtherScratchDirs)
			}
			return executor.Result{}, os.Mkdir(a.OtherScratchDirs[1], 0o700)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, dir := range dirs[1:] {
		if left, _ := os.ReadDir(dir); len(left) > 0 || used[dir] == 0 {
			t.Errorf("%s was used %d times, and holds %v", dir, used[dir], left)
		}
	}
}

func TestAttemptsThatChangeASharedFileSideBySideFail(t *testing.T) {
	start, scratch := t.TempDir(), t.TempDir()
	shared := filepath.Join(t.TempDir(), "file")
	if err := errors.Join(os.WriteFile(shared, nil, 0o600), os.Symlink(shared, filepath.Join(start, "buffer"))); err != nil {
		t.Fatal(err)
	}
	job := &conf.Job{Props: conf.New(), Map: conf.Phase{Command: "tee buffer"}}
	folders, err := NewFolders(&staging.Spec{StartDir: start}, job, nil, scratch, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	run := func(number int, body func(executor.Attempt) error) error {
		_, err := folders.Run(t.Context(), []string{scratch}, executor.Attempt{ID: ids.Attempt{Task: ids.Task{Index: number}}},
			func(_ context.Context, a executor.Attempt) (executor.Result, error) {
				return executor.Result{}, body(a)
			})
		return err
	}
	change := func(a executor.Attempt) error {
		return os.Chtimes(filepath.Join(a.WorkDir, "buffer"), time.Time{}, time.Unix(int64(a.ID.Task.Index), 0))
	}
	if err := run(1, change); err != nil {
		t.Errorf("alone: %v", err)
	}
	var inner error
	outer := run(2, func(executor.Attempt) error { inner = run(3, change); return nil })
	for _, err := range []error{inner, outer} {
		if err == nil || !strings.Contains(err.Error(), "buffer changed while") {
			t.Errorf("side by side: %v", err)
		}
	}
}

func TestAnAttemptThatRunsAgainKeepsItsFolder(t *testing.T) {
	scratch, job := t.TempDir(), &conf.Job{Props: conf.New(), Map: conf.Phase{Command: "cat"}}
	folders, err := NewFolders(&staging.Spec{StartDir: t.TempDir()}, job, nil, scratch, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	run := func(number int, meanwhile func()) {
		_, err := folders.Run(t.Context(), []string{scratch}, executor.Attempt{ID: ids.Attempt{Task: ids.Task{Index: number}}},
			func(_ context.Context, a executor.Attempt) (executor.Result, error) {
				meanwhile()
				return executor.Result{}, os.Mkdir(filepath.Join(a.WorkDir, "mine"), 0o700)
			})
		if err != nil {
			t.Errorf("task %d: %v", number, err)
		}
	}
	run(1, func() { run(2, func() {}) })
	run(2, func() { run(3, func() {}) })
}
