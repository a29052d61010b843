package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"bobbin/internal/app/control"
	"bobbin/job/ids"
)

// heartbeat is how often a worker shows the master that it is alive. Nothing waits for it:
// whatever the master acts on is sent at once.
const heartbeat = 500 * time.Millisecond

// glancesPerBeat is how often it looks for stderr that breaks a silence, which goes at once in case of a kill.
const glancesPerBeat = 5

var errKilled = errors.New("killed by the master")

// Serve runs attempts until the master closes the channel or ctx ends, and returns once the
// user's programs are gone.
func (h *Host) Serve(ctx context.Context, master *control.Master) {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	context.AfterFunc(ctx, master.Close)

	orders := make(chan control.Order)
	go receive(ctx, master, orders)
	ticker := time.NewTicker(heartbeat / glancesPerBeat)
	defer ticker.Stop()
	outputs := map[ids.Job]*mapOutputs{}
	var current *attempt
	for glances := 0; ; {
		select {
		case <-ticker.C:
			if glances++; glances%glancesPerBeat == 0 || current.breaksSilence() {
				current.beat(master)
			}
		case order, open := <-orders:
			switch {
			case !open:
				return
			case order.Forget:
				delete(outputs, order.Job)
				running.Go(func() { h.forget(order.Job) })
			case outputs[order.Job] == nil:
				h.learn(order.Job, order.Spec, order.Key)
				outputs[order.Job] = newMapOutputs()
			case order.Start != nil:
				attemptCtx, cancel := context.WithCancelCause(ctx)
				next := &attempt{Host: h, Start: *order.Start, master: master, outputs: outputs[order.Job], cancel: cancel}
				current = next
				running.Go(func() { next.run(attemptCtx) })
			case order.Relay != nil && current != nil:
				current.setRelay(*order.Relay)
			case order.MapOutputs != nil:
				outputs[order.Job].add(order.MapOutputs)
			case order.Kill != nil && current != nil && *order.Kill == current.Attempt:
				current.cancel(errKilled)
			}
		}
	}
}

func receive(ctx context.Context, master *control.Master, orders chan<- control.Order) {
	defer close(orders)
	for {
		order, err := master.Receive()
		if err != nil {
			return
		}
		select {
		case orders <- order:
		case <-ctx.Done():
			return
		}
	}
}
