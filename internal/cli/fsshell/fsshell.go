// Package fsshell is `bobbin fs`: the `hadoop fs` commands that pipelines use.
// Tools parse what these print, so output, error lines and exit statuses are
// those of Hadoop's FsShell.
package fsshell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"bobbin/conf"
	"bobbin/internal/store"
)

const (
	exitFailed      = 1
	exitInterrupted = 130
	exitBrokenPipe  = 141
	// exitUsage is never given for an outage: mrjob reads it as "no such file".
	exitUsage = 255
)

// A shell runs one command.
type shell struct {
	ctx    context.Context
	cfg    *conf.Config
	fs     *store.FS
	stdin  io.Reader
	out    *bufio.Writer
	stderr io.Writer

	name    string // of the command, without its dash
	options map[string]string
	failed  bool
	buffer  []byte // for copying
}

// Run runs the command in args, from which generic options have been removed,
// and returns its exit status. A copy stops when ctx ends; if fs outlives ctx,
// the partial file is then removed.
func Run(ctx context.Context, cfg *conf.Config, fs *store.FS, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		fmt.Fprint(stderr, Usage())
		return exitUsage
	}
	cmd, known := find(args[0])
	if !known {
		return unknown(args, stdout, stderr)
	}
	s := &shell{ctx: ctx, cfg: cfg, fs: fs, stdin: stdin, out: bufio.NewWriterSize(stdout, 64<<10), stderr: stderr, name: args[0][1:]}
	if cmd.replacedBy != "" {
		fmt.Fprintf(stderr, "%s: DEPRECATED: Please use '%s' instead.\n", s.name, cmd.replacedBy)
	}
	operands, err := s.parse(cmd, args[1:])
	if err == nil {
		err = cmd.run(s, operands)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(stderr, "%s: %v\nUsage: bobbin fs [generic options] %s %s\n", args[0], err, args[0], cmd.usage)
		return exitUsage
	}
	s.report(err)
	return s.finish()
}

func (s *shell) finish() int {
	switch err := s.out.Flush(); {
	case errors.Is(err, syscall.EPIPE):
		return exitBrokenPipe
	case err != nil:
		fmt.Fprintf(s.stderr, "%s: Unable to write to output stream: %v\n", s.name, err)
		return exitFailed
	case s.ctx.Err() != nil:
		fmt.Fprintf(s.stderr, "%s: Interrupted\n", s.name)
		return exitInterrupted
	case s.failed:
		return exitFailed
	}
	return 0
}

// report prints an error, after which the command goes on to its next path.
func (s *shell) report(err error) {
	if err == nil {
		return
	}
	s.failed = true
	if s.out.Flush() == nil && s.ctx.Err() == nil {
		fmt.Fprintf(s.stderr, "%s: %s\n", s.name, new(conf.Secrets).Mask(message(err)))
	}
}

// stopped reports whether there is no point in going on.
func (s *shell) stopped() bool {
	_, err := s.out.Write(nil)
	return err != nil || s.ctx.Err() != nil
}

func unknown(args []string, stdout, stderr io.Writer) int {
	name := args[0]
	if name == "-help" || name == "-usage" || name == "--help" || name == "-h" {
		fmt.Fprint(stdout, Usage())
		return 0
	}
	fmt.Fprintf(stderr, "%s: Unknown command\n", name)
	if Has("-" + name) {
		fmt.Fprintf(stderr, "Did you mean -%s?  This command begins with a dash.\n", name)
	} else if strings.HasPrefix(name, "-") {
		fmt.Fprintln(stderr, "bobbin has the commands below; for any other, use Hadoop's own `hadoop fs`.")
	}
	fmt.Fprint(stderr, Usage())
	return exitUsage
}
