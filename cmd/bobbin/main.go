// Command bobbin runs Hadoop Streaming jobs without a JVM, on a YARN cluster or on this machine.
package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/internal/cli/console"
)

// version is set when a release is built.
var version = "devel"

func main() {
	executor.Init()
	slog.SetDefault(slog.New(slowServers{slog.NewTextHandler(os.Stderr, nil)}))
	ctx := untilInterrupted()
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
		fmt.Fprintln(os.Stderr, "bobbin:", console.Printable(withoutSecrets(err)))
	}
	return status
}

// withoutSecrets is for an error that may come from before any job's own secrets were known.
func withoutSecrets(err error) string { return conf.New().Secrets().MaskError(err).Error() }
