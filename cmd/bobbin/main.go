// Command bobbin runs Hadoop Streaming jobs without a JVM, on a YARN cluster or on this machine.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"bobbin/executor"
	"bobbin/internal/cli"
	"bobbin/internal/cli/console"
	"bobbin/internal/cli/exit"
)

// version is set when a release is built.
var version = "devel"

func main() {
	putOffCollection()
	executor.Init()
	os.Exit(report(cli.Run(untilInterrupted(), version, os.Args)))
}

// putOffCollection lets the heap grow to 16 MB once, so that a short job needs no garbage collection.
func putOffCollection() {
	percent := debug.SetGCPercent(400)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, percent)
}

// report is the one place where an error becomes a message and an exit status.
func report(err error) int {
	status := 0
	if e, ok := errors.AsType[*exit.Error](err); ok {
		status, err = e.Status, e.Err
	} else if errors.As(err, new(*exit.LackError)) {
		status = exit.Lacking
	} else if err != nil {
		status = 1
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bobbin:", console.Printable(cli.Message(err)))
	}
	return status
}

// echoTime is how long after a signal another is taken for its echo: timeout(1) signals its command
// and then its group, and sudo and wrapper scripts pass on the Ctrl-C that their child has had too.
const echoTime = 500 * time.Millisecond

// untilInterrupted ends at the first signal, which kills the job and cleans up. A second one that
// a person could have meant is left to end the process at once.
func untilInterrupted() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(echoTime, stop) })
	return ctx
}
