package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"bobbin/internal/cli/console"
	"bobbin/job"
	"bobbin/job/stat"
)

func (j *jobCommands) list() *cobra.Command {
	var (
		query job.Query
		limit uint16
	)
	cmd := &cobra.Command{
		Use: "list", Short: "List your latest jobs, on the cluster and on this machine", Args: cobra.NoArgs,
		Example: "  bobbin job list --limit 5\n  bobbin job list --all-users --state failed,killed --since 12h",
		RunE: j.withClient(func(ctx context.Context, jobs *job.Client, _ []string) error {
			query.Limit = int(limit)
			listed, err := jobs.Find(ctx, query)
			if err != nil && len(listed) == 0 {
				return err
			}
			if j.json {
				return cmp.Or(printJSON(listed), err)
			}
			return cmp.Or(printJobs(listed, query.AllUsers), err)
		}),
	}
	flags := cmd.Flags()
	flags.Uint16Var(&limit, "limit", 50, "how many jobs; 0 for all")
	flags.BoolVar(&query.AllUsers, "all-users", false, "everyone's jobs that the ResourceManager knows, too")
	flags.Func("state", "only jobs in these `states`: prep, running, succeeded, failed, killed", func(list string) error {
		states, err := parseStates(list)
		query.States = append(query.States, states...)
		return err
	})
	flags.Func("since", "only jobs submitted since this `time`: 90m, 12h, 7d, 2030-01-31 or '2030-01-31 08:00'", func(text string) (err error) {
		query.Since, err = parseSince(text, time.Now())
		return err
	})
	return cmd
}

func parseStates(list string) (states []stat.State, _ error) {
	for name := range strings.SplitSeq(list, ",") {
		state := stat.State(strings.ToUpper(strings.TrimSpace(name)))
		if slices.Contains([]stat.State{"WAITING", "ACCEPTED"}, state) {
			state = stat.Waiting
		}
		if state != stat.Waiting && state != stat.Running && !state.Final() {
			return nil, fmt.Errorf("%q is not a state: choose among prep, running, succeeded, failed and killed", name)
		}
		states = append(states, state)
	}
	return states, nil
}

// parseSince reads an age, or a time that is local unless it has a zone.
func parseSince(text string, now time.Time) (time.Time, error) {
	age, days := text, 0
	if match := regexp.MustCompile(`^(\d{1,5})d(.*)$`).FindStringSubmatch(text); match != nil {
		days, _ = strconv.Atoi(match[1])
		age = cmp.Or(match[2], "0")
	}
	if span, err := time.ParseDuration(age); err == nil && span >= 0 {
		return now.Add(-span).Add(-time.Duration(days) * 24 * time.Hour), nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("give an age such as 90m, 12h or 7d, or a time such as %s or '%s'", now.Format(time.DateOnly), now.Format("2006-01-02 15:04"))
}

func printJobs(listed []stat.Status, withUsers bool) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		if !withUsers {
			cells = slices.Delete(cells, 7, 8)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	text := func(given string) string {
		return cmp.Or(console.Printable(strings.Join(strings.Fields(given), " ")), "-")
	}
	row("JOB", "STATE", "SUBMITTED", "TIME", "MAP", "REDUCE", "NAME", "USER", "QUEUE", "MB-SECONDS", "OUTPUT")
	for _, status := range listed {
		maps, reduces, memory := "-", "-", "-"
		if status.Output != "" { // it has a record
			maps, reduces = fmt.Sprintf("%d%%", int(status.MapProgress*100)), fmt.Sprintf("%d%%", int(status.ReduceProgress*100))
		}
		if status.MemoryMBSeconds > 0 {
			memory = strconv.FormatInt(status.MemoryMBSeconds, 10)
		}
		row(status.JobID.String(), string(status.State), status.Submitted.Local().Format(time.DateTime), elapsed(status), maps, reduces,
			text(status.Name), text(status.User), text(status.Queue), memory, cmp.Or(console.Printable(status.Output), "-"))
	}
	return table.Flush()
}
