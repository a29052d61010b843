package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"bobbin/internal/app/handover"
	"bobbin/internal/client/cluster"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// Options say how a job is submitted.
type Options struct {
	Observer Observer
	// BeforeSubmit, if set, is told the job's ID before the job can start. Its error stops that.
	BeforeSubmit func(ids.Job) error
	// Pool, if set, has the applications that the job may share.
	Pool *Pool
	// ApplicationName, if set, is what YARN calls a shared application that the job starts.
	ApplicationName string
}

// Submit starts the job. If it fails, nothing runs and nothing is left in the output's place.
func (plan *Plan) Submit(ctx context.Context, options Options) (_ *Job, err error) {
	secrets, observer := plan.Secrets, options.Observer
	defer func() { err = secrets.MaskError(err) }()
	for _, warning := range plan.Warnings {
		observer.Warn(warning)
	}
	if plan.cannotStart != nil {
		return nil, plan.cannotStart
	}
	if plan, err = plan.withPackages(ctx, observer); err != nil {
		return nil, err
	}
	switch {
	case plan.JavaReason != "":
		observer.Info("handing the job to Hadoop's streaming jar, because " + plan.JavaReason)
	default:
		observer.Planned(plan.Input.Files, len(plan.Input.Splits))
		if plan.compiled.NeedsSampling() {
			if plan, err = plan.withSplitPoints(ctx, observer); err != nil {
				return nil, err
			}
		}
	}
	s := &submitter{Plan: plan, Options: options, told: func() error { return nil }}
	defer func() { _ = s.told() }()
	if s.home, err = plan.client.home(ctx, !plan.onCluster()); err == nil {
		err = s.submit(ctx)
	}
	if err != nil && plan.onCluster() {
		return nil, cmp.Or(context.Cause(ctx), launchError(err))
	} else if err != nil {
		return nil, err
	}
	if s.job.pool = options.Pool; s.job.startedApplication() {
		plan.client.pruneBeside(s.home)
	}
	return s.job, nil
}

// submitter is one call of Submit.
type submitter struct {
	*Plan
	Options
	home  home
	given *Plan // before it had an ID

	told      func() error // waits for BeforeSubmit
	largestMB int          // of the cluster's containers
	spec      *staging.Spec
	withheld  map[string]string // the secrets that its stored copy lacks
	tokens    []token.Token     // that were fetched for its application
	job       *Job
}

func (s *submitter) shares() bool { return s.Pool != nil && s.onCluster() && s.JavaReason == "" }

