package client

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"bobbin/executor"
	"bobbin/internal/app/worker"
	"bobbin/internal/outcome/history"
	"bobbin/staging"
)

// bench is a temporary place to run a job's programs on this machine, outside any job.
type bench struct {
	dir     string
	shipped map[string]string
}

func (s *Session) newBench(resources []staging.Resource) (*bench, error) {
	parent := localDirs(s.Props)[0]
	if _, err := os.Stat(parent); err != nil { // a cluster's setting may name a folder that only its nodes have
		parent = ""
	}
	dir, err := os.MkdirTemp(parent, "bobbin-trial-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w. Set TMPDIR to a folder that you can write in", err)
	}
	b := &bench{dir: dir}
	if b.shipped, err = staging.Localize(s.FS, resources, filepath.Join(dir, "shipped")); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *bench) close() { worker.RemoveTree(b.dir) }

// trialJob stands for the job's ID where there is none.
const trialJob = "job_local0_0000"

// sampleKeys runs the mapper over some of the input to choose the split points of a total order.
func (s *Session) sampleKeys(ctx context.Context, plan *Plan, observer Observer) error {
	observer.Info("running the mapper here on a sample of the input, to choose the reducers' key ranges")
	b, err := s.newBench(plan.Shipped)
	if err != nil {
		return err
	}
	defer b.close()
	stderr := (&relay{observer: observer}).open()
	defer stderr.Close()
	attempt := executor.Attempt{ID: history.AttemptID{Job: trialJob}.String(), FS: s.FS, Stderr: stderr}
	_, err = worker.InFolders(ctx, b.dir, b.shipped, attempt, func(ctx context.Context, attempt executor.Attempt) (executor.Result, error) {
		return executor.Result{}, plan.compiled.SampleKeys(ctx, attempt, plan.Input.Splits)
	})
	return err
}
