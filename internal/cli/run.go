package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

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

// cleanupGrace is how long a run that must stop may take to kill its job and tidy up.
const cleanupGrace = 2 * time.Minute

const runHelp = `Run the steps of a YAML job file in order. A rerun resumes at the first unfinished step.

Exit status:
    0  every step succeeded or was skipped
    1  a step failed, or the cluster could not be used
    2  the command line or the job file is wrong
    3  an output exists, and the job file does not allow for that
    4  an input does not exist, is not whole, or has no files and would replace a result
    5  another run is writing one of the outputs
    6  the deadline passed
  130  interrupted by SIGINT or SIGTERM`

type runOptions struct {
	set         []string
	quiet, json bool
	cluster     clusterFlags
}

func runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:     "run JOB.yaml",
		Short:   "Run a job file of one or more steps",
		Long:    runHelp,
		Example: "  bobbin run --quiet --set day=2024-03-01 examples/nightly/job.yaml",
		RunE:    func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args) },
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
		},
	}
	cmd.Flags().StringArrayVar(&o.set, "set", nil, "give a variable a value, as `NAME=VALUE`; may be repeated")
	cmd.Flags().BoolVarP(&o.quiet, "quiet", "q", false, "print only a failure, and warnings that bear on the result")
	cmd.Flags().BoolVar(&o.json, "json", false, "print one report on standard output when the run ends")
	o.cluster.addSecretsTo(cmd)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return &exit.Error{Status: runInvalid, Err: err} })
	return cmd
}

func (o runOptions) run(ctx context.Context, args []string) error {
	outliveReaders()
	result, status := pipeline.NewReport(), runInvalid
	file, err := o.load(args)
	if err == nil {
		result, err = o.execute(ctx, file)
		status = runStatus(ctx, err)
	}
	if o.json {
		if printErr := printReport(ctx, result, status, err); printErr != nil && err == nil {
			return printErr
		}
	}
	if err != nil {
		return &exit.Error{Status: status, Err: err}
	}
	return nil
}

func (o runOptions) load(args []string) (*conf.JobFile, error) {
	if len(args) != 1 {
		return nil, errors.New("name one job file, as in: bobbin run job.yaml")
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
	return conf.LoadJobFile(args[0], site, set, os.Getenv)
}

// execute returns soon after the deadline even if the cluster does not answer. Leaving a run
// half done is as safe as a crash.
func (o runOptions) execute(ctx context.Context, file *conf.JobFile) (pipeline.Report, error) {
	var log io.Writer = os.Stderr
	if o.quiet {
		log = io.Discard
	}
	ctx, cancel := pipeline.WithDeadline(ctx, file)
	defer cancel()
	plain := console.NewPlain(log)
	site, err := client.OnSite(ctx, file.Site, plain)
	if err != nil {
		return pipeline.NewReport(), err
	}
	jobs, err := job.Open(site)
	if err != nil {
		return pipeline.NewReport(), err
	}
	files := store.New(context.WithoutCancel(ctx), site, nil)
	steps := newStepRunner(jobs, o.quiet)
	defer steps.Close()
	ctx = steps.untilHangup(ctx)
	runner := pipeline.Runner{FS: files, Cluster: steps, Carrier: steps, Info: steps.Info, Warn: steps.Warn}

	var overdue <-chan time.Time
	if file.Deadline > 0 {
		overdue = time.After(file.Deadline + cleanupGrace)
	}
	unfinished, done := pipeline.NewReport(), make(chan error, 1)
	var result pipeline.Report
	go func() {
		var err error
		result, err = runner.Run(ctx, file)
		jobs.Close()
		_ = files.Close()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-overdue:
		return unfinished, fmt.Errorf("%w, and the cluster does not answer; the next run will clean up", pipeline.ErrDeadline)
	}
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
	case errors.As(err, new(*conf.JobFileError)):
		return runInvalid
	}
	return runFailed
}
