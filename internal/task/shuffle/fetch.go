package shuffle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// remoteBatch keeps a request line under the service's 4,096 bytes.
	remoteBatch = 50
	localBatch  = 1024
	// slowDial is when a request that has no connection yet lets another node have its turn.
	slowDial = time.Second
)

// fetch is one call of Fetch. Only the calling goroutine touches its state.
type fetch struct {
	*Fetcher
	partition int
	src       Source
	sink      Sink

	maps    []mapState
	missing int
	lanes   map[string]*lane // by address; "" for local folders
	ready   []*lane
	active  int

	results   chan *batch
	slowDials chan *batch
	wakeups   chan *lane
	group     sync.WaitGroup
}

type mapState struct {
	at   *Location // the latest word; nil before any
	in   *batch    // the batch that is after it now
	done bool
}

// A lane is a queue of locations that are fetched one batch at a time and wait
// together after a failure. Each node has one, and so has each map under
// suspicion, which then holds up no other.
type lane struct {
	queue    []*Location
	engaged  bool // ready, fetching or waiting
	fetching bool
	solitary bool
	penalty  *time.Timer // the wait after its latest report
	trouble
}

// A batch is one request. Its locations are delivered in order.
type batch struct {
	lane      *lane
	locations []*Location
	abort     context.CancelFunc
	aborted   bool
	started   time.Time
	released  bool // it no longer counts among the parallel copies

	delivered int
	err       error
}

// Fetch gives sink one partition of every map's output, each exactly once, and
// returns when it has. It keeps trying what fails, so it ends early only with
// ctx or with an error from src or sink.
func (f *Fetcher) Fetch(ctx context.Context, partition, maps int, src Source, sink Sink) error {
	x := &fetch{
		Fetcher: f, partition: partition, src: src, sink: sink,
		maps: make([]mapState, maps), missing: maps, lanes: map[string]*lane{},
		results: make(chan *batch, f.parallel), slowDials: make(chan *batch), wakeups: make(chan *lane),
	}
	if maps == 0 {
		return nil
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer x.group.Wait()
	defer stop(nil)

	news := make(chan []Location)
	x.group.Go(func() { stop(listen(ctx, src, news)) })
	for x.missing > 0 {
		x.launch(ctx)
		var err error
		select {
		case locations := <-news:
			err = x.learn(locations)
		case b := <-x.results:
			err = x.conclude(ctx, b)
		case b := <-x.slowDials:
			x.release(b)
		case l := <-x.wakeups:
			x.ready = append(x.ready, l)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func listen(ctx context.Context, src Source, news chan<- []Location) error {
	for {
		locations, err := src.Next(ctx)
		if err != nil {
			return fmt.Errorf("waiting for map output: %w", err)
		}
		if !send(ctx, news, slices.Clone(locations)) {
			return nil
		}
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

func (x *fetch) learn(locations []Location) error {
	for i := range locations {
		at := &locations[i]
		if at.Attempt.Task.Index < 0 || at.Attempt.Task.Index >= len(x.maps) {
			return fmt.Errorf("told of map %d in a job of %d maps", at.Attempt.Task.Index, len(x.maps))
		}
		m := &x.maps[at.Attempt.Task.Index]
		if m.done || m.at != nil && *m.at == *at {
			continue
		}
		m.at = at
		if m.in == nil {
			x.place(at)
		} else {
			// The old location may be stalling. The new one is placed when the batch is back.
			m.in.aborted = true
			m.in.abort()
		}
	}
	return nil
}

// place acts on the latest word about a map that no batch holds.
func (x *fetch) place(at *Location) {
	switch {
	case at.Abandoned:
		x.markDone(at)
	case !at.Lost:
		address := at.Address
		if at.Dir != "" {
			address = ""
		}
		l := x.lanes[address]
		if l == nil {
			l = &lane{}
			x.lanes[address] = l
		}
		if l.penalty != nil && l.penalty.Stop() { // the node has run a map since, so it may be well again
			l.engaged = false
		}
		if !l.fetching && !slices.ContainsFunc(l.queue, x.current) { // the trouble was with maps that are gone
			l.queue, l.trouble = nil, trouble{}
		}
		l.queue = append(l.queue, at)
		x.engage(l)
	}
}

func (x *fetch) markDone(at *Location) {
	x.maps[at.Attempt.Task.Index].done = true
	x.missing--
}

func (x *fetch) current(at *Location) bool {
	return x.maps[at.Attempt.Task.Index].at == at && !x.maps[at.Attempt.Task.Index].done
}

func (x *fetch) engage(l *lane) {
	if !l.engaged && len(l.queue) > 0 {
		l.engaged = true
		x.ready = append(x.ready, l)
	}
}

func (x *fetch) launch(ctx context.Context) {
	for x.active < x.parallel && len(x.ready) > 0 {
		b := x.take(x.ready[0])
		x.ready = x.ready[1:]
		if len(b.locations) == 0 {
			b.lane.engaged = false
			continue
		}
		request, abort := context.WithCancel(ctx)
		b.abort, b.started, b.lane.fetching = abort, time.Now(), true
		x.active++
		x.group.Go(func() {
			defer abort()
			if b.locations[0].Dir != "" {
				b.delivered, b.err = x.copyLocal(ctx, b.locations)
			} else {
				b.delivered, b.err = x.copyRemote(ctx, request, b.locations, func() { send(ctx, x.slowDials, b) })
			}
			send(ctx, x.results, b)
		})
	}
}

func (x *fetch) take(l *lane) *batch {
	b := &batch{lane: l}
	limit := remoteBatch
	if len(l.queue) > 0 && l.queue[0].Dir != "" {
		limit = localBatch
	}
	for len(l.queue) > 0 && len(b.locations) < limit {
		if at := l.queue[0]; x.current(at) {
			x.maps[at.Attempt.Task.Index].in = b
			b.locations = append(b.locations, at)
		}
		l.queue = l.queue[1:]
	}
	return b
}

// conclude takes in a batch that has ended, well or badly.
func (x *fetch) conclude(ctx context.Context, b *batch) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if refused, ok := errors.AsType[sinkError](b.err); ok {
		return refused.error
	}
	x.release(b)
	var left []*Location
	for i, at := range b.locations {
		m := &x.maps[at.Attempt.Task.Index]
		m.in = nil
		switch {
		case i < b.delivered:
			x.markDone(at)
		case m.at == at:
			left = append(left, at)
		default:
			x.place(m.at)
		}
	}
	l := b.lane
	l.fetching = false
	if b.delivered > 0 {
		l.trouble = trouble{}
	}
	if b.err != nil && !b.aborted {
		x.recover(ctx, b, left)
	} else {
		x.resume(l, left)
	}
	return nil
}

func (x *fetch) release(b *batch) {
	if !b.released {
		b.released = true
		x.active--
	}
}

func (x *fetch) resume(l *lane, left []*Location) {
	l.queue, l.engaged = append(l.queue, left...), false
	x.engage(l)
}
