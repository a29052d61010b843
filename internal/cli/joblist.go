package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"bobbin/internal/cli/console"
	"bobbin/job"
)

func (j *jobCommands) list() *cobra.Command {
	var limit uint16
	cmd := &cobra.Command{
		Use: "list", Short: "List your latest jobs, on the cluster and on this machine", Example: "  bobbin job list --limit 5", Args: cobra.NoArgs,
		RunE: j.withClient(func(ctx context.Context, jobs *job.Client, _ []string) error {
			listed, err := jobs.List(ctx, int(limit))
			if err != nil && len(listed) == 0 {
				return err
			}
			if j.json {
				return cmp.Or(printJSON(listed), err)
			}
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "JOB\tSTATE\tSUBMITTED\tTIME\tMAP\tREDUCE\tNAME\tOUTPUT")
			for _, status := range listed {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d%%\t%d%%\t%s\t%s\n", status.JobID, status.State, status.Submitted.Local().Format(time.DateTime), elapsed(status),
					int(status.MapProgress*100), int(status.ReduceProgress*100), console.Printable(strings.Join(strings.Fields(status.Name), " ")), console.Printable(status.Output))
			}
			return cmp.Or(table.Flush(), err)
		}),
	}
	cmd.Flags().Uint16Var(&limit, "limit", 50, "how many jobs; 0 for all")
	return cmd
}
