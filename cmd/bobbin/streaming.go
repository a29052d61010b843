package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bobbin/conf"
	"bobbin/internal/cli/console"
	"bobbin/internal/client"
	"bobbin/internal/outcome/history"
)

// StreamJob's exit statuses.
const (
	exitFailed      = 1 // bad usage, or a job that failed
	exitNotLaunched = 5 // a missing input, an existing output, a cluster that refuses the job
)

func streamingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                "streaming OPTIONS",
		Short:              "Run a job given as the arguments of `mapred streaming`",
		DisableFlagParsing: true,
		RunE:               func(cmd *cobra.Command, args []string) error { return streaming(cmd.Context(), args, false) },
	}
	cmd.SetHelpFunc(func(*cobra.Command, []string) { printStreamingHelp() })
	return cmd
}

// streamingFlags are bobbin's own, which may stand anywhere among Hadoop's options.
type streamingFlags struct {
	dryRun, plain bool
	sample        int64
	login         clusterFlags
}

func (f *streamingFlags) set() *pflag.FlagSet {
	set := pflag.NewFlagSet("streaming", pflag.ContinueOnError)
	set.BoolVar(&f.dryRun, "dry-run", false, "check the job and print its plan, without running it")
	set.Int64Var(&f.sample, "sample", 0, "run here on the first `N` records of the input, and print the result")
	set.BoolVar(&f.plain, "plain", false, "print Hadoop's log lines even on a terminal")
	set.StringVar(&f.login.keytab, "keytab", "", "log in to Kerberos with this keytab `FILE`")
	set.StringVar(&f.login.principal, "principal", "", "the keytab's principal `NAME`")
	set.Usage = func() {}
	return set
}

// take returns the arguments that are Hadoop's.
func (f *streamingFlags) take(args []string) (rest []string, err error) {
	set := f.set()
	var own []string
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		flag := set.Lookup(strings.TrimPrefix(name, "--"))
		if flag == nil || !strings.HasPrefix(name, "--") {
			rest = append(rest, args[i])
			continue
		}
		own = append(own, args[i])
		if !hasValue && flag.NoOptDefVal == "" && i+1 < len(args) {
			i++
			own = append(own, args[i])
		}
	}
	if err := set.Parse(own); err != nil {
		return nil, err
	}
	if set.Changed("sample") && (f.sample < 1 || f.dryRun) {
		return nil, errors.New("--sample takes a number of records, at least 1, and does not go with --dry-run")
	}
	if f.sample > 0 && !slices.ContainsFunc(rest, func(arg string) bool { return strings.HasPrefix(strings.TrimLeft(arg, "-")+"=", "output=") }) {
		rest = append(rest, "-output", "unused") // a sample's result is printed
	}
	return append(f.login.genericArgs(), rest...), nil
}

func printStreamingHelp() {
	fmt.Printf("%s\nbobbin's own flags:\n%s", conf.Usage(), new(streamingFlags).set().FlagUsages())
}

// streaming runs one job. asHadoop says that a script or a tool is reading what it prints.
func streaming(ctx context.Context, args []string, asHadoop bool) error {
	outliveReaders()
	var flags streamingFlags
	var status history.Status
	args, err := flags.take(args)
	observer, done := newObserver(flags.plain || asHadoop)
	plain, isPlain := observer.(*console.Plain)
	if isPlain {
		plain.Repeat = asHadoop
	}
	if err == nil {
		status, err = runStreaming(ctx, args, flags, observer)
	}
	done()
	switch {
	case errors.Is(err, conf.ErrHelp):
		printStreamingHelp()
		return nil
	case err == nil && status.State != history.Failed && status.State != history.Killed:
		return nil
	}
	var refused *client.LaunchError
	exit := &exitError{status: exitFailed}
	if errors.As(err, &refused) || status.OutputTaken || status.Refused {
		exit.status = exitNotLaunched
	}
	if !isPlain {
		exit.err = err
		return exit
	}
	if err != nil {
		plain.Log("ERROR", "streaming.StreamJob", withoutSecrets(err))
	}
	fmt.Fprintln(os.Stderr, "Streaming Command Failed!")
	return exit
}

func runStreaming(ctx context.Context, args []string, flags streamingFlags, observer client.Observer) (history.Status, error) {
	site, err := conf.LoadSite(os.Getenv)
	if err != nil {
		return history.Status{}, err
	}
	job, err := conf.ParseStreaming(args, site)
	if err != nil {
		return history.Status{}, err
	}
	session := client.Open(job.Props)
	defer session.Close()
	if !job.OnYARN || flags.sample > 0 {
		var stop context.CancelFunc
		ctx, stop = untilHangup(ctx)
		defer stop()
	}
	if flags.sample > 0 {
		return session.Sample(ctx, job, flags.sample, os.Stdout, observer)
	}
	plan, err := session.Plan(ctx, job)
	if err != nil {
		return history.Status{}, err
	}
	if job.Verbose {
		printSettings(os.Stdout, plan.Job.Props, true)
	}
	if flags.dryRun {
		return history.Status{}, printPlan(os.Stdout, plan)
	}
	status, err := session.Run(ctx, plan, observer)
	if err == nil && !status.State.Final() {
		observer.Info("the job goes on in the background: `bobbin job wait " + status.JobID + "` follows it")
	}
	return status, err
}
