// Package jobshell is `mapred job`, `yarn application` and `yarn logs`, with Hadoop's output and exit
// statuses. What it knows of bobbin's jobs comes from their records, and all else from the ResourceManager.
package jobshell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"bobbin/internal/cli/console"
	"bobbin/internal/cli/exit"
	"bobbin/internal/client"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
)

// Shell runs one command. An *exit.Error gives its status. Any other error stands for an exception in
// Hadoop, which ends the JVM with status 1.
type Shell struct {
	Site           *client.Client
	Stdout, Stderr io.Writer
}

const (
	mapReduceType = "MAPREDUCE"
	notAvailable  = "N/A"
)

// refuse ends a command with one of Hadoop's lines, some of which go to stdout.
func refuse(to io.Writer, format string, args ...any) error {
	fmt.Fprintf(to, format+"\n", args...)
	return &exit.Error{Status: exit.Refused}
}

func lack(format string, args ...any) error {
	return &exit.LackError{What: fmt.Sprintf(format, args...)}
}

// hasNoRecord also holds for a user who is shut out of the staging folder, and so has run no job.
func hasNoRecord(err error) bool {
	return errors.Is(err, client.ErrUnknownJob) || errors.Is(err, fs.ErrPermission)
}

func (s Shell) log(level, logger, message string) {
	console.NewPlain(s.Stderr).Log(level, logger, message)
}

// report gives yarn.ErrNotFound for a local job.
func (s Shell) report(ctx context.Context, app ids.App) (yarn.Report, error) {
	if app.Local {
		return yarn.Report{}, yarn.ErrNotFound
	}
	report, err := s.Site.YARN.Report(ctx, app)
	return report.Report, err
}

func (s Shell) applications(ctx context.Context, filter yarn.Filter) ([]yarn.Report, error) {
	manager, err := s.Site.YARN.Client(ctx)
	if err != nil {
		return nil, err
	}
	return manager.List(ctx, filter)
}
