package cluster

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/handover"
	"bobbin/internal/app/master"
	"bobbin/internal/app/worker"
	"bobbin/internal/store"
	"bobbin/internal/wire/login"
	"bobbin/staging"
)

// RunDetached is the process that a local job in the background goes on in.
func RunDetached(ctx context.Context, spec *staging.Spec, secrets io.Reader) error {
	owner := inheritOwner()
	var withheld map[string]string
	if err := gob.NewDecoder(secrets).Decode(&withheld); err != nil {
		return err
	}
	if err := spec.Restore(withheld); err != nil {
		return err
	}
	job, err := conf.Resolve(spec.Props)
	if err != nil {
		return err
	}
	files := store.New(context.WithoutCancel(ctx), spec.Props, nil)
	defer files.Close()
	nowhere := func(string) {}
	return runOwned(ctx, owner, files, Submission{Spec: spec, Job: job, Warn: nowhere, TaskStderr: nowhere})
}

// runOwned runs the job until it ends, ctx does, or someone makes the stop file.
func runOwned(ctx context.Context, owner *os.File, files *store.FS, s Submission) error {
	defer owner.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for stopFile := filepath.Join(hdfsio.LocalPath(s.Spec.Record), stopName); ctx.Err() == nil; time.Sleep(lookEvery) {
			if _, err := os.Stat(stopFile); err == nil {
				stop(errKilled)
			}
		}
	}()
	err := run(ctx, files, s)
	words := lastWordsOK
	if err != nil {
		words = s.Job.Props.Secrets().MaskError(err).Error()
	}
	_, _ = owner.WriteString(words) // without them the job counts as one whose process died
	return err
}

// run runs the master, and with it every attempt, in this process. After an error the job may have no
// end yet, and the next client to look at it gives it one.
func run(ctx context.Context, files *store.FS, s Submission) error {
	spec := s.Spec
	var scratch []string
	var unusable error
	for _, dir := range spec.Scratch {
		if unusable = makeScratch(dir); unusable == nil { // LocalDirAllocator passes over the others too
			scratch = append(scratch, dir)
			defer worker.RemoveTree(dir)
		}
	}
	if len(scratch) == 0 {
		return unusable
	}
	relay := &worker.Relay{Lines: s.TaskStderr, Warn: s.Warn}
	if spec.JavaArgs != nil {
		stderr := relay.Open("")
		defer stderr.Close()
		manager := NewRemote(spec.Props, login.Once(spec.Props, os.Getenv))
		defer manager.Close()
		return handover.Local{FS: files, Spec: spec, Job: s.Job, Scratch: scratch[0], Stderr: stderr, Cluster: manager.Client}.Run(ctx)
	}
	shipped, err := staging.Localize(files.With(ctx), spec.Shipped, filepath.Join(scratch[0], "shipped"))
	if err != nil {
		return err
	}
	folders, err := worker.NewFolders(spec, s.Job, shipped, scratch[0], s.Warn)
	if err != nil {
		return err
	}
	job, err := master.NewJob(spec, s.Job, files)
	if err != nil {
		return err
	}
	defer folders.MakeAhead(master.LocalWorkers(job))()
	host := &worker.Host{LocalDirs: scratch, ReadsOwnOutput: true, OpenStderr: relay.Open, Load: func(context.Context, []byte) (*worker.Job, error) {
		return &worker.Job{Spec: spec, Conf: s.Job, FS: files, Folders: folders}, nil
	}}
	defer host.Close()
	return master.RunLocal(ctx, job, host)
}

func makeScratch(dir string) error {
	err := os.MkdirAll(filepath.Dir(dir), fs.ModePerm)
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return fmt.Errorf("cannot make a folder for the job's spills: %w. Set mapreduce.cluster.local.dir or TMPDIR to a folder that you can write in", err)
	}
	return nil
}
