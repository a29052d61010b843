// Command bobbin runs Hadoop Streaming jobs without a JVM, on a YARN cluster or on this machine.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"bobbin/executor"
	"bobbin/internal/console"
)

// version is set when a release is built.
var version = "devel"

func main() {
	executor.Init()
	slog.SetDefault(slog.New(slowServers{slog.NewTextHandler(os.Stderr, nil)}))
	// The first signal kills the job and cleans up; a second is left to end the process at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if name, ok := standInName(os.Args[0]); ok {
		os.Exit(report(standIn(ctx, name, os.Args[1:])))
	}
	root := newRoot()
	root.SetArgs(withLongGenerics(os.Args[1:]))
	os.Exit(report(root.ExecuteContext(ctx)))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:     "bobbin",
		Short:   "Hadoop Streaming without the JVM",
		Long:    "bobbin runs Hadoop Streaming jobs on the YARN cluster that HADOOP_CONF_DIR names, or on this machine if there is none.",
		Example: "  bobbin streaming -input books -output counts -mapper \"tr ' ' '\\n'\" -reducer 'uniq -c'",
		Version: version,

		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(streamingCommand(), runCommand(), jobCommand(), fsCommand(), doctorCommand(), containerCommand())
	return root
}

// exitError is an error with an exit status other than 1, or one that has already been shown.
type exitError struct {
	status int
	err    error // nil if there is nothing more to say
}

func (e *exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.err) }

// report is the one place where an error becomes a message and an exit status.
func report(err error) int {
	status := 0
	var exit *exitError
	if errors.As(err, &exit) {
		status, err = exit.status, exit.err
	} else if err != nil {
		status = 1
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bobbin:", console.Printable(err.Error()))
	}
	return status
}
