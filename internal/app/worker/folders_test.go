package worker

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"bobbin/conf"
	"bobbin/executor"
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
