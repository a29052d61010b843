package client

import (
	"context"
	"time"

	"bobbin/internal/app/handover"
	"bobbin/internal/outcome/history"
	"bobbin/staging"
)

// Run starts a planned job and, unless it is to go on in the background, returns its final status.
// Ending ctx kills the job. An error means that the job did not start or could not be followed;
// one that failed has a status that says so.
func (s *Session) Run(ctx context.Context, plan *Plan, observer Observer) (_ history.Status, err error) {
	defer func() { err = plan.Secrets.MaskError(err) }()
	for _, warning := range plan.Warnings {
		observer.Warn(warning)
	}
	if plan.JavaReason == "" {
		observer.Planned(plan.Input.Files, len(plan.Input.Splits))
	} else if err := announceHandover(plan, observer); err != nil {
		return history.Status{}, err
	}
	if plan.JavaReason == "" && plan.compiled.NeedsSampling() {
		if err := s.sampleKeys(ctx, plan, observer); err != nil {
			return history.Status{}, err
		}
	}
	run := s.runLocally
	if plan.Job.OnYARN {
		run = s.runOnYARN
	}
	status, err := run(ctx, plan, observer)
	if err == nil && status.State.Final() {
		observer.Finished(status)
	}
	return status, err
}

// newSpec gives the plan its ID.
func newSpec(plan *Plan, jobID string, folder history.Folder) (*staging.Spec, error) {
	props := plan.Job.Props
	props.Set("mapreduce.job.id", jobID, sourceClient)
	spec := &staging.Spec{
		JobID: jobID, User: props.Get("mapreduce.job.user.name"), Submitted: time.Now(), Record: folder.Dir,
		Props: props, Splits: plan.Input.Splits, Shipped: plan.Shipped,
	}
	if plan.JavaReason != "" {
		spec.Splits, spec.JavaArgs, spec.LibJars, spec.KeepOutput = nil, handover.Args(plan.Job), plan.libJars, plan.keepOutput
	}
	if plan.BeforeSubmit == nil {
		return spec, nil
	}
	return spec, plan.BeforeSubmit(jobID)
}
