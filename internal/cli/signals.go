package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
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
