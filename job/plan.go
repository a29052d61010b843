package job

import (
	"context"

	"bobbin/conf"
	"bobbin/internal/client"
	"bobbin/job/ids"
)

// Plan is a job that has passed every check that can be made without running it.
type Plan struct {
	Output   string // qualified, and without any password
	Fetches  bool   // Output gets to this machine only when the job is waited for
	Warnings []string
	Caveats  []string // those of the Warnings that bear on the result

	given *conf.Job
	plan  *client.Plan
	owner *Client
	link  *client.Client
}

// Plan checks a job and works out its splits. It changes nothing anywhere.
func (c *Client) Plan(ctx context.Context, job *conf.Job) (*Plan, error) {
	job, err := client.JobOnSite(ctx, job, nil)
	if err != nil {
		return nil, err
	}
	return c.planWith(ctx, client.Open(job.Props), job)
}

func (c *Client) planWith(ctx context.Context, link *client.Client, job *conf.Job) (*Plan, error) {
	plan, err := link.Plan(ctx, job)
	if err != nil {
		link.Close()
		return nil, err
	}
	c.links.Store(link, nil)
	return &Plan{Output: plan.Secrets.Mask(plan.Job.Output), Fetches: plan.Fetches(), Warnings: plan.Warnings, Caveats: plan.Caveats, given: job, plan: plan, owner: c, link: link}, nil
}

// String is what `bobbin streaming --dry-run` prints. It has none of the job's secrets.
func (p *Plan) String() string { return p.plan.String() }

// Settings lists all the job's properties and where each came from, without its secrets.
func (p *Plan) Settings() string { return p.plan.Settings(true) }

// Options say how a job is submitted.
type Options struct {
	// Observer, if set, is told what the job does while it is submitted and waited for.
	Observer Observer
	// BeforeSubmit, if set, is told the job's ID before the job can start. Its error stops that.
	BeforeSubmit func(ids.Job) error
	// Share lets the job use the YARN application and the containers of the Client's other jobs that
	// share, where their queue, settings of the cluster and credentials agree. Such an application ends
	// a minute after its last job, or with that job once the Client is closed.
	Share bool
	// ApplicationName is what YARN calls a shared application that the job starts. The default is the job's name.
	ApplicationName string
}

// Submit starts the job. It is called once. If it fails, nothing runs.
func (p *Plan) Submit(ctx context.Context, options Options) (*Job, error) {
	if options.Observer == nil {
		options.Observer = Silent{}
	}
	if p.given.OnYARN && p.given.Props.LacksSite() {
		if err := p.planAgain(ctx, options.Observer); err != nil {
			return nil, err
		}
	}
	submission := client.Options{Observer: options.Observer, BeforeSubmit: options.BeforeSubmit, ApplicationName: options.ApplicationName}
	if options.Share {
		submission.Pool = &p.owner.pool
	}
	release := func() { p.owner.release(p.link) }
	submitted, err := p.plan.Submit(ctx, submission)
	if err != nil {
		release()
		return nil, err
	}
	return &Job{job: submitted, observer: options.Observer, secrets: p.plan.Secrets, release: release}, nil
}

// planAgain is for the first job through a gateway, whose plan had only Hadoop's defaults to go by.
func (p *Plan) planAgain(ctx context.Context, observer Observer) error {
	defer p.owner.release(p.link)
	job, err := client.JobOnSite(ctx, p.given, observer)
	if err != nil {
		return err
	}
	link := client.Open(job.Props)
	link.TakeStdin(p.link)
	again, err := p.owner.planWith(ctx, link, job)
	if err == nil {
		*p = *again
	}
	return err
}
