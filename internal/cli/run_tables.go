package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"bobbin/internal/cli/console"
	"bobbin/internal/pipeline"
	"bobbin/internal/sys/units"
)

// printRows keeps each row to one line.
func printRows(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	flat := strings.NewReplacer(":\n", ": ", "\n", "; ", "\t", " ")
	for _, row := range rows {
		for i, cell := range row {
			row[i] = console.Printable(flat.Replace(cell))
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	return table.Flush()
}

var plannedOutcomes = map[pipeline.Outcome]string{
	pipeline.WouldRun: "would run", pipeline.Skipped: "would be skipped", pipeline.Resumed: "would be resumed",
	pipeline.Failed: "would fail", pipeline.NotRun: "would not run",
}

// printPlan is what --dry-run prints.
func printPlan(result pipeline.Report) error {
	var rows [][]string
	for _, run := range append(result.Runs, pipeline.RunReport{Steps: result.Steps}) {
		for _, s := range run.Steps {
			if run.Err != nil {
				s.Reason = cmp.Or(s.Reason, Message(run.Err))
			}
			if s.Reason != "" { // or else the file has a mistake
				rows = append(rows, slices.Concat(run.Each, []string{s.Name, plannedOutcomes[s.Outcome], s.Reason}))
			}
		}
	}
	return printRows(rows)
}

// printRuns ends a backfill.
func printRuns(runs []pipeline.RunReport) error {
	rows := [][]string{{"RUN", "OUTCOME", "TIME", "DETAIL"}}
	for _, run := range runs {
		var ran []string
		for _, s := range run.Steps {
			if s.Outcome == pipeline.Succeeded || s.Outcome == pipeline.Resumed {
				ran = append(ran, s.Name)
			}
		}
		detail := "nothing to do"
		if run.Err != nil {
			detail = Message(run.Err)
		} else if ran != nil {
			detail = "ran " + strings.Join(ran, ", ")
		}
		took := units.Duration(time.Duration(run.Seconds * float64(time.Second)))
		rows = append(rows, []string{strings.Join(run.Each, " "), string(run.Outcome), took, detail})
	}
	return printRows(rows)
}
