package control

import (
	"encoding/gob"
	"net"
)

// Conn is one end of a channel.
type Conn[Out, In any] struct {
	out     *queue[Out]
	receive func() (In, error)
	close   func()
}

// The two ends, named for who is at the far one.
type (
	Worker = Conn[Order, Report]
	Master = Conn[Report, Order]
)

// Send never blocks, and may be called from any goroutine. The message must not change
// afterwards. A failure shows in Receive.
func (c *Conn[Out, In]) Send(message Out) { c.out.put(message) }

// Receive waits for the next message.
func (c *Conn[Out, In]) Receive() (In, error) { return c.receive() }

// Close ends the channel for both sides.
func (c *Conn[Out, In]) Close() {
	c.out.close()
	c.close()
}

// Pipe returns a channel to a worker in the master's own process.
func Pipe() (*Worker, *Master) {
	orders, reports := newQueue[Order](), newQueue[Report]()
	return &Worker{orders, reports.take, reports.close}, &Master{reports, orders.take, orders.close}
}

func overSocket[Out, In any](socket net.Conn, raw net.Conn) *Conn[Out, In] {
	out, decoder := newQueue[Out](), gob.NewDecoder(socket)
	go func() {
		defer raw.Close()
		defer out.close()
		encoder := gob.NewEncoder(socket)
		for {
			message, err := out.take()
			if err != nil || encoder.Encode(message) != nil {
				return
			}
		}
	}()
	receive := func() (message In, err error) {
		err = decoder.Decode(&message)
		return message, err
	}
	// Closing the TLS layer would wait to say goodbye to a peer that may be gone.
	return &Conn[Out, In]{out, receive, func() { _ = raw.Close() }}
}