func (s *submitter) submit(ctx context.Context) error {
	if err := s.client.prepareHome(ctx, s.home, s.user); err != nil && !s.onCluster() {
		return fmt.Errorf("cannot keep the job's record: %w. Set XDG_STATE_HOME to a folder that you can write in", err)
	} else if err != nil {
		return err
	}
	if err := s.uploadInput(ctx); err != nil {
		return err
	}
	if s.given = s.Plan; s.shares() {
		return s.Pool.submit(ctx, s)
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	return s.launch(ctx)
}

// launch submits a job that has been prepared as the first of an application.
func (s *submitter) launch(ctx context.Context) error {
	s.Plan = s.withRoomyMaster(s.largestMB)
	if err := s.recordAsFirst(ctx); err != nil {
		return err
	}
	if s.master.Container != s.given.master.Container {
		if stands, err := s.startEnlarged(ctx); stands {
			return err
		}
		if err := s.prepare(ctx); err != nil {
			return err
		}
		if err := s.recordAsFirst(ctx); err != nil {
			return err
		}
	}
	return s.start(ctx, s.announce)
}

// prepare gives the job a new ID and its spec, and stages what it needs.
func (s *submitter) prepare(ctx context.Context) (err error) {
	c := s.client
	app, largest, err := c.cluster(!s.onCluster()).NewApplication(ctx)
	if err != nil {
		return err
	}
	id := ids.Job(app)
	s.Plan, s.largestMB = s.given.withID(id), largest.MemoryMB
	s.divertOutput(id)
	s.spec = &staging.Spec{
		JobID: id, User: s.user, Submitted: time.Now(), Record: s.home.record(id),
		Props: s.Job.Props, Splits: s.Input.Splits, Shipped: s.Shipped, ShuffleTrust: s.shuffleTrust, StartDir: s.startDir,
		Destination: s.destination, InputTree: s.treeRoot,
	}
	if s.JavaReason != "" {
		s.spec.Splits, s.spec.JavaArgs, s.spec.LibJars, s.spec.KeepOutput = nil, handover.Args(s.Job), s.libJars, s.keepOutput
	}
	for _, dir := range s.localDirs {
		s.spec.Scratch = append(s.spec.Scratch, filepath.Join(dir, "bobbin-"+id.String()))
	}
	defer func() {
		if err != nil {
			s.withdraw()
		}
	}()
	if err := checkSizes(s.Plan, largest); err != nil {
		return err
	}
	s.told = sync.OnceValue(func() error {
		if s.BeforeSubmit == nil {
			return nil
		}
		return s.BeforeSubmit(id)
	})
	if s.shares() {
		// It is likely to write a file, which takes as long as the spec does. Only the first job stages more than this.
		go func(told func() error) { _ = told() }(s.told) // record has the error
		s.spec.Shipped, err = c.uploadCache(ctx, s.Plan, s.home, s.Observer).Stage(ctx, s.Shipped)
	} else if err = s.told(); err == nil && s.onCluster() {
		err = c.stage(ctx, s.Plan, s.spec, s.home, s.Observer)
	}
	return err
}

func (s *submitter) recordAsFirst(ctx context.Context) error {
	if !s.shares() {
		return s.record(ctx, ids.App{})
	}
	var bare staging.Spec
	if err := s.client.stage(ctx, s.Plan, &bare, s.home, s.Observer); err != nil {
		return err
	}
	s.spec.Binaries, s.spec.Racks = bare.Binaries, bare.Racks
	return s.record(ctx, ids.App(s.spec.JobID))
}

// record stores the spec. shared is the job's application, if other jobs may run in that.
func (s *submitter) record(ctx context.Context, shared ids.App) (err error) {
	s.spec.Application, s.spec.Props = shared, s.Job.Props
	status := s.spec.Status(s.Job)
	s.job = s.client.newJob(s.home, s.spec.JobID).describedBy(status)
	if s.job.fetchTo = s.destination; s.shares() {
		s.job.submitted = new(status.Masked(s.Secrets))
	}
	s.job.client = nil // this one has the job's own settings
	defer func() {
		if err != nil {
			s.withdraw()
		}
	}()
	record := s.job.history(ctx)
	if err := record.FS.MkdirAll(record.Dir, 0o700); err != nil {
		return err
	}
	if s.withheld, err = s.spec.Write(record.FS, record.SpecPath()); err != nil {
		return err
	}
	return cmp.Or(s.told(), s.sealPoints(ctx))
}

// withID returns a copy of the plan in which other properties can name the job's ID.
func (plan *Plan) withID(id ids.Job) *Plan {
	named := *plan
	named.Job = withProperty(plan.Job, "mapreduce.job.id", id.String())
	return &named
}

// withdraw is for a job that is certain never to start.
func (s *submitter) withdraw() { _ = s.client.FS.RemoveAll(s.spec.Record) } // it is pruned later otherwise

// start submits the job's application.
func (s *submitter) start(ctx context.Context, accepted func(trackingURL string)) (err error) {
	c := s.client
	submission := cluster.Submission{
		Spec: s.spec, Job: s.Job, Withheld: s.withheld, Warn: s.Observer.Warn, TaskStderr: s.Observer.TaskStderr, Accepted: accepted,
	}
	if s.onCluster() {
		submission.YARN, s.tokens, err = c.describeApplication(ctx, s.Plan, s.spec, s.withheld)
	}
	if s.shares() && s.ApplicationName != "" {
		submission.YARN.Name = s.Secrets.Mask(s.ApplicationName)
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		s.withdraw()
	} else if err = s.job.Cluster.Submit(context.WithoutCancel(ctx), submission); errors.As(err, new(*yarn.RejectedError)) {
		s.withdraw()
	} else if err != nil {
		s.forestall(ctx, err)
	}
	if err != nil {
		_ = c.FS.CancelTokens(s.tokens)
	}
	return err
}

func (s *submitter) announce(trackingURL string) {
	s.job.announced = true
	s.Observer.Submitted(s.job.ID, s.job.App, trackingURL)
}

// forestall is for a submission that failed in a way that leaves it open whether the job will start.
func (s *submitter) forestall(ctx context.Context, cause error) {
	status := s.spec.Status(s.Job).Ended(stat.Failed, time.Now(), s.Secrets.Mask("the job could not be submitted: "+cause.Error()))
	if _, err := s.job.output(context.WithoutCancel(ctx), status).Abort(status); err != nil {
		s.withdraw() // without its record a master can commit nothing
	}
}
