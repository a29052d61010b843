package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"bobbin/job/counters"
)

// streamPatience is how long a program's helpers may go on writing, after its exit, to a stream
// that is no part of the job's output.
const streamPatience = 500 * time.Millisecond

// exchange is one run of a step's command.
type exchange struct {
	step  *step
	feed  func(*stdinWriter) error
	drain func(io.Reader) error
	// intake is set for the mapper or the reducer.
	intake *intake
	muted  bool // its reporter lines are dropped
	// printedEnough, if set, says after the end whether it was free to leave its input unread.
	printedEnough func() bool
}

// pipe runs a command to its end. Its three streams move independently, so it
// may write any amount before it reads.
func (r *run) pipe(x exchange) error {
	if r.SaveInput != nil && x.step == r.phase.step {
		return r.saveInput(x)
	}
	if err := r.alive(); err != nil {
		return err
	}
	p, err := r.start(x.step)
	if err != nil {
		return err
	}
	defer p.Close()
	defer r.track(p)()

	// The first stream that fails stops the others.
	ctx, fail := context.WithCancelCause(r.ctx)
	defer fail(nil)
	stream := func(move func() error) <-chan struct{} {
		done := make(chan struct{})
		go func() {
			defer close(done)
			if err := move(); err != nil {
				fail(err)
			}
		}()
		return done
	}
	stdin := newStdinWriter(r, p)
	stdin.intake = cmp.Or(x.intake, stdin.intake)
	stdin.readsOn.Store(x.printedEnough != nil)
	isTrial, printed := x.intake != nil && r.course.isTrial(), int64(0)
	if isTrial {
		x.printedEnough, x.drain = nil, func(stdout io.Reader) (err error) {
			printed, err = io.Copy(io.Discard, stdout)
			return err
		}
	}
	stdout := &stdoutReader{run: r, program: p}
	stderr := &stderrReader{run: r, prefix: r.plan.reporterPrefix, muted: x.muted}
	fed := stream(func() error { return stdin.finish(x.feed(stdin)) })
	drained := stream(func() error { return x.drain(stdout) })
	logged := stream(func() error { return stderr.consume(p.Stderr) })

	killed, spared := !r.awaitExit(ctx, p, stdin.intake), false
	if !killed {
		if r.verdict(p, p.Wait()) == nil {
			stdout.programExited()
			select {
			case <-drained:
			case <-ctx.Done():
			}
			spared = ctx.Err() == nil && x.printedEnough != nil && x.printedEnough()
		} else if isTrial { // the search goes by whether it printed anything before it failed
			awaitStream(ctx, drained)
		}
		awaitStream(ctx, logged)
	}
	stdin.readsOn.Store(spared)
	p.Kill()
	stdout.abandon()
	_ = p.Stdin.SetDeadline(time.Now())
	_ = p.Stderr.SetDeadline(time.Now())
	<-fed
	<-drained
	<-logged
	stderr.publish()
	stdin.intake.show(p, r.Progress)
	exit := p.Wait()
	r.count(counters.CPUMillis, exit.CPU.Milliseconds())

	// A program that fails often leaves broken output, which is not the cause.
	byUs := killed && (exit.Signal == "SIGKILL" || exit.Code == shellSignal+int(syscall.SIGKILL))
	failure := r.verdict(p, exit)
	if byUs {
		failure = nil
		if timeout, ok := errors.AsType[*Failure](context.Cause(r.ctx)); ok && timeout.Role == x.step.role {
			failure = timeout
		}
	}
	switch {
	case failure != nil && x.intake != nil:
		r.sighted(x.intake, p, failure.Ended, printed > 0)
		return failure
	case failure != nil:
		return failure
	case isTrial && ctx.Err() == nil:
		r.sighted(x.intake, p, "", printed > 0)
		return x.step.failure("", "this attempt was a trial on a part of the input, to find the record that failed the last one; the "+x.step.role+" passed it")
	}
	if !stdin.broken { // it all fitted in the pipe, which the outcome must not depend on
		stdin.unread = int64(p.Unread())
	}
	if stdin.leftTooMuch() && !spared && ctx.Err() == nil {
		return x.step.failure(exit.String()+" before reading all its input", fmt.Sprintf(
			"more than %d KB were left unread, a broken pipe; make it read to the end, as in sh -c 'head; cat >/dev/null'", maxUnread>>10))
	}
	if stdout.lingered {
		r.notice("the %s `%s` left a process that held its stdout; that was killed after %v of silence (%s)",
			x.step.role, x.step.name, r.plan.linger, lingerProperty)
	}
	return context.Cause(ctx)
}

func awaitStream(ctx context.Context, ended <-chan struct{}) {
	select {
	case <-ended:
	case <-ctx.Done():
	case <-time.After(streamPatience):
	}
}

// awaitExit shows meanwhile how far the program has read. It is false if ctx ends first.
func (r *run) awaitExit(ctx context.Context, p *program, in *intake) bool {
	ticker := time.NewTicker(watchInterval / 2)
	defer ticker.Stop()
	for {
		select {
		case <-p.Exited():
			return true
		case <-ctx.Done():
			return false
		case <-ticker.C:
			in.show(p, r.Progress)
		}
	}
}

// track shows a program to the watchdog until the returned function is called.
func (r *run) track(p *program) (untrack func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[p.Process] = p.step
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, p.Process)
	}
}
