package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"bobbin/internal/cli/console"
	"bobbin/job"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

func (j *jobCommands) logs() *cobra.Command {
	var failedOnly bool
	cmd := &cobra.Command{
		Use:     "logs JOB_ID|ATTEMPT_ID",
		Short:   "Show each attempt of a job, with the end of its stderr",
		Long:    "Show each attempt of a job, with the end of its stderr. This comes from the job's record, so it needs no log aggregation.",
		Example: "  bobbin job logs --failed job_1700000000000_0001",
		Args:    oneID,
		RunE: j.withClient(func(ctx context.Context, jobs *job.Client, args []string) error {
			jobID, err := ids.ParseJob(args[0])
			only, attemptErr := ids.ParseAttempt(args[0])
			single := attemptErr == nil
			if single {
				jobID = only.Job
			} else if err != nil {
				return err
			}
			record, err := jobs.Job(ctx, jobID)
			if err != nil {
				return err
			}
			all, err := record.Logs(ctx)
			found := slices.DeleteFunc(append([]stat.Attempt{}, all...), func(attempt stat.Attempt) bool {
				return single && attempt.ID != only || failedOnly && attempt.Outcome != stat.AttemptFailed
			})
			switch {
			case err != nil:
				return err
			case single && len(found) == 0 && !failedOnly:
				return fmt.Errorf("the record has no %s; `bobbin job logs %s` shows the attempts that it has", only, jobID)
			case j.json:
				return printJSON(found)
			case len(found) == 0 && failedOnly:
				fmt.Fprintln(os.Stderr, "No failure of", args[0], "is in the record")
			case len(found) == 0:
				fmt.Fprintln(os.Stderr, "No attempt of", jobID, "is in its record yet")
			}
			for _, attempt := range found {
				fmt.Print(console.Printable(console.Attempt(attempt) + console.Stderr(attempt)))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&failedOnly, "failed", false, "only the attempts that failed")
	return cmd
}
