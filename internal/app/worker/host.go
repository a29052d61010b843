// Package worker runs the attempts that a master hands it, one after another, for any of its
// application's jobs. A worker is a container of its own, or a goroutine beside the master.
package worker

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/internal/store"
	"bobbin/internal/task/shuffle"
	"bobbin/job/ids"
	"bobbin/staging"
)

// Host is what a process has to run attempts with. Its workers share it.
type Host struct {
	LocalDirs []string // for working folders, spills and map output
	Address   string   // of the shuffle service that serves LocalDirs, if any
	Secret    []byte   // for that service

	// ReadsOwnOutput lets reducers read this process's map output from disk.
	ReadsOwnOutput bool
	// Limits are set in a master. An attempt that passes them is lost, not failed: whether it may use
	// that much in a container of its own is for YARN to say.
	Limits Limits
	// OpenStderr returns where an attempt's stderr goes.
	OpenStderr func(attemptID string) io.WriteCloser
	// Load gets ready for a job that the master has sent. It is called at the job's first attempt.
	Load func(ctx context.Context, spec []byte) (*Job, error)

	shelf *shelf // nil outside a container

	mu   sync.Mutex
	jobs map[ids.Job]*loading
}

// Job is one job in one process.
type Job struct {
	Spec    *staging.Spec
	Conf    *conf.Job
	FS      *store.FS
	Folders *Folders
	// Release, if set, is called when the process has no more use for the job.
	Release func()

	plan    *executor.Plan
	shuffle *executor.Shuffle
	made    sync.Map // attempt ID to folder, for ReadsOwnOutput
}

type loading struct {
	mu        sync.Mutex
	spec, key []byte
	job       *Job // nil until it has been loaded
}

func (h *Host) learn(id ids.Job, spec, key []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.jobs == nil {
		h.jobs = map[ids.Job]*loading{}
	}
	if h.jobs[id] == nil {
		h.jobs[id] = &loading{spec: spec, key: key}
	}
}

// job tries again at each attempt until the job has been loaded.
func (h *Host) job(ctx context.Context, id ids.Job) (*Job, error) {
	h.mu.Lock()
	l := h.jobs[id]
	h.mu.Unlock()
	if l == nil {
		return nil, fmt.Errorf("the worker has not been told of %s", id)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.job != nil {
		return l.job, nil
	}
	job, err := h.Load(ctx, l.spec)
	if err != nil {
		return nil, err
	}
	if job.plan, err = executor.Compile(job.Conf); err == nil {
		job.shuffle, err = job.plan.NewShuffle(executor.ShuffleOptions{
			App: job.Spec.App(), Secret: h.Secret, TrustPEM: job.Spec.ShuffleTrust, InMemory: id.Local, Key: l.key,
		})
	}
	if err != nil {
		job.close()
		return nil, err
	}
	l.job = job
	return job, nil
}

func (j *Job) close() {
	if j.shuffle != nil {
		j.shuffle.Close()
	}
	if j.Release != nil {
		j.Release()
	}
}

// forget also deletes what workers that have gone left of the job's map output on this node. YARN
// would keep it until the application ends.
func (h *Host) forget(id ids.Job) {
	h.unload(id)
	for _, dir := range h.LocalDirs {
		RemoveTree(sharedDir(dir, id))
		outputs := filepath.Dir(shuffle.OutputDir(dir, ids.Attempt{}))
		entries, _ := os.ReadDir(outputs)
		for _, entry := range entries {
			if attempt, err := ids.ParseAttempt(entry.Name()); err == nil && attempt.Job == id {
				RemoveTree(filepath.Join(outputs, entry.Name()))
			}
		}
	}
}

func (h *Host) unload(id ids.Job) {
	h.mu.Lock()
	l := h.jobs[id]
	delete(h.jobs, id)
	h.mu.Unlock()
	if l != nil && l.job != nil {
		l.job.close()
	}
}

// Close follows the end of the last worker.
func (h *Host) Close() {
	for id := range h.jobs {
		h.unload(id)
	}
	if h.shelf != nil {
		h.shelf.clear()
	}
}
