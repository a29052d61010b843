package namenode

import (
	"context"
	"sync"
	"time"

	"bobbin/internal/wire/hdfspb"
)

// renewEvery is a third of the minute after which another client may take a file.
const renewEvery = 20 * time.Second

// A lease is renewed only while some file is being written.
type lease struct {
	mu      sync.Mutex
	writers int
	stop    context.CancelFunc
}

func (c *Client) holdLease() {
	c.lease.mu.Lock()
	defer c.lease.mu.Unlock()
	if c.lease.writers++; c.lease.writers == 1 {
		var ctx context.Context
		ctx, c.lease.stop = context.WithCancel(c.life)
		go c.renewLease(ctx)
	}
}

func (c *Client) releaseLease() {
	c.lease.mu.Lock()
	defer c.lease.mu.Unlock()
	if c.lease.writers--; c.lease.writers == 0 {
		c.lease.stop()
	}
}

func (c *Client) renewLease(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(renewEvery):
			// If the lease is lost, the writer's next call says so.
			_ = c.rpc.Call(ctx, "renewLease", &hdfspb.LeaseRequest{Client: &c.name}, &hdfspb.Empty{})
		}
	}
}
