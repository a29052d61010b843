package worker

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bobbin/executor"
	"bobbin/internal/sys/disks"
	"bobbin/internal/task/shuffle"
	"bobbin/job/ids"
	"bobbin/staging"
)

// InFolders runs do with a fresh working folder and scratch folder in attempt, as a new container
// would have, and removes them afterwards. They lie in one of dirs, and spills may go to any.
func InFolders(ctx context.Context, dirs disks.Set, shipped map[string]string, attempt executor.Attempt,
	do func(context.Context, executor.Attempt) (executor.Result, error),
) (executor.Result, error) {
	work, scratch := attempt.ID.String(), attempt.ID.String()+".tmp"
	defer func() {
		for _, dir := range dirs {
			RemoveTree(filepath.Join(dir, work))
			RemoveTree(filepath.Join(dir, scratch))
		}
	}()
	err := dirs.Try(func(dir string) error {
		attempt.WorkDir, attempt.ScratchDir = filepath.Join(dir, work), filepath.Join(dir, scratch)
		if err := staging.Link(attempt.WorkDir, shipped); err != nil {
			return err
		}
		return os.Mkdir(attempt.ScratchDir, 0o700)
	})
	if err != nil {
		return executor.Result{}, fmt.Errorf("cannot prepare the task's folder: %w", err)
	}
	for _, dir := range dirs {
		if other := filepath.Join(dir, scratch); other != attempt.ScratchDir {
			attempt.OtherScratchDirs = append(attempt.OtherScratchDirs, other)
		}
	}
	return do(ctx, attempt)
}

// mapOutputDirs are the folders in which the shuffle service looks for a map's output.
func (h *Host) mapOutputDirs(id ids.Attempt) (first string, others []string) {
	for _, dir := range h.LocalDirs[1:] {
		others = append(others, shuffle.OutputDir(dir, id))
	}
	return shuffle.OutputDir(h.LocalDirs[0], id), others
}

// RemoveTree removes a folder even where a user's program has left read-only folders in it.
func RemoveTree(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // nothing more can be done, and the job's result does not depend on it
}
