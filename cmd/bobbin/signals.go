package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// outliveReaders turns a write to a closed stdout or stderr into an error instead of the end of the
// process, so that `| head` does not stop a job half way. Ignoring the signal would pass that on to
// the user's programs.
func outliveReaders() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// untilHangup is for work that cannot outlive this process: a closed terminal ends it as an
// interrupt does, except under nohup. A job on YARN goes on without its client, so it needs none.
func untilHangup(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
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
