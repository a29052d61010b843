package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"bobbin/internal/cli/console"
	"bobbin/job"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// followEvery is the pause between two looks at a job on a cluster. A local one has four for each.
const followEvery = time.Second

// logs is one run of `bobbin job logs`.
type logs struct {
	json, failedOnly bool
	job              *job.Job
	only             *ids.Attempt
}

func (j *jobCommands) logs() *cobra.Command {
	var l logs
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs JOB_ID|ATTEMPT_ID",
		Short: "Show each attempt of a job with the end of its stderr, or follow that as it is written",
		Long: "Show each attempt of a job with the end of its stderr, or follow that as it is written.\n" +
			"This comes from the job's record, so it needs no log aggregation and no route to the nodes.",
		Example: "  bobbin job logs --failed job_1700000000000_0001\n  bobbin job logs --follow job_1700000000000_0001",
		Args:    oneID,
		RunE: j.withClient(func(ctx context.Context, jobs *job.Client, args []string) error {
			jobID, err := ids.ParseJob(args[0])
			if only, attemptErr := ids.ParseAttempt(args[0]); attemptErr == nil {
				jobID, l.only = only.Job, &only
			} else if err != nil {
				return err
			}
			if l.job, err = jobs.Job(ctx, jobID); err != nil {
				return err
			}
			if l.json = j.json; follow {
				return l.follow(ctx)
			}
			return l.print(ctx, args[0])
		}),
	}
	cmd.Flags().BoolVar(&l.failedOnly, "failed", false, "only the attempts that failed")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "print stderr line by line until the job or the attempt ends")
	return cmd
}

func (l *logs) covers(id ids.Attempt) bool { return l.only == nil || id == *l.only }

func (l *logs) lacksAttempt() error {
	return fmt.Errorf("the record has no %s; `bobbin job logs %s` shows the attempts that it has", l.only, l.job.ID())
}

// attempts has those that are running last.
func (l *logs) attempts(ctx context.Context) ([]stat.Attempt, error) {
	var status stat.Status
	if !l.failedOnly {
		status, _ = l.job.Inspect(ctx) // the record may have attempts to show while the ResourceManager is away
	}
	all, err := l.job.Logs(ctx)
	ended := map[ids.Attempt]bool{}
	for _, attempt := range all {
		ended[attempt.ID] = true
	}
	for _, active := range status.Active {
		if !ended[active.ID] {
			all = append(all, active.AsAttempt())
		}
	}
	return all, err
}

func (l *logs) print(ctx context.Context, name string) error {
	all, err := l.attempts(ctx)
	found := slices.DeleteFunc(append([]stat.Attempt{}, all...), func(attempt stat.Attempt) bool {
		return !l.covers(attempt.ID) || l.failedOnly && attempt.Outcome != stat.AttemptFailed
	})
	switch {
	case err != nil:
		return err
	case l.only != nil && len(found) == 0 && !l.failedOnly:
		return l.lacksAttempt()
	case l.json:
		return printJSON(found)
	case len(found) == 0 && l.failedOnly:
		fmt.Fprintln(os.Stderr, "No failure of", name, "is in the record")
	case len(found) == 0:
		fmt.Fprintln(os.Stderr, "No attempt of", l.job.ID(), "is in its record yet")
	}
	for _, attempt := range found {
		fmt.Print(console.Printable(console.Attempt(attempt) + console.Stderr(attempt)))
	}
	return nil
}

// follow relays no stderr for --failed, since an attempt is known to have failed only at its end.
func (l *logs) follow(ctx context.Context) error {
	feed, out, pause := l.job.Follow(!l.failedOnly), bufio.NewWriter(os.Stdout), followEvery
	if l.job.ID().Local {
		pause /= 4
	}
	for first := true; ; first = false {
		news, err := feed.Next(ctx)
		if ctx.Err() != nil {
			return fmt.Errorf("interrupted; %s goes on", l.job.ID())
		} else if err != nil {
			return err
		}
		if first && news.Status.HandedOver && !news.Status.State.Final() {
			console.NewPlain(os.Stderr).Warn("Hadoop's jar runs this job, so its attempts come only at its end")
		}
		attemptEnded := l.show(out, news)
		switch err := out.Flush(); {
		case err != nil || attemptEnded:
			return err
		case news.Status.State.Final() && l.only != nil:
			return l.lacksAttempt()
		case news.Status.State.Final():
			fmt.Fprintln(os.Stderr, l.job.ID(), news.Status.State)
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// followed is a line of --follow --json. It has one of the last three.
type followed struct {
	Attempt ids.Attempt   `json:"attempt"`
	Line    *string       `json:"line,omitempty"`
	Skipped int64         `json:"skipped_bytes,omitempty"`
	Ended   *stat.Attempt `json:"ended,omitempty"`
}

// show reports whether the one attempt that was asked for has ended. An error stays in out.
func (l *logs) show(out *bufio.Writer, news stat.News) (attemptEnded bool) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, line := range news.Lines {
		switch {
		case !l.covers(line.Attempt):
		case !l.json:
			fmt.Fprint(out, console.Printable(console.Line(line)))
		case line.Skipped > 0:
			_ = encoder.Encode(followed{Attempt: line.Attempt, Skipped: line.Skipped})
		default:
			_ = encoder.Encode(followed{Attempt: line.Attempt, Line: &line.Text})
		}
	}
	for _, attempt := range news.Ended {
		attemptEnded = attemptEnded || l.only != nil && attempt.ID == *l.only
		if !l.failedOnly {
			attempt.Stderr = "" // it has been shown
		}
		switch {
		case !l.covers(attempt.ID) || l.failedOnly && attempt.Outcome != stat.AttemptFailed:
		case l.json:
			_ = encoder.Encode(followed{Attempt: attempt.ID, Ended: &attempt})
		case attempt.Outcome != stat.AttemptSucceeded || l.only != nil:
			fmt.Fprint(out, console.Printable(console.Attempt(attempt)+console.Stderr(attempt)))
		}
	}
	return attemptEnded
}
