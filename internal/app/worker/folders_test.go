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

// localRunner runs attempts in the folders of a local job.
func localRunner(t *testing.T, dirs ...string) (*Folders, func(number int, body func(executor.Attempt) error)) {
	job := &conf.Job{Props: conf.New(), Map: conf.Phase{Command: "cat"}}
	folders, err := NewFolders(&staging.Spec{StartDir: t.TempDir()}, job, nil, dirs[0], func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return folders, func(number int, body func(executor.Attempt) error) {
		_, err := folders.Run(t.Context(), dirs, executor.Attempt{ID: ids.Attempt{Task: ids.Task{Index: number}}},
			func(_ context.Context, a executor.Attempt) (executor.Result, error) {
				return executor.Result{}, body(a)
			})
		if err != nil {
			t.Fatalf("task %d: %v", number, err)
		}
	}
}

func TestAScratchFolderIsUsedAgainOnlyIfItIsAsNew(t *testing.T) {
	disk, outside := t.TempDir(), t.TempDir()
	folders, run := localRunner(t, disk)
	remove := folders.MakeAhead(2)
	for i, leave := range []func(dir string) error{
		func(dir string) error { return os.WriteFile(filepath.Join(dir, ".left"), nil, 0o600) },
		func(dir string) error { return os.Chmod(dir, 0o500) },
		func(dir string) error { return os.Chmod(dir, 0o777) },
		func(dir string) error { return errors.Join(os.Remove(dir), os.Symlink(outside, dir)) },
		os.Remove,
		func(string) error { return nil },
		func(string) error { return nil },
	} {
		run(i, func(a executor.Attempt) error {
			info, err := os.Lstat(a.ScratchDir)
			if left, _ := os.ReadDir(a.ScratchDir); err != nil || !info.IsDir() || info.Mode().Perm() != scratchMode || len(left) > 0 {
				t.Fatalf("task %d finds %v, which holds %v: %v", i, info, left, err)
			}
			return leave(a.ScratchDir)
		})
	}
	if kept, _ := filepath.Glob(filepath.Join(disk, "*.tmp")); len(kept) != 1 {
		t.Errorf("it keeps %q", kept)
	}
	remove()
	for _, dir := range []string{disk, folders.parent} {
		if left, _ := filepath.Glob(filepath.Join(dir, "attempt_*")); len(left) > 0 {
			t.Errorf("it leaves %q", left)
		}
	}
}

func TestAnAttemptThatRunsAgainKeepsItsSpillsOnEveryDisk(t *testing.T) {
	dirs := []string{t.TempDir(), t.TempDir()}
	for range 20 { // the disks are drawn by lot
		folders, run := localRunner(t, dirs...)
		run(1, func(executor.Attempt) error { return nil })
		run(1, func(a executor.Attempt) error {
			spill := filepath.Join(a.OtherScratchDirs[0], "spill")
			if err := os.MkdirAll(spill, 0o700); err != nil {
				return err
			}
			for other := range 4 {
				run(2+other, func(executor.Attempt) error { return nil })
			}
			return os.Remove(spill)
		})
		folders.MakeAhead(0)()
	}
}
