package worker

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bobbin/executor"
	"bobbin/staging"
)

// InFolders runs do with a fresh working folder and scratch folder in attempt, as a new
// container would have, and removes them afterwards.
func InFolders(ctx context.Context, dir string, shipped map[string]string, attempt executor.Attempt,
	do func(context.Context, executor.Attempt) (executor.Result, error),
) (executor.Result, error) {
	attempt.WorkDir = filepath.Join(dir, attempt.ID.String())
	attempt.ScratchDir = attempt.WorkDir + ".tmp"
	defer RemoveTree(attempt.WorkDir)
	defer RemoveTree(attempt.ScratchDir)
	err := staging.Link(attempt.WorkDir, shipped)
	if err == nil {
		err = os.Mkdir(attempt.ScratchDir, 0o700)
	}
	if err != nil {
		return executor.Result{}, fmt.Errorf("cannot prepare the task's folder: %w", err)
	}
	return do(ctx, attempt)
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
