package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bobbin/conf"
	"bobbin/internal/cli/console"
	"bobbin/internal/cli/exit"
	"bobbin/internal/sys/units"
	"bobbin/job"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// jobCommands are `bobbin job`'s, with the flags that they share.
type jobCommands struct {
	cluster clusterFlags
	json    bool
	output  string // of wait
}

func jobCommand() *cobra.Command {
	var jobs jobCommands
	cmd := &cobra.Command{
		Use:     "job",
		Short:   "List, follow, explain and kill jobs, during and after their run",
		Example: "  bobbin job list\n  bobbin job logs job_1700000000000_0001",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	jobs.cluster.addTo(cmd)
	cmd.PersistentFlags().BoolVar(&jobs.json, "json", false, "print JSON")
	wait := jobs.onJob("wait", "Follow a job to its end, and fetch a local output; exit 0 if it succeeded and 1 if not. Interrupting leaves the job running", jobs.wait)
	wait.Flags().StringVar(&jobs.output, "output", "", "fetch a local output to this `FOLDER` instead, or print it if that is -")
	cmd.AddCommand(jobs.list(), jobs.logs(), jobs.replay(), jobs.page(), wait,
		jobs.onJob("status", "Show where a job stands, with its running attempts, its counters or why it failed", jobs.status),
		jobs.onJob("kill", "Kill a job and remove what it has written", jobs.kill))
	return cmd
}

// withClient makes a cobra RunE.
func (j *jobCommands) withClient(run func(context.Context, *job.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		props, err := j.cluster.load()
		if err != nil {
			return err
		}
		jobs, err := job.Open(props)
		if err != nil {
			return err
		}
		defer jobs.Close()
		return run(cmd.Context(), jobs, args)
	}
}

func (j *jobCommands) onJob(name, short string, run func(context.Context, *job.Job) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " JOB_ID", Short: short, Example: "  bobbin job " + name + " job_1700000000000_0001", Args: oneID,
		RunE: j.withClient(func(ctx context.Context, jobs *job.Client, args []string) error {
			found, err := findJob(ctx, jobs, args[0])
			if err != nil {
				return err
			}
			return run(ctx, found)
		}),
	}
}

func findJob(ctx context.Context, jobs *job.Client, text string) (*job.Job, error) {
	id, err := ids.ParseJob(text)
	if err != nil {
		return nil, err
	}
	return jobs.Job(ctx, id)
}

func oneID(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one ID, as in: %s", strings.TrimSpace(cmd.Example))
	}
	return nil
}

func elapsed(status stat.Status) string {
	return units.Duration(cmp.Or(status.Finished, time.Now()).Sub(status.Submitted))
}

func (j *jobCommands) status(ctx context.Context, found *job.Job) error {
	status, err := found.Inspect(ctx)
	if err != nil {
		return err
	}
	if j.json {
		for i := range status.Active {
			status.Active[i].Stderr = "" // `bobbin job logs` has it
		}
		return printJSON(status)
	}
	text := fmt.Sprintf("%s %s, %s since %s\n  name     %s\n  output   %s\n  maps     %d%% of %d\n  reduces  %d%% of %d\n",
		status.JobID, status.State, elapsed(status), status.Submitted.Local().Format(time.DateTime), status.Name, status.Output,
		int(status.MapProgress*100), status.Maps, int(status.ReduceProgress*100), status.Reduces)
	if status.FailureCount > 0 {
		text += fmt.Sprintf("  %d attempt(s) failed or were lost; `bobbin job logs` has them\n", status.FailureCount)
	}
	if status.Unfetched != "" && status.State == stat.Succeeded {
		text += "  note     the output is still in " + status.Unfetched + ": " + status.HowToFetch() + "\n"
	}
	for _, lines := range [][]string{{status.Waiting}, status.Notices, status.Remarks} {
		for _, line := range lines {
			if line != "" {
				text += "  note     " + line + "\n"
			}
		}
	}
	text += console.Running(status.Active, time.Now())
	if status.Counters.Len() > 0 {
		text += status.Counters.Format() + "\n"
	}
	if status.Diagnostics != "" {
		text += status.Explanation() + "\n"
	}
	_, err = fmt.Print(console.Printable(text))
	return err
}

func (j *jobCommands) wait(ctx context.Context, found *job.Job) error {
	if j.output == conf.Stdio && j.json {
		return errors.New("--output - and --json would share stdout: choose one")
	} else if j.output != "" {
		outliveReaders()
		if err := found.FetchTo(ctx, j.output); err != nil {
			return err
		}
	}
	observer, done := newObserver(false)
	found.Observe(observer)
	status, err := found.Wait(ctx)
	done()
	if ctx.Err() != nil && !status.State.Final() {
		return fmt.Errorf("interrupted; %s goes on", found.ID())
	}
	if status.State.Final() && j.json {
		err = cmp.Or(err, printJSON(status))
	}
	if err == nil && status.State != stat.Succeeded {
		return &exit.Error{Status: exitFailed}
	}
	return err
}

func (j *jobCommands) kill(ctx context.Context, found *job.Job) error {
	status, err := found.Kill(ctx)
	switch {
	case err != nil:
		return err
	case j.json:
		return printJSON(status)
	case status.State == stat.Killed:
		fmt.Println("Killed", status.JobID)
		for _, notice := range status.Notices {
			console.NewPlain(os.Stderr).Warn(notice)
		}
	default:
		fmt.Printf("%s had already ended: %s\n", status.JobID, status.State)
	}
	return nil
}
