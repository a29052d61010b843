package jobshell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"bobbin/internal/client"
	"bobbin/internal/hadoop/javafmt"
	"bobbin/internal/outcome/history"
	"bobbin/internal/outcome/jhist"
	"bobbin/internal/wire/yarn"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Job is `mapred job`, after Hadoop's mapreduce.tools.CLI.
func (s Shell) Job(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return lack("`mapred job` without -list, -status, -counter or -kill")
	}
	option, args := args[0], args[1:]
	switch {
	case option == "-list" && (len(args) == 0 || len(args) == 1 && args[0] == "all"):
		return s.listJobs(ctx, len(args) == 1)
	case option == "-list":
		return refuse(s.Stderr, "Usage: job [-list [all]]")
	case option == "-counter" && len(args) != 3:
		return refuse(s.Stderr, "Usage: job [-counter <job-id> <group-name> <counter-name>]")
	case option != "-counter" && option != "-status" && option != "-kill":
		return lack("`mapred job %s`", option)
	case option != "-counter" && len(args) != 1:
		return refuse(s.Stderr, "Usage: job [%s <job-id>]", option)
	}
	id, err := ids.ParseJob(args[0])
	if err != nil {
		return err
	}
	job, err := s.Site.Job(ctx, id)
	switch {
	case hasNoRecord(err):
		return s.onUnrecordedJob(ctx, option, id, args[1:])
	case err != nil:
		return err
	case option == "-kill":
		return s.killJob(ctx, job)
	case option == "-counter":
		return s.printCounter(ctx, job, args[1], args[2])
	}
	return s.printJob(ctx, job)
}

// onUnrecordedJob is for a job that is Hadoop's own, another user's, or nobody's.
func (s Shell) onUnrecordedJob(ctx context.Context, option string, id ids.Job, counter []string) error {
	report, err := yarn.Report{}, yarn.ErrNotFound
	if s.Site.OnYARN() {
		report, err = s.report(ctx, ids.App(id))
	}
	forgotten := errors.Is(err, yarn.ErrNotFound)
	var pastErr error
	if option != "-kill" && (forgotten || report.Type == client.ApplicationType && report.State.Ended()) {
		var past yarn.PastJob
		if past, pastErr = s.pastJob(ctx, id); pastErr == nil && ranNatively(past, report) {
			return s.printPast(id, past, counter)
		}
	}
	switch {
	case forgotten && (option == "-kill" || errors.Is(pastErr, yarn.ErrNotInHistory)): // Hadoop, too, is certain not to find it
		return refuse(s.Stdout, "Could not find job %s", id)
	case err != nil && !forgotten:
		return err
	case option != "-kill" || report.Type != mapReduceType && report.Type != client.ApplicationType:
		return lack("`mapred job %s` for %s, which has no record among your bobbin jobs,", option, id)
	case report.State.Ended():
		return s.refuseKill(id, client.Reported(report).State)
	}
	if err := s.Site.YARN.Kill(ctx, report.ID); err != nil {
		return fmt.Errorf("cannot kill %s: %w", id, err)
	}
	fmt.Fprintln(s.Stdout, "Killed job", id)
	return nil
}

func (s Shell) killJob(ctx context.Context, job *client.Job) error {
	status, stopped, err := s.stop(ctx, job, job.Kill)
	if err != nil {
		return err
	} else if !stopped {
		return s.refuseKill(job.ID, status.State)
	}
	fmt.Fprintln(s.Stdout, "Killed job", job.ID)
	return nil
}

// stop kills a job, and says whether that is what ended it.
func (s Shell) stop(ctx context.Context, job *client.Job, kill func(context.Context) (stat.Status, error)) (_ stat.Status, stopped bool, _ error) {
	if before, err := job.Status(ctx); before.State.Final() {
		return before, false, err
	}
	status, err := kill(ctx)
	if err != nil {
		return status, false, fmt.Errorf("cannot kill %s: %w", job.ID, err)
	}
	for _, notice := range status.Notices {
		s.log("WARN", "bobbin", notice)
	}
	return status, status.State == stat.Killed, nil
}

func (s Shell) refuseKill(id ids.Job, state stat.State) error {
	switch state {
	case stat.Failed:
		return refuse(s.Stdout, "Could not mark the job %s as killed, as it has already failed.", id)
	case stat.Killed:
		return refuse(s.Stdout, "The job %s has already been killed.", id)
	}
	return refuse(s.Stdout, "Could not kill the job %s, as it has already succeeded.", id)
}

const jobLayout = `
Job: %s
Job File: %s
Job Tracking URL : %s
Uber job : false
Number of maps: %d
Number of reduces: %d
map() completion: %s
reduce() completion: %s
Job state: %s
retired: false
reason for failure: %s
%s
`

func (s Shell) printJob(ctx context.Context, job *client.Job) error {
	status, err := job.Status(ctx)
	if err != nil {
		return err
	}
	set, err := countersSoFar(ctx, job, status)
	if err != nil {
		return err
	}
	if status.Reduces == 0 && status.State.Final() {
		status.ReduceProgress = 1 // as in CompletedJob
	}
	report, _ := s.report(ctx, job.App) // only for its address
	if status.State.Final() && !job.ID.Local && !status.HandedOver && !s.Site.Props.ViaGateway() {
		// An application's own may lead to another job's page, or to none.
		report.TrackingURL = cmp.Or(jhist.ReadServer(s.Site.Props).KnownURL(s.Site.FS.With(ctx), job.ID), report.TrackingURL)
	}
	return s.printStatus(status, history.Folder{Dir: job.Record}.SpecPath(), report.TrackingURL, set)
}

func (s Shell) printStatus(status stat.Status, file, url string, set counters.Set) error {
	_, err := fmt.Fprintf(s.Stdout, jobLayout, status.JobID, file, cmp.Or(url, notAvailable),
		status.Maps, status.Reduces, javafmt.AppendFloat(nil, float32(status.MapProgress)), javafmt.AppendFloat(nil, float32(status.ReduceProgress)),
		status.State, reasonForFailure(status), set.Format())
	return err
}

// reasonForFailure has the form of Job.getTaskFailureEventString, whose count is one too high.
func reasonForFailure(status stat.Status) string {
	if status.State != stat.Failed {
		return " "
	}
	culprit, blamed := status.Blamed()
	if !blamed {
		gist, _, _ := strings.Cut(status.Diagnostics, "\n")
		return gist
	}
	failures := 0
	for _, attempt := range status.Failures {
		if attempt.ID.Task == culprit.ID.Task && attempt.Outcome == stat.AttemptFailed {
			failures++
		}
	}
	return fmt.Sprintf(" task %s failed %d times For details check tasktracker at: %s",
		strings.TrimPrefix(culprit.ID.Task.In(status.JobID), "task_"), failures, cmp.Or(culprit.Node, culprit.Host))
}
