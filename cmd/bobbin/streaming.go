package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/client"
	"bobbin/internal/commit"
	"bobbin/internal/console"
	"bobbin/internal/record"
)

// StreamJob's exit statuses.
const (
	exitFailed  = 1 // bad usage, or a job that failed
	exitBadPath = 5 // a missing input or an existing output
)

func streamingCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "streaming OPTIONS",
		Short:              "Run a job given as the arguments of `mapred streaming`",
		DisableFlagParsing: true,
		RunE:               func(cmd *cobra.Command, args []string) error { return streaming(cmd.Context(), args) },
	}
}

func streaming(ctx context.Context, args []string) error {
	plain := console.NewPlain(os.Stderr)
	status, err := runStreaming(ctx, args, plain)
	switch {
	case errors.Is(err, conf.ErrHelp):
		fmt.Print(conf.Usage())
		return nil
	case err == nil && status.State != record.Failed && status.State != record.Killed:
		return nil
	}
	var missing *hdfsio.MissingInputError
	var exists *commit.ExistsError
	exit := &exitError{status: exitFailed}
	if errors.As(err, &missing) || errors.As(err, &exists) || status.OutputTaken {
		exit.status = exitBadPath
	}
	if err != nil {
		plain.Log("ERROR", "streaming.StreamJob", err.Error())
	}
	fmt.Fprintln(os.Stderr, "Streaming Command Failed!")
	return exit
}

func runStreaming(ctx context.Context, args []string, observer client.Observer) (record.Status, error) {
	site, err := conf.LoadSite(os.Getenv)
	if err != nil {
		return record.Status{}, err
	}
	job, err := conf.ParseStreaming(args, site)
	if err != nil {
		return record.Status{}, err
	}
	session := client.Open(job.Props)
	defer session.Close()
	plan, err := session.Plan(ctx, job)
	if err != nil {
		return record.Status{}, err
	}
	return session.Run(ctx, plan, observer)
}
