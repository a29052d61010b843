package shuffle

import (
	"context"
	"errors"
	"time"
)

// A failed batch is the fault of its first undelivered segment, unless its error is one of these.
type (
	// sinkError is the reducer's own trouble.
	sinkError struct{ error }
	// nodeError touches everything on a node.
	nodeError struct{ error }
	// someMapError is the service's refusal of a whole request for the sake of one map, which it does not name.
	someMapError struct{ error }
	// busyError is the service's wish to be asked later.
	busyError struct {
		error
		wait time.Duration
	}
)

// recover decides who is reported for err and when the locations that are left are tried again.
func (x *fetch) recover(ctx context.Context, l *lane, left []*Location, err error) {
	busy, isBusy := errors.AsType[busyError](err)
	_, isNode := errors.AsType[nodeError](err)
	_, isSomeMap := errors.AsType[someMapError](err)
	switch {
	case isBusy:
		x.holdLane(ctx, l, left, err, x.stallLimit, busy.wait)
	case isNode:
		x.holdLane(ctx, l, left, err, x.restartGrace, 0)
	case l.solitary:
		x.holdLane(ctx, l, left, err, 0, 0)
	case isSomeMap:
		for _, at := range left {
			x.resume(&lane{solitary: true}, []*Location{at})
		}
		x.resume(l, nil)
	default:
		x.holdLane(ctx, &lane{solitary: true, engaged: true}, left[:1], err, 0, 0)
		x.resume(l, left[1:])
	}
}

// holdLane makes a lane wait, for longer each time unless wait is given. Once
// it has been failing for the time of grace, all that it holds is reported.
func (x *fetch) holdLane(ctx context.Context, l *lane, left []*Location, err error, grace, wait time.Duration) {
	l.queue = append(l.queue, left...)
	if l.failingSince.IsZero() {
		l.failingSince = time.Now()
	}
	if time.Since(l.failingSince) >= grace {
		for _, at := range l.queue {
			if x.current(at) {
				x.src.Failed(*at, err)
			}
		}
	}
	if wait <= 0 {
		wait = x.firstDelay << min(l.failures, 10)
	}
	l.failures++
	time.AfterFunc(min(wait, x.maxDelay), func() {
		select {
		case x.wakeups <- l:
		case <-ctx.Done():
		}
	})
}
