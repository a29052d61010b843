package client

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/handover"
	"bobbin/internal/app/master"
	"bobbin/internal/app/worker"
	"bobbin/internal/outcome/history"
	"bobbin/staging"
)

const localDirsSetting = "mapreduce.cluster.local.dir"

func (s *Session) runLocally(ctx context.Context, plan *Plan, observer Observer) (history.Status, error) {
	if _, _, err := s.retention(); err != nil {
		return history.Status{}, err
	}
	h, err := localHome()
	if err != nil {
		return history.Status{}, err
	}
	folder, err := s.newLocalRecord(h)
	if err != nil {
		return history.Status{}, fmt.Errorf("cannot keep the job's record: %w. Set XDG_STATE_HOME to a folder that you can write in", err)
	}
	owner, spec, withheld, err := s.openLocalJob(plan, folder)
	if err != nil {
		_ = s.FS.RemoveAll(folder.Dir) // pruned later otherwise
		return history.Status{}, err
	}
	defer owner.Close()
	defer s.pruneBeside(ctx, h)()
	if !plan.Job.Background {
		return s.execute(ctx, spec, plan.Job, plan.recordLimits, observer)
	}
	if err := detach(owner, spec.JobID, withheld); err != nil {
		return history.Status{}, err
	}
	observer.Submitted(spec.JobID, "")
	return spec.Status(plan.Job), nil
}

func (s *Session) newLocalRecord(h home) (history.Folder, error) {
	if err := s.prepareHome(h, ""); err != nil {
		return history.Folder{}, err
	}
	for {
		folder := s.folderIn(h, fmt.Sprintf("job_local%d_%04d", time.Now().UnixMilli(), 1+rand.IntN(9999)))
		if err := s.FS.Mkdir(folder.Dir, 0o700); !errors.Is(err, fs.ErrExist) {
			return folder, err
		}
	}
}

func (s *Session) openLocalJob(plan *Plan, folder history.Folder) (owner *os.File, spec *staging.Spec, withheld map[string]string, err error) {
	if owner, err = own(folder); err != nil {
		return nil, nil, nil, err
	}
	if spec, err = newSpec(plan, hdfsio.Base(folder.Dir), folder); err == nil {
		dirs := plan.localDirs
		if dirs == nil {
			dirs = localDirs(spec.Props)
		}
		for _, dir := range dirs {
			spec.Scratch = append(spec.Scratch, filepath.Join(dir, "bobbin-"+spec.JobID))
		}
		spec.Props.Set(localDirsSetting, strings.Join(dirs, ","), sourceClient)
		withheld, err = spec.Write(s.FS, folder.SpecPath())
	}
	if err != nil {
		_ = owner.Close()
	}
	return owner, spec, withheld, err
}

// RunDetached is the process that a local job with -background goes on in. Its secrets come on stdin.
func RunDetached(ctx context.Context, jobID string, observer Observer) error {
	keepOwnership()
	reader := Open(conf.New())
	defer reader.Close()
	var secrets map[string]string
	if err := gob.NewDecoder(os.Stdin).Decode(&secrets); err != nil {
		return err
	}
	spec, err := reader.readSpec(jobID)
	if err != nil {
		return err
	}
	job, err := restore(spec, secrets)
	if err != nil {
		return err
	}
	s := Open(spec.Props)
	defer s.Close()
	if h, err := localHome(); err == nil {
		defer s.pruneBeside(ctx, h)()
	}
	_, err = s.execute(ctx, spec, job, nil, observer)
	return err
}

// execute runs the master, and with it every attempt, in this process.
func (s *Session) execute(ctx context.Context, spec *staging.Spec, job *conf.Job, recordLimits []int64, observer Observer) (status history.Status, err error) {
	secrets := job.Props.Secrets()
	defer func() { status = status.Masked(secrets) }()
	update := func(status history.Status) { observer.Update(status.Masked(secrets)) }
	relay := &relay{observer: observer}
	place := worker.Place{FS: s.FS, LocalDirs: spec.Scratch, RecordLimits: recordLimits, OpenStderr: func(string) io.WriteCloser { return relay.open() }}
	for _, dir := range place.LocalDirs {
		if err == nil {
			err = makeScratch(dir)
			defer worker.RemoveTree(dir)
		}
	}
	if err == nil && spec.JavaArgs != nil {
		stderr := relay.open()
		defer stderr.Close()
		observer.Submitted(spec.JobID, "")
		return handover.Local{FS: s.FS, Spec: spec, Job: job, Scratch: place.LocalDirs[0], Stderr: stderr, Update: update}.Run(ctx), nil
	}
	if err == nil {
		place.Shipped, err = staging.Localize(s.FS, spec.Shipped, filepath.Join(place.LocalDirs[0], "shipped"))
	}
	if err != nil {
		status := spec.Status(job)
		status.State, status.Finished, status.Diagnostics = history.Failed, time.Now(), secrets.Mask(err.Error())
		return status, errors.Join(err, history.Folder{FS: s.FS, Dir: spec.Record}.SetStatus(status))
	}
	observer.Submitted(spec.JobID, "")
	return master.RunLocal(ctx, spec, job, place, update), nil
}

func makeScratch(dir string) error {
	err := os.MkdirAll(filepath.Dir(dir), fs.ModePerm)
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return fmt.Errorf("cannot make a folder for the job's spills: %w. Set %s or TMPDIR to a folder that you can write in", err, localDirsSetting)
	}
	return nil
}
