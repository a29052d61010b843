package client

import (
	"context"
	"errors"

	"bobbin/job/ids"
)

func (c *Client) newJob(h home, id ids.Job) *Job {
	return &Job{ID: id, App: ids.App(id), Record: h.record(id), FS: c.FS, client: c, Cluster: c.cluster(id.Local), byGateway: !id.Local && c.Props.ViaGateway()}
}

// handle knows a job's record, but not yet its application.
func (c *Client) handle(ctx context.Context, id ids.Job) (*Job, error) {
	h, err := c.home(ctx, id.Local)
	return c.newJob(h, id), err
}

// Job finds one of the user's jobs by its record.
func (c *Client) Job(ctx context.Context, id ids.Job) (*Job, error) {
	job, err := c.handle(ctx, id)
	if err != nil {
		return nil, err
	}
	status, err := job.recorded(ctx)
	if err != nil {
		return nil, err
	}
	return job.describedBy(status), nil
}

// JobsIn finds the user's jobs that an application runs or ran: the one that started it, and those that
// joined it and still have a record.
func (c *Client) JobsIn(ctx context.Context, app ids.App) ([]*Job, error) {
	first, err := c.Job(ctx, ids.Job(app))
	if err != nil {
		return nil, err
	}
	jobs := []*Job{first}
	if !first.Shared {
		return jobs, nil
	}
	others, err := first.history(ctx).Joined(0)
	if err != nil {
		return nil, err
	}
	for _, id := range others {
		if joined, err := c.Job(ctx, id); err == nil {
			jobs = append(jobs, joined)
		} else if !errors.Is(err, ErrUnknownJob) {
			return nil, err
		}
	}
	return jobs, nil
}
