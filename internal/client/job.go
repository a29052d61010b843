package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/client/cluster"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store"
	"bobbin/internal/store/memory"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// Job is one that has been submitted, wherever it runs and whatever runs it.
type Job struct {
	ID      ids.Job
	App     ids.App
	Shared  bool // its application may outlive it
	Record  string
	FS      *store.FS
	Cluster cluster.Cluster
	// Serial makes one call to a store at a time, from the caller's goroutine, and never waits for a master.
	Serial bool

	client    *Client      // nil for a job whose FS reaches its output as it is
	pool      *Pool        // if it was submitted with one
	submitted *stat.Status // spares the submitter of a shared job the reading of its spec
	announced bool
	byGateway bool
	localized atomic.Int64 // the spec's LocalizedBytes, once they are known

	fetching sync.Mutex
	fetchTo  string // where this process has been told to put the output
	printed  bool
}

func (j *Job) describedBy(status stat.Status) *Job {
	j.App, j.Shared = status.App(), status.Application != ids.App{}
	return j
}

func (j *Job) startedApplication() bool { return j.App == ids.App(j.ID) }

func (j *Job) history(ctx context.Context) history.Folder {
	return history.Folder{FS: j.FS.With(ctx), Dir: j.Record}
}

func (j *Job) output(ctx context.Context, status stat.Status) commit.Output {
	status.Output = cmp.Or(status.Unfetched, status.Output)
	files := j.outputFS(ctx, status.Output)
	if j.client != nil && strings.HasPrefix(status.Output, inMemory) { // it went with its sample's process
		files = store.New(ctx, conf.New(), nil)
		files.Mount(inMemory, memory.New())
	}
	return commit.Output{FS: files.With(ctx), Dir: status.Output, Job: j.ID, History: j.history(ctx), Serial: j.Serial}
}

// Spec reads the job's spec, which lacks its secrets.
func (j *Job) Spec(ctx context.Context) (*staging.Spec, error) {
	spec, err := staging.LoadSpec(j.FS.With(ctx), j.history(ctx).SpecPath())
	// Version 1 wrote a spec in place, so its submitter could leave half of one.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("%s: there is %w in %s. `bobbin job list` shows your jobs, each for bobbin.records.days after it ends",
			j.ID, ErrUnknownJob, hdfsio.Dir(j.Record))
	}
	return spec, err
}

func (j *Job) resolve(ctx context.Context) (*staging.Spec, *conf.Job, error) {
	spec, err := j.Spec(ctx)
	if err != nil {
		return nil, nil, err
	}
	job, err := conf.Resolve(spec.Props)
	return spec, job, err
}

// recorded is the job's end, its progress, or else a status made from its spec.
func (j *Job) recorded(ctx context.Context) (stat.Status, error) {
	status, err := j.history(ctx).Status()
	if !errors.Is(err, fs.ErrNotExist) {
		return status, err
	}
	if j.submitted != nil && time.Since(j.submitted.Submitted) < time.Minute { // or else its record may have gone
		return *j.submitted, nil
	}
	spec, job, err := j.resolve(ctx)
	if err != nil {
		return status, err
	}
	return spec.Status(job), nil
}

// Status says where the job stands. If its application has ended without seeing it through, Status
// does what is left.
func (j *Job) Status(ctx context.Context) (stat.Status, error) {
	report, err := j.Cluster.Report(ctx, j.App)
	status, err := j.judge(ctx, report, err)
	if err == nil && !status.State.Final() {
		status.Waiting = cmp.Or(j.waitingForStore(ctx, status), status.Waiting)
	}
	return j.noteFetching(ctx, status), err
}

// judge reads the record after the report, so that it misses nothing of a master that has gone.
func (j *Job) judge(ctx context.Context, report cluster.Report, reportErr error) (stat.Status, error) {
	status, err := j.recorded(ctx)
	if !status.HandedOver {
		status.Queue = cmp.Or(status.Queue, report.Queue) // no master has said yet
	}
	lost := errors.Is(reportErr, yarn.ErrNotFound)
	switch {
	case err != nil:
		return status, err
	case status.State.Final():
		if report.State == yarn.Finished || reportErr != nil && !lost || status.HandedOver {
			return status, nil // its master has cleaned up, or the cluster is out of reach
		}
		if report.State.Ended() {
			j.archive(ctx) // its master was stopped between the end and the history
		}
		return commit.Noted(status, j.output(ctx, status).Tidy(status))
	case lost && !j.forgotten(ctx, status):
		return status, nil
	case reportErr != nil && !lost:
		return status, reportErr
	case lost || report.State.Ended():
		return j.finishAlone(ctx, status, report)
	}
	if lacksMaster(report.Report, status) {
		status.Waiting = j.waitingForMaster(ctx, report.Report)
	}
	return status, nil
}

// Attempts calls visit for each of the job's attempts that has ended, oldest first.
func (j *Job) Attempts(ctx context.Context, visit func(stat.Attempt)) error {
	status, err := j.recorded(ctx)
	if err != nil {
		return err
	}
	news, err := (&history.Follower{Folder: j.history(ctx)}).Read(status)
	for _, attempt := range news.Ended {
		visit(attempt)
	}
	return err
}
