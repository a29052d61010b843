package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/cli/console"
	"bobbin/internal/cli/exit"
	"bobbin/internal/client"
	"bobbin/internal/pipeline"
	"bobbin/internal/store"
	"bobbin/job"
)

// The exit statuses of `bobbin run`. docs/job-files.md promises them.
const (
	runFailed       = 1
	runInvalid      = 2
	runOutputExists = 3
	runInputMissing = 4
	runBusy         = 5
	runDeadline     = 6
	runInterrupted  = 130
)

const maxParallelRuns = 256

const runHelp = `Run the steps of a YAML job file. A rerun does only what is left.

Exit status:
    0  every step succeeded or was skipped
    1  a step failed, or the cluster could not be used
    2  the command line or the job file is wrong
    3  an output exists, and the job file does not allow for that
    4  an input does not exist, is not whole or not ready in time, or has no files and would replace a result
    5  another run is writing one of the outputs
    6  the deadline passed
  130  interrupted by SIGINT or SIGTERM`

type runOptions struct {
	pipeline.Options
	set, each   []string
	quiet, json bool
	cluster     clusterFlags
}

func runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run JOB.yaml",
		Short: "Run a job file of one or more steps",
		Long:  runHelp,
		Example: "  bobbin run --quiet --set day=2024-03-01 examples/nightly/job.yaml\n" +
			"  bobbin run --dry-run --each day=2024-03-01..2024-03-10 examples/nightly/job.yaml",
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args) },
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
		},
	}
	cmd.Flags().StringArrayVar(&o.set, "set", nil, "give a variable a value, as `NAME=VALUE`; may be repeated")
	cmd.Flags().StringArrayVar(&o.each, "each", nil, "run once for each value, as `NAME=FIRST..LAST` or NAME=A,B,C; may be repeated")
	cmd.Flags().IntVar(&o.Parallel, "parallel", 1, "let up to `N` of those runs have jobs at once")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "say which steps would run and why, and change nothing")
	cmd.Flags().StringArrayVar(&o.Steps, "step", nil, "run only the step of this `NAME` and what it needs; may be repeated")
	cmd.Flags().BoolVar(&o.Force, "force", false, "run that step, or else all, even if it is up to date")
	cmd.Flags().BoolVarP(&o.quiet, "quiet", "q", false, "print only a failure, and warnings that bear on the result")
	cmd.Flags().BoolVar(&o.json, "json", false, "print one report on standard output when the run ends")
	o.cluster.addSecretsTo(cmd)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return &exit.Error{Status: runInvalid, Err: err} })
	return cmd
}

func (o runOptions) run(ctx context.Context, args []string) error {
	outliveReaders()
	result, status := pipeline.NewReport(), runInvalid
	files, err := o.load(args)
	if err == nil {
		result, err = o.execute(ctx, files)
		status = runStatus(ctx, err)
	}
	var printErr error
	switch {
	case o.json:
		printErr = printReport(ctx, result, status, err)
	case o.DryRun:
		printErr = printPlan(result)
	case result.Runs != nil && (!o.quiet || err != nil):
		printErr = printRuns(result.Runs)
	}
	if err != nil {
		return &exit.Error{Status: status, Err: err}
	}
	return printErr
}

func (o runOptions) load(args []string) ([]*conf.JobFile, error) {
	switch {
	case len(args) != 1:
		return nil, errors.New("name one job file, as in: bobbin run job.yaml")
	case o.Parallel < 1 || o.Parallel > maxParallelRuns:
		return nil, fmt.Errorf("--parallel must be from 1 to %d", maxParallelRuns)
	case o.Parallel > 1 && o.each == nil:
		return nil, errors.New("--parallel is for the runs of --each; the steps of a file of version 2 run side by side without it")
	}
	set := map[string]string{}
	for _, setting := range o.set {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s: write it as NAME=VALUE", setting)
		}
		set[name] = value
	}
	site, _, err := conf.LoadWithOptions(os.Getenv, o.cluster.genericArgs())
	if err != nil {
		return nil, err
	}
	return conf.LoadJobFiles(args[0], site, set, o.each, os.Getenv)
}

func (o runOptions) execute(ctx context.Context, files []*conf.JobFile) (pipeline.Report, error) {
	limited, cancel := pipeline.WithDeadline(ctx, files[0])
	defer cancel()
	if o.each == nil { // a backfill's runs have a deadline each
		ctx = limited
	}
	site, err := client.OnSite(limited, files[0].Site, o.surveyor())
	if err != nil {
		return pipeline.NewReport(), err
	}
	jobs, err := job.Open(site)
	if err != nil {
		return pipeline.NewReport(), err
	}
	fsys := store.New(context.WithoutCancel(ctx), site, nil)
	steps := newStepRunner(jobs, o.quiet)
	steps.name = files[0].Name
	defer steps.Close()
	runner := pipeline.Runner{Options: o.Options, FS: fsys, Cluster: steps, Carrier: steps, Info: steps.Info, Warn: steps.Warn}
	for _, warning := range files[0].Warnings {
		steps.log.Warn(warning) // under --quiet too, since they bear on the result
	}
	result, err := runner.Run(steps.untilHangup(ctx), files...)
	result.Warnings = slices.Concat(files[0].Warnings, result.Warnings)
	if !errors.Is(err, pipeline.ErrNoAnswer) {
		jobs.Close()
		_ = fsys.Close()
	}
	return result, err
}

// surveyor is nil for a dry run, since a survey is an application.
func (o runOptions) surveyor() client.Observer {
	switch {
	case o.DryRun:
		return nil
	case o.quiet:
		return job.Silent{}
	}
	return console.NewPlain(os.Stderr)
}

func runStatus(ctx context.Context, err error) int {
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return runInterrupted
	case errors.Is(err, pipeline.ErrDeadline):
		return runDeadline
	case errors.As(err, new(*pipeline.BusyError)):
		return runBusy
	case errors.As(err, new(*pipeline.ExistsError)):
		return runOutputExists
	case errors.As(err, new(*hdfsio.MissingInputError)):
		return runInputMissing
	case errors.As(err, new(*conf.JobFileError)), errors.Is(err, pipeline.ErrNoSuchStep):
		return runInvalid
	}
	return runFailed
}
