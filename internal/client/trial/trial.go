// Package trial runs parts of a job on this machine, outside any job: to sample its keys or its first
// records, or to run one of its attempts again.
package trial

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/internal/app/worker"
	"bobbin/job/ids"
	"bobbin/staging"
)

// Site is where a trial runs, and whom it tells.
type Site struct {
	FS hdfsio.FS
	// Parent is where its temporary folder is wished.
	Parent                 string
	Info, Warn, TaskStderr func(string)
}

// Folder is a trial's temporary folder, with the files that the job ships.
type Folder struct {
	Dir  string
	work *worker.Folders
}

// NewFolder returns an empty Folder. Remove follows.
func (s Site) NewFolder() (*Folder, error) {
	if _, err := os.Stat(s.Parent); err != nil { // a cluster's setting may name a folder that only its nodes have
		s.Parent = ""
	}
	dir, err := os.MkdirTemp(s.Parent, "bobbin-trial-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w. Set TMPDIR to a folder that you can write in", err)
	}
	return &Folder{Dir: dir}, nil
}

// folderFor returns a Folder in which a job's attempts can run.
func (s Site) folderFor(spec *staging.Spec, job *conf.Job) (*Folder, error) {
	f, err := s.NewFolder()
	if err != nil {
		return nil, err
	}
	shipped, err := staging.Localize(s.FS, spec.Shipped, filepath.Join(f.Dir, "shipped"))
	if err == nil {
		f.work, err = worker.NewFolders(spec, job, shipped, f.Dir, s.Warn)
	}
	if err != nil {
		f.Remove()
		return nil, err
	}
	return f, nil
}

// Remove removes the folder.
func (f *Folder) Remove() { worker.RemoveTree(f.Dir) }

func (s Site) openStderr() io.WriteCloser {
	return (&worker.Relay{Lines: s.TaskStderr, Warn: s.Warn}).Open("")
}

// SampleKeys runs the mapper over some of the input, and returns the job with the split points of a
// total order.
func (s Site) SampleKeys(ctx context.Context, plan *executor.Plan, spec *staging.Spec, given *conf.Job) (job *conf.Job, err error) {
	folder, err := s.folderFor(spec, given)
	if err != nil {
		return nil, err
	}
	defer folder.Remove()
	stderr := s.openStderr()
	defer stderr.Close()
	attempt := executor.Attempt{ID: ids.Attempt{Job: ids.Job{Local: true}}, FS: s.FS, Stderr: stderr}
	_, err = folder.work.Run(ctx, []string{folder.Dir}, attempt, func(ctx context.Context, attempt executor.Attempt) (_ executor.Result, err error) {
		job, err = plan.SampleKeys(ctx, attempt, spec.Splits)
		return executor.Result{}, err
	})
	return job, err
}
