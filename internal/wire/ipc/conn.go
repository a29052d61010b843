package ipc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/sasl"
)

// idleTimeout is Hadoop's too. Closing first spares the server and avoids writing to a connection
// that it, or a firewall, has dropped.
const idleTimeout = 10 * time.Second

var errIdle = linkError{errors.New("the connection was idle")}

// A conn is one authenticated connection, shared by concurrent calls.
type conn struct {
	socket net.Conn
	layer  sasl.Layer
	ping   []byte

	sending sync.Mutex // orders wrapping and writing alike

	mu      sync.Mutex
	waiting map[int32]chan<- reply
	idle    *time.Timer
	err     error         // why the connection ended
	ended   chan struct{} // closed once err is set
}

func dial(ctx context.Context, o *Options, address string, clientID []byte, t timeouts) (*conn, error) {
	dialer := net.Dialer{Timeout: t.connect}
	socket, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err // the caller names the address
		}
		return nil, linkError{err}
	}
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	_ = socket.SetDeadline(time.Now().Add(t.call))

	var in io.Reader = bufio.NewReader(socket)
	h := handshake{Auth: o.Auth, address: address, in: in, out: socket}
	c := &conn{
		socket:  socket,
		ping:    frame(frameHeader(clientID, pingCallID, -1)),
		waiting: map[int32]chan<- reply{},
		ended:   make(chan struct{}),
	}
	if c.layer, err = h.run(ctx); err == nil {
		err = c.send(frame(frameHeader(clientID, contextCallID, -1),
			encode(&hadooppb.ConnectionContext{User: h.user(), Protocol: &o.Protocol})))
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	_ = socket.SetDeadline(time.Time{})
	if c.layer != nil {
		in = &unwrapper{source: in, layer: c.layer}
	}
	c.idle = time.AfterFunc(idleTimeout, c.endIfIdle)
	go c.receive(in)
	return c, nil
}

func (c *conn) send(data []byte) (err error) {
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.layer != nil {
		if data, err = wrap(c.layer, data); err != nil {
			return err
		}
	}
	if _, err := c.socket.Write(data); err != nil {
		return linkError{err}
	}
	return nil
}

// post sends without blocking the caller, who must stay free to notice a timeout. A failed write
// ends the connection only after a pause, because a server that refuses a connection explains why
// and then closes it, and the explanation is the better error.
func (c *conn) post(data []byte) {
	go func() {
		if err := c.send(data); err != nil {
			time.AfterFunc(100*time.Millisecond, func() { c.end(err) })
		}
	}()
}

func (c *conn) receive(in io.Reader) {
	for {
		r, err := readReply(in)
		if err != nil {
			c.end(err)
			return
		}
		// Nobody waits for the reply to a call that was cancelled.
		if waiter := c.forget(r.callID); waiter != nil {
			waiter <- r
		}
	}
}

// call sends a frame and waits for its reply. It returns errIdle only if nothing was sent.
func (c *conn) call(ctx context.Context, id int32, data []byte, t timeouts) ([]byte, error) {
	answer := make(chan reply, 1)
	if !c.expect(id, answer) {
		return nil, errIdle
	}
	defer c.forget(id)
	c.post(data)
	deadline, pings := time.After(t.call), time.Tick(t.ping)
	for {
		select {
		case r := <-answer:
			return r.body, r.err
		case <-pings:
			c.post(c.ping)
		case <-deadline:
			c.end(linkError{fmt.Errorf("no answer in %v", t.call)})
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-c.ended:
			if len(answer) == 0 {
				return nil, c.err
			}
		}
	}
}

func (c *conn) expect(id int32, answer chan<- reply) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting[id] = answer
	return !errors.Is(c.err, errIdle)
}

func (c *conn) forget(id int32) chan<- reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiter := c.waiting[id]
	delete(c.waiting, id)
	if c.err == nil {
		c.idle.Reset(idleTimeout)
	}
	return waiter
}

func (c *conn) usable() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err == nil
}

func (c *conn) endIfIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.waiting) == 0 {
		c.endLocked(errIdle)
	}
}

func (c *conn) end(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked(err)
}

func (c *conn) endLocked(err error) {
	if c.err == nil {
		c.err = err
		close(c.ended)
		c.socket.Close()
	}
}
