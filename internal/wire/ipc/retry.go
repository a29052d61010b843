package ipc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"
)

// The patience of a client whose service has never answered.
const (
	firstConnectTimeout = 5 * time.Second
	firstCallTimeout    = 20 * time.Second
	firstRetryFor       = 2 * time.Second
	// A standby shows that the address is right and that a failover may be under way.
	firstRetryForStandby = 30 * time.Second
)

const (
	shortestPause = 100 * time.Millisecond
	longestPause  = 3 * time.Second
	// A longer wait than this is logged, so that it is not taken for a hang.
	quietWait = 10 * time.Second
)

type timeouts struct{ connect, call, ping time.Duration }

func (c *Client) timeouts() timeouts {
	t := timeouts{c.options.ConnectTimeout, c.options.CallTimeout, c.options.PingInterval}
	if !c.answered.Load() {
		t.connect, t.call = min(t.connect, firstConnectTimeout), min(t.call, firstCallTimeout)
	}
	return t
}

// A retry paces the tries of one call.
type retry struct {
	client     *Client
	start      time.Time
	tries      int
	pause      time.Duration
	failures   map[string]error // the latest, by address
	serverSeen bool
	announced  bool
}

func newRetry(c *Client) retry {
	return retry{client: c, start: time.Now(), pause: shortestPause}
}

// wait notes a failed try and returns when the next is due, or with an error if there is none.
func (r *retry) wait(ctx context.Context, address string, cause error) error {
	if r.failures == nil {
		r.failures = map[string]error{}
	}
	r.failures[address] = cause
	if _, ok := errors.AsType[*RemoteError](cause); ok {
		r.serverSeen = true
	}
	// Each round over the servers runs without a pause, and is always completed.
	if r.tries++; remedyFor(cause) == tryNextServer && r.tries%len(r.client.options.Addresses) != 0 {
		return nil
	}
	left := r.budget() - time.Since(r.start)
	if left <= 0 {
		return r.giveUp(address, cause)
	}
	if !r.announced && time.Since(r.start) > quietWait {
		r.announced = true
		slog.Warn(fmt.Sprintf("Waiting up to %v more for the %s; %s: %v", left.Round(time.Second), r.client.options.Server, address, cause))
	}
	pause := min(left, r.pause/2+rand.N(r.pause))
	r.pause = min(2*r.pause, longestPause)
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *retry) budget() time.Duration {
	switch limit := r.client.options.RetryFor; {
	case r.client.answered.Load():
		return limit
	case r.serverSeen:
		return min(limit, firstRetryForStandby)
	default:
		return min(limit, firstRetryFor)
	}
}

func (r *retry) giveUp(address string, cause error) error {
	o := &r.client.options
	if remedyFor(cause) == trySameServer {
		return fmt.Errorf("the %s at %s is still not ready after %v: %w", o.Server, address, r.budget(), cause)
	}
	e := &UnreachableError{Server: o.Server, Remedy: "check that it is running"}
	if r.serverSeen {
		e.Remedy = "check that one is active"
	}
	if o.Setting != "" {
		e.Remedy += " and that " + o.Setting + " is right"
	}
	for _, a := range o.Addresses {
		if err := r.failures[a]; err != nil {
			e.Failures = append(e.Failures, fmt.Sprintf("%s (%v)", a, err))
		}
	}
	return e
}
