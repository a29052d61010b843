package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"bobbin/hdfsio"
	"bobbin/internal/app/handover"
	"bobbin/internal/wire/yarn"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	// usagePatience keeps a ResourceManager that is down from holding up a list that the records can give.
	usagePatience = 10 * time.Second
	// clockSlack allows for a store whose clock is behind the submitter's.
	clockSlack = time.Hour
	// tagsAtOnce keeps a gateway's URL short.
	tagsAtOnce = 100
)

// A Query chooses jobs. The zero Query has all of the user's.
type Query struct {
	AllUsers bool
	States   []stat.State
	Since    time.Time // of submission
	Limit    int       // the latest of those that match
}

func (q Query) matches(status stat.Status) bool {
	return status.State != "" && (len(q.States) == 0 || slices.Contains(q.States, status.State)) && !status.Submitted.Before(q.Since)
}

// latest puts the oldest first.
func (q Query) latest(jobs []stat.Status) []stat.Status {
	slices.SortFunc(jobs, func(a, b stat.Status) int { return a.Submitted.Compare(b.Submitted) })
	if q.Limit > 0 {
		return jobs[max(0, len(jobs)-q.Limit):]
	}
	return jobs
}

// List returns jobs with their queues and memory, on this machine and on the cluster if there is one, oldest first.
// A record that cannot be read gives an error beside the others.
func (c *Client) List(ctx context.Context, q Query) ([]stat.Status, error) {
	entries, err := c.recordFolders(ctx)
	if shutOut := q.AllUsers && errors.Is(err, fs.ErrPermission); err != nil && !shutOut { // as an operator may be, of the staging folder
		return nil, err
	}
	jobs, err := c.readRecords(ctx, entries, q)
	for i, status := range jobs {
		millis := status.Counters.Get(counters.Job, counters.MapMBMillis) + status.Counters.Get(counters.Job, counters.ReduceMBMillis)
		jobs[i].MemoryMBSeconds = (millis + 999) / 1000
	}
	onCluster := slices.IndexFunc(jobs, func(status stat.Status) bool { return !status.JobID.Local })
	switch {
	case q.AllUsers && !c.OnYARN():
		slog.Warn("these are only your own jobs, since no cluster is configured: set HADOOP_CONF_DIR to list everyone's")
	case q.AllUsers:
		all, managerErr := c.askManager(ctx, q, jobs, entries, nil)
		if managerErr != nil {
			return nil, fmt.Errorf("only the ResourceManager knows other users' jobs: %w", managerErr)
		}
		jobs = all
	case onCluster >= 0:
		limited, cancel := context.WithTimeout(ctx, usagePatience)
		defer cancel()
		if _, managerErr := c.askManager(limited, q, jobs, entries, []string{jobs[onCluster].User}); managerErr != nil && ctx.Err() == nil {
			slog.Warn("the memory is only that of the jobs' tasks, since the ResourceManager did not answer: " + managerErr.Error())
		}
	}
	return jobs, cmp.Or(context.Cause(ctx), err)
}

// Recorded returns all the user's jobs, as their records have them.
func (c *Client) Recorded(ctx context.Context) ([]stat.Status, error) {
	entries, err := c.recordFolders(ctx)
	if err != nil {
		return nil, err
	}
	return c.readRecords(ctx, entries, Query{})
}

// recordFolders puts the last to have changed first. After an error it has those of local jobs.
func (c *Client) recordFolders(ctx context.Context) (entries []hdfsio.Info, _ error) {
	for _, local := range slices.Compact([]bool{true, !c.OnYARN()}) {
		h, err := c.home(ctx, local)
		if err != nil {
			return entries, err
		}
		found, err := c.FS.With(ctx).ListDated(h.jobs())
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !needsJava(err) {
			return entries, err
		}
		entries = append(entries, found...)
		slices.SortFunc(entries, func(a, b hdfsio.Info) int { return b.ModTime.Compare(a.ModTime) })
	}
	return entries, nil
}

