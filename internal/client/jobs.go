package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/yarn"
	"bobbin/staging"
)

// ErrUnknownJob says that a job has no record.
var ErrUnknownJob = errors.New("no record of it")

func (s *Session) folderOf(jobID string) (history.Folder, error) {
	h, err := s.homeOf(jobID)
	return s.folderIn(h, jobID), err
}

// Spec reads a job's spec from its record, which lacks the job's secrets.
func (s *Session) Spec(jobID string) (*staging.Spec, *conf.Job, error) {
	spec, err := s.readSpec(jobID)
	if err != nil {
		return nil, nil, err
	}
	job, err := conf.Resolve(spec.Props)
	return spec, job, err
}

func (s *Session) readSpec(jobID string) (*staging.Spec, error) {
	folder, err := s.folderOf(jobID)
	if err != nil {
		return nil, err
	}
	file, err := s.FS.Open(folder.SpecPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: there is %w in %s. `bobbin job list` shows your jobs, each for bobbin.records.days after it ends",
			jobID, ErrUnknownJob, hdfsio.Dir(folder.Dir))
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	spec, err := staging.ReadSpec(file)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("%s: there is %w yet, as its submission has not finished", jobID, ErrUnknownJob)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", folder.SpecPath(), err)
	}
	return spec, nil
}

// restore gives a stored spec its secrets back, and returns its job.
func restore(spec *staging.Spec, secrets map[string]string) (*conf.Job, error) {
	if err := spec.Restore(secrets); err != nil {
		return nil, err
	}
	return conf.Resolve(spec.Props)
}

// Status says where a job stands. If it has ended without a master to see to that, Status removes
// what it wrote and completes its record.
func (s *Session) Status(ctx context.Context, jobID string) (history.Status, error) {
	folder, err := s.folderOf(jobID)
	if err != nil {
		return history.Status{}, err
	}
	status, err := s.recorded(folder)
	if err != nil {
		return status, err
	}
	if history.IsLocal(jobID) {
		if _, running := localOwner(folder); running {
			return unfinished(status), nil
		}
		// It may have ended since the status was read.
		if status, err = s.recorded(folder); err != nil || status.State.Final() {
			return status, err
		}
		return s.settle(ctx, folder, nil)
	}
	report, err := s.report(ctx, jobID)
	switch {
	case errors.Is(err, yarn.ErrNotFound) && (status.State.Final() || s.forgotten(jobID, status)):
		return s.settle(ctx, folder, nil)
	case errors.Is(err, yarn.ErrNotFound) || err != nil && status.State.Final():
		return status, nil
	case err != nil:
		return status, err
	case report.State.Ended():
		return s.settle(ctx, folder, &report)
	}
	status.Waiting = cmp.Or(waitingForMaster(report), status.Waiting)
	return unfinished(status), nil
}

// unfinished is for a job whose master is alive: it cleans up after storing its last status.
func unfinished(status history.Status) history.Status {
	if status.State.Final() {
		status.State = history.Running
	}
	return status
}

// recorded is the last status that a master wrote, or else one made from the spec.
func (s *Session) recorded(folder history.Folder) (history.Status, error) {
	status, err := folder.Status()
	if !errors.Is(err, fs.ErrNotExist) {
		return status, err
	}
	spec, job, err := s.Spec(hdfsio.Base(folder.Dir))
	if err != nil {
		return status, err
	}
	return spec.Status(job), nil
}

// forgotten tells a job that the ResourceManager has lost from one that is being submitted just
// now, or that went to another cluster with the same staging folder.
func (s *Session) forgotten(jobID string, status history.Status) bool {
	if status.State == history.Waiting && time.Since(status.Submitted) < time.Minute {
		return false
	}
	spec, _, specErr := s.Spec(jobID)
	identity, loginErr := s.Identity()
	ours, clusterErr := s.Cluster()
	if cmp.Or(specErr, loginErr, clusterErr) != nil {
		return false
	}
	theirs, err := yarn.NewClient(spec.Props, identity)
	if err != nil {
		return false
	}
	defer theirs.Close()
	return slices.Equal(ours.Addresses(), theirs.Addresses())
}

// Attempts calls visit for each of a job's attempts that has ended, oldest first.
func (s *Session) Attempts(jobID string, visit func(history.Attempt)) error {
	folder, err := s.folderOf(jobID)
	if err != nil {
		return err
	}
	status, err := s.recorded(folder)
	if err != nil {
		return err
	}
	// A failure is in the status before it is in the journal.
	unseen := slices.Clone(status.Failures)
	err = folder.Attempts(func(attempt history.Attempt) {
		unseen = slices.DeleteFunc(unseen, func(a history.Attempt) bool { return a.ID == attempt.ID && a.Outcome == attempt.Outcome })
		visit(attempt)
	})
	for _, attempt := range unseen {
		visit(attempt)
	}
	return err
}

// List returns the user's latest jobs, on this machine and on the cluster if there is one, oldest
// first. A limit of 0 means all. A record that cannot be read gives an error beside the others.
func (s *Session) List(ctx context.Context, limit int) ([]history.Status, error) {
	local, err := localHome()
	if err != nil {
		return nil, err
	}
	homes := []home{local}
	if s.Props.Get("mapreduce.framework.name") == "yarn" {
		h, err := s.clusterHome()
		if err != nil {
			return nil, err
		}
		homes = append(homes, h)
	}
	var entries []hdfsio.Info
	for _, h := range homes {
		found, err := s.FS.List(h.jobs())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		entries = append(entries, found...)
	}
	slices.SortFunc(entries, func(a, b hdfsio.Info) int { return a.ModTime.Compare(b.ModTime) })
	if limit > 0 {
		entries = entries[max(0, len(entries)-limit):]
	}
	jobs := make([]history.Status, len(entries))
	var group errgroup.Group
	group.SetLimit(8)
	for i, entry := range entries {
		group.Go(func() (err error) {
			if jobs[i], err = s.Status(ctx, hdfsio.Base(entry.Path)); errors.Is(err, ErrUnknownJob) {
				return nil // it is being submitted or pruned
			}
			return err
		})
	}
	err = group.Wait()
	jobs = slices.DeleteFunc(jobs, func(status history.Status) bool { return status.JobID == "" })
	slices.SortFunc(jobs, func(a, b history.Status) int { return a.Submitted.Compare(b.Submitted) })
	return jobs, err
}

// Kill ends a job and returns once it has ended and what it wrote is gone. A job that has already
// ended keeps its result.
func (s *Session) Kill(ctx context.Context, jobID string) (history.Status, error) {
	folder, err := s.folderOf(jobID)
	if err != nil {
		return history.Status{}, err
	}
	if history.IsLocal(jobID) {
		err = killLocal(ctx, folder)
	} else {
		err = s.KillApplication(ctx, jobID)
	}
	if err != nil && !errors.Is(err, yarn.ErrNotFound) {
		return history.Status{}, err
	}
	return s.Status(ctx, jobID)
}

// KillApplication kills any application of the cluster's, bobbin's or not.
func (s *Session) KillApplication(ctx context.Context, id string) error {
	app, err := yarn.ParseAppID(id)
	if err != nil {
		return err
	}
	cluster, err := s.Cluster()
	if err != nil {
		return err
	}
	return cluster.Kill(ctx, app)
}
