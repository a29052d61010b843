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
	// nodeError touches everything on a node, and waiting will not mend it.
	nodeError struct{ error }
	// someMapError is the service's refusal of a whole request for the sake of one map, which it does not name.
	someMapError struct{ error }
	// busyError is the service's wish to be asked later.
	busyError struct {
		error
		wait time.Duration
	}

	// silenceError is a request that got no reply: the node is dead or restarting, or its service
	// is of the older kind that hangs up when it has too many connections.
	silenceError struct{ error }
	// cutError is a reply that broke off, because the node stopped or because it could not read a map.
	cutError struct{ error }
	// strangerError comes from a restarted service that has not, or not yet, been told the job's secret.
	strangerError struct{ error }
)

// trouble is what has gone wrong on a lane since its node last delivered, or asked for patience.
type trouble struct {
	silentSince  time.Time
	falteredFrom time.Time // the first cut or unknown secret since the node was last silent
	reports      int
}

// recover decides who is reported for a failed batch and when the locations that are left are tried
// again. The limits are those of Hadoop's Fetcher, which let a NodeManager restart.
func (x *fetch) recover(ctx context.Context, b *batch, left []*Location) {
	l, err := b.lane, b.err
	if busy, ok := errors.AsType[busyError](err); ok {
		l.queue, l.trouble = append(l.queue, left...), trouble{}
		if busy.wait <= 0 {
			busy.wait = x.firstDelay
		}
		x.wakeAfter(ctx, l, busy.wait)
		return
	}
	if !l.solitary && !is[silenceError](err) && !is[strangerError](err) && !is[nodeError](err) {
		if is[someMapError](err) {
			for _, at := range left {
				x.resume(&lane{solitary: true}, []*Location{at})
			}
			x.resume(l, nil)
			return
		}
		x.resume(l, left[1:])
		l, left = &lane{solitary: true, engaged: true}, left[:1]
	}
	l.queue = append(l.queue, left...)
	if x.mayPass(&l.trouble, b) {
		x.wakeAfter(ctx, l, x.firstDelay)
		return
	}
	for _, at := range l.queue {
		if x.current(at) {
			x.src.Failed(*at, err)
		}
	}
	l.penalty = x.wakeAfter(ctx, l, x.firstDelay<<min(l.reports, 10))
	l.reports++
}

// mayPass notes a failure, and says whether it could still be a restart.
func (x *fetch) mayPass(t *trouble, b *batch) bool {
	switch {
	case is[silenceError](b.err):
		if t.falteredFrom = (time.Time{}); t.silentSince.IsZero() {
			t.silentSince = b.started
		}
		return time.Since(t.silentSince) < x.connectLimit
	case is[cutError](b.err), is[strangerError](b.err):
		if t.falteredFrom.IsZero() {
			t.falteredFrom = time.Now()
			return true
		}
		return time.Since(t.falteredFrom) < x.restartGrace
	}
	return false
}

func (x *fetch) wakeAfter(ctx context.Context, l *lane, wait time.Duration) *time.Timer {
	return time.AfterFunc(min(wait, x.maxDelay), func() { send(ctx, x.wakeups, l) })
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