// readRecords reads no more of them than it takes to reach the limit.
func (c *Client) readRecords(ctx context.Context, entries []hdfsio.Info, q Query) (_ []stat.Status, err error) {
	const atOnce = 8
	jobs := []stat.Status{}
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry hdfsio.Info) bool { return entry.ModTime.Add(clockSlack).Before(q.Since) })
	for len(entries) > 0 && (q.Limit <= 0 || len(jobs) < q.Limit) && ctx.Err() == nil {
		read := make([]stat.Status, len(entries))
		if q.Limit > 0 {
			read = read[:min(len(read), max(q.Limit-len(jobs), min(len(q.States), 1)*atOnce))]
		}
		var group errgroup.Group
		group.SetLimit(atOnce)
		for i, entry := range entries[:len(read)] {
			if id, err := ids.ParseJob(hdfsio.Base(entry.Path)); err == nil {
				group.Go(func() (err error) {
					if read[i], err = c.glance(ctx, id); errors.Is(err, ErrUnknownJob) {
						return nil // it is being submitted or pruned
					}
					return err
				})
			}
		}
		err, entries = cmp.Or(err, group.Wait()), entries[len(read):]
		jobs = append(jobs, slices.DeleteFunc(read, func(status stat.Status) bool { return !q.matches(status) })...)
	}
	return q.latest(jobs), err
}

// glance only reads a job that has ended, whose output may lie on a store that is long gone.
func (c *Client) glance(ctx context.Context, id ids.Job) (stat.Status, error) {
	job, err := c.handle(ctx, id)
	if err != nil {
		return stat.Status{}, err
	}
	status, err := job.recorded(ctx)
	if err != nil || status.State.Final() {
		return job.noteFetching(ctx, status), err
	}
	return job.describedBy(status).Status(ctx)
}

// askManager puts the ResourceManager's figures in jobs. For all users it returns those too that have no record here.
func (c *Client) askManager(ctx context.Context, q Query, jobs []stat.Status, records []hdfsio.Info, users []string) ([]stat.Status, error) {
	manager, err := c.YARN.Client(ctx)
	if err != nil {
		return nil, err
	}
	reports, err := manager.List(ctx, yarn.Filter{Types: []string{ApplicationType}, Users: users})
	if err != nil {
		return nil, err
	}
	apps, recorded := map[ids.App]yarn.Report{}, map[string]bool{}
	for _, record := range records {
		recorded[hdfsio.Base(record.Path)] = true
	}
	for _, report := range reports {
		apps[report.ID] = report
		if status := Reported(report); q.AllUsers && !recorded[status.JobID.String()] && q.matches(status) {
			jobs = append(jobs, status)
		}
	}
	jobs = q.latest(jobs)
	var tags []string
	parents := map[string]*stat.Status{}
	for i := range jobs {
		status := &jobs[i]
		report, known := apps[status.App()]
		if !known {
			continue
		}
		if !status.HandedOver || status.Queue == "" {
			status.Queue = cmp.Or(report.Queue, status.Queue) // it may have been moved
		}
		if status.Application == (ids.App{}) { // a shared one's figure is not one job's
			status.MemoryMBSeconds = cmp.Or(report.MemoryMBSeconds, status.MemoryMBSeconds)
		}
		if tag := handover.Tag(status.JobID); status.HandedOver || !recorded[status.JobID.String()] {
			tags, parents[tag] = append(tags, tag), status
		}
	}
	return jobs, addChildren(ctx, manager, tags, parents)
}

// addChildren counts the applications in which Hadoop's jar has run jobs.
func addChildren(ctx context.Context, manager *yarn.Client, tags []string, parents map[string]*stat.Status) error {
	for some := range slices.Chunk(tags, tagsAtOnce) {
		children, err := manager.List(ctx, yarn.Filter{Tags: some})
		if err != nil {
			return err
		}
		for _, child := range children {
			for _, tag := range child.Tags {
				if parent := parents[tag]; parent != nil && parent.User == child.User {
					parent.HandedOver, parent.Queue = true, child.Queue
					parent.MemoryMBSeconds += child.MemoryMBSeconds
				}
			}
		}
	}
	return nil
}

// Reported is what the ResourceManager tells of a job, with its state as TypeConverter reads it. All its progress counts
// as that of its maps.
func Reported(report yarn.Report) stat.Status {
	status := stat.Status{
		Version: stat.Version, JobID: ids.Job(report.ID), Name: report.Name, User: report.User, Queue: report.Queue, State: stat.Failed,
		Submitted: report.Started, Started: report.Launched, Finished: report.Finished, Diagnostics: report.Diagnostics, MapProgress: report.Progress,
	}
	switch {
	case report.State == yarn.Running:
		status.State = stat.Running
	case !report.State.Ended():
		status.State = stat.Waiting
	case report.State == yarn.Finished && report.FinalStatus == yarn.FinalSucceeded:
		status.State = stat.Succeeded
	case report.State == yarn.Killed, report.State == yarn.Finished && report.FinalStatus == yarn.FinalKilled:
		status.State = stat.Killed
	}
	return status
}
