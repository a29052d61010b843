// Package worker runs the attempts that a master hands it, one after another. A worker is a
// container of its own, or a goroutine beside the master.
package worker

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/task/shuffle"
	"bobbin/staging"
)

// Place is what a process has to run attempts with.
type Place struct {
	FS        hdfsio.FS
	LocalDirs []string          // for working folders, spills and map output
	Shipped   map[string]string // link name to local path
	Secret    []byte            // for the shuffle service
	Shuffle   string            // the address that serves LocalDirs, if any

	// ReadsOwnOutput lets reducers read this process's map output from disk.
	ReadsOwnOutput bool
	// Shelf is set where no other process reads it.
	Shelf *shuffle.Shelf
	// MemoryLimit, in bytes, stops an attempt before YARN would kill the master for it. The attempt
	// is then lost, not failed: whether it may use that much is for YARN to say.
	MemoryLimit int64
	// OpenStderr returns where an attempt's stderr goes.
	OpenStderr func(attemptID string) io.WriteCloser
	// RecordLimits, if set, says how many records each map reads.
	RecordLimits []int64
}

// Runtime is one job in one process. Its workers share it.
type Runtime struct {
	Place
	job     *conf.Job
	plan    *executor.Plan
	output  commit.Output
	maps    int
	fetcher *shuffle.Fetcher
	made    sync.Map // attempt ID to folder, for ReadsOwnOutput
}

// NewRuntime compiles the job. Close follows.
func NewRuntime(spec *staging.Spec, job *conf.Job, place Place) (*Runtime, error) {
	plan, err := executor.Compile(job)
	if err != nil {
		return nil, err
	}
	fetcher, err := shuffle.NewFetcher(job.Props, spec.JobID, place.Secret, spec.ShuffleTrust)
	if err != nil {
		return nil, err
	}
	fetcher.Shelf = place.Shelf
	return &Runtime{
		Place: place, job: job, plan: plan, fetcher: fetcher,
		output: commit.Output{FS: place.FS, Dir: job.Output, JobID: spec.JobID},
		maps:   job.Props.Read().Int("mapreduce.job.maps", 0),
	}, nil
}

// Close drops the connections to shuffle services.
func (r *Runtime) Close() { r.fetcher.Close() }

// localDir spreads attempts over the disks, and moves a retry on to the next one.
func (r *Runtime) localDir(id history.AttemptID) string {
	return r.LocalDirs[(id.Task+id.Number)%len(r.LocalDirs)]
}

// InFolders runs do with a fresh working folder and scratch folder in attempt, as a new
// container would have, and removes them afterwards.
func InFolders(ctx context.Context, dir string, shipped map[string]string, attempt executor.Attempt,
	do func(context.Context, executor.Attempt) (executor.Result, error),
) (executor.Result, error) {
	attempt.WorkDir = filepath.Join(dir, attempt.ID)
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
