package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/master"
	"bobbin/internal/app/sched"
	"bobbin/internal/cli/console"
	"bobbin/internal/client"
)

// printPlan is what --dry-run shows.
func printPlan(out io.Writer, plan *client.Plan) error {
	job := plan.Job
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name, format string, args ...any) {
		fmt.Fprintf(table, "%s\t%s\n", name, console.Printable(plan.Secrets.Mask(fmt.Sprintf(format, args...))))
	}
	row("Job", "%s", job.ShownName())
	if job.OnYARN {
		row("Runs on", "YARN, in queue %s", cmp.Or(job.YARN.Queue, "default"))
	} else {
		row("Runs on", "this machine, since mapreduce.framework.name is not yarn")
	}
	if plan.JavaReason != "" {
		row("Engine", "Hadoop's streaming jar, because %s", plan.JavaReason)
	}
	for _, input := range job.Inputs {
		row("Input", "%s", input)
	}
	if plan.JavaReason == "" {
		row("", "%d file(s), %s", plan.Input.Files, console.Size(plan.Input.Bytes))
		row("Splits", "%s", plan.Input.Why)
		printSplits(row, plan.Input.Splits)
	}
	row("Mapper", "%s", job.Map.Command+job.Map.Class)
	if combiner := job.CombineCommand + job.CombineClass; combiner != "" {
		row("Combiner", "%s", combiner)
	}
	if job.Reduces > 0 {
		row("Reducer", "%s, in %d task(s)", job.Reduce.Command+job.Reduce.Class, job.Reduces)
	}
	row("Output", "%s", job.Output)
	for _, resource := range plan.Shipped {
		what := console.Size(resource.Size)
		if resource.ModTime.IsZero() {
			what = "not checked"
		} else if resource.Folder {
			what = "a folder"
		} else if resource.Unpack {
			what += ", unpacked"
		}
		row("Ships", "%s as %s (%s)", resource.Path, resource.Link, what)
	}
	if plan.JavaReason == "" {
		printContainers(row, plan)
	}
	for _, warning := range plan.Warnings {
		row("Warning", "%s", warning)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintln(out, "\nSettings other than Hadoop's defaults, and where each came from:")
	printSettings(out, job.Props, false)
	return nil
}

type rowPrinter = func(name, format string, args ...any)

func printSplits(row rowPrinter, splits []hdfsio.Split) {
	const shown = 10
	for i, split := range splits[:min(len(splits), shown)] {
		text := split.String()
		if len(split.Hosts) > 0 {
			text += " on " + strings.Join(split.Hosts, ", ")
		}
		row("", "map %d: %s", i, text)
	}
	if len(splits) > shown {
		row("", "and %d more", len(splits)-shown)
	}
}

// printContainers reads settings that Session.Plan has already checked.
func printContainers(row rowPrinter, plan *client.Plan) {
	job, maps := plan.Job, len(plan.Input.Splits)
	if !job.OnYARN {
		mapSlots, reduceSlots, _ := master.LocalSlots(job)
		row("Containers", "none; up to %d map(s) or %d reduce(s) run at once", mapSlots, reduceSlots)
		return
	}
	size, doing := client.MasterSize(job), "runs no task itself"
	if mapsInside, reducesInside := master.RunsInside(job, maps); mapsInside || reducesInside {
		doing = "runs tasks too"
		if alone, _ := master.HeadStart(job, plan.Input.Splits); alone > 0 {
			doing += fmt.Sprintf(", and alone for the first %s, since the input is small", alone)
		}
	}
	row("Containers", "the master, of %d MB and %d core(s), which %s", size.MemoryMB, size.Cores, doing)
	for kind, tasks := range []int{sched.Map: maps, sched.Reduce: job.Reduces} {
		if size := master.ContainerSize(job, sched.Kind(kind)); tasks > 0 {
			row("", "up to %d for %s tasks, of %d MB and %d core(s), each reused", tasks, sched.Kind(kind), size.MemoryMB, size.Cores)
		}
	}
}

func printSettings(out io.Writer, props *conf.Config, all bool) {
	for name, value := range props.Redacted().All() {
		if source := props.Source(name); all || source != conf.SourceDefault {
			if name == "stream.addenvironment" { // users put secrets there under any name
				value = "<redacted>"
			}
			fmt.Fprintln(out, console.Printable(fmt.Sprintf("  %s=%s  (%s)", name, value, source)))
		}
	}
}
