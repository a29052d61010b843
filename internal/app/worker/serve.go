package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"bobbin/internal/app/control"
	"bobbin/internal/task/shuffle"
)

// heartbeat is how often a worker shows the master that it is alive. Nothing waits for it:
// whatever the master acts on is sent at once.
const heartbeat = 500 * time.Millisecond

var errKilled = errors.New("killed by the master")

// Serve runs attempts until the master closes the channel or ctx ends, and returns once the
// user's programs are gone.
func (r *Runtime) Serve(ctx context.Context, master *control.Master) {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	context.AfterFunc(ctx, master.Close)

	orders := make(chan control.Order)
	go receive(ctx, master, orders)
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	outputs := newMapOutputs()
	var current *attempt
	for {
		select {
		case <-ticker.C:
			master.Send(control.Report{Progress: current.report()})
		case order, open := <-orders:
			switch {
			case !open:
				return
			case order.Start != nil:
				next := r.newAttempt(ctx, *order.Start, master, outputs)
				current = next
				running.Go(next.run)
			case order.MapOutputs != nil:
				outputs.add(r.preferDisk(order.MapOutputs))
			case current != nil && order.Commit == current.name:
				current.grant()
			case current != nil && order.Kill == current.name:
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

func (r *Runtime) preferDisk(locations []shuffle.Location) []shuffle.Location {
	if !r.ReadsOwnOutput {
		return locations
	}
	direct := make([]shuffle.Location, len(locations))
	for i, location := range locations {
		if dir, ours := r.made.Load(location.Attempt); ours {
			location.Address, location.Dir = "", dir.(string)
		}
		direct[i] = location
	}
	return direct
}
