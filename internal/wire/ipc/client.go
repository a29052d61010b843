// Package ipc is a client of Hadoop's IPC protocol, version 9, with protobuf payloads.
//
// A connection opens with "hrpc" 09 00, then 00, or df if a SASL exchange follows. After that each
// frame is a big-endian uint32 length and some varint-delimited messages of package hadooppb:
//
//	SASL     FrameHeader (call -33) | Sasl            answered by  ReplyHeader | Sasl
//	context  FrameHeader (call -3)  | ConnectionContext
//	call     FrameHeader | CallHeader | request       answered by  ReplyHeader | response
//	ping     FrameHeader (call -4)
//
// At the integrity and privacy levels every frame after the exchange, in both directions, travels
// inside SASL frames of the state WRAP.
package ipc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/wire/hadooppb"
)

// Options describe one service. Zero durations take defaults.
type Options struct {
	Server    string   // what messages call it, such as "NameNode"
	Protocol  string   // the Java name of the protocol
	Addresses []string // host:port of each server, of which one is active
	Setting   string   // the property that gave the addresses, for messages
	Auth      Auth

	ConnectTimeout time.Duration
	CallTimeout    time.Duration // a server that is silent for this long is taken to be dead
	PingInterval   time.Duration
	RetryFor       time.Duration // how long a call waits for some server to become active
	// KnownToExist applies RetryFor from the first call. Otherwise a service that has never
	// answered is given seconds only, since its address is probably wrong.
	KnownToExist bool
}

// A Client makes calls to whichever server of a service is active. It connects when needed and is
// safe for concurrent use.
type Client struct {
	options  Options
	id       []byte
	lastCall atomic.Uint32
	failures atomic.Uint64 // counts failovers, and so selects the address
	answered atomic.Bool

	closed context.Context
	close  context.CancelCauseFunc

	dialing chan struct{} // a lock, that can be waited for with a context, on the fields below
	conn    *conn
	connFor uint64 // the value of failures for which conn was made
}

// NewClient returns a client without connecting.
func NewClient(o Options) *Client {
	o.ConnectTimeout = cmp.Or(o.ConnectTimeout, 20*time.Second)
	o.CallTimeout = cmp.Or(o.CallTimeout, 2*time.Minute)
	o.PingInterval = cmp.Or(o.PingInterval, time.Minute)
	o.RetryFor = cmp.Or(o.RetryFor, 3*time.Minute)
	c := &Client{options: o, id: make([]byte, 16), dialing: make(chan struct{}, 1)}
	rand.Read(c.id)
	c.answered.Store(o.KnownToExist)
	c.closed, c.close = context.WithCancelCause(context.Background())
	return c
}

// Close ends the connection and every call in progress.
func (c *Client) Close() error {
	c.close(ErrClosed)
	c.dialing <- struct{}{}
	defer func() { <-c.dialing }()
	if c.conn != nil {
		c.conn.end(ErrClosed)
	}
	return nil
}

// Call invokes a method. After a network failure or a failover the request is sent again under the
// same call ID, by which a NameNode recognises what it has already done.
func (c *Client) Call(ctx context.Context, method string, request, response proto.Message) error {
	return c.callProto(ctx, method, request, response, true)
}

// CallOnce is Call for a method that must not run twice. It fails if the reply is lost.
func (c *Client) CallOnce(ctx context.Context, method string, request, response proto.Message) error {
	return c.callProto(ctx, method, request, response, false)
}

// CallRaw is Call for messages that are already encoded, without a length prefix.
func (c *Client) CallRaw(ctx context.Context, method string, request []byte) ([]byte, error) {
	return c.call(ctx, method, request, true)
}

func (c *Client) callProto(ctx context.Context, method string, request, response proto.Message, repeatable bool) error {
	data, err := proto.Marshal(request)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", method, err)
	}
	if data, err = c.call(ctx, method, data, repeatable); err != nil {
		return err
	}
	if err := proto.Unmarshal(data, response); err != nil {
		return fmt.Errorf("decoding the %s's reply to %s: %w", c.options.Server, method, err)
	}
	return nil
}

func (c *Client) call(ctx context.Context, method string, request []byte, repeatable bool) ([]byte, error) {
	if len(c.options.Addresses) == 0 {
		return nil, fmt.Errorf("the %s has no address: set %s", c.options.Server, c.options.Setting)
	}
	if len(request) > maxFrame {
		return nil, fmt.Errorf("the request for %s is larger than %d MiB", method, maxFrame>>20)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.closed, func() { cancel(ErrClosed) })()

	id := int32(c.lastCall.Add(1) & math.MaxInt32)
	header := encode(&hadooppb.CallHeader{Method: &method, Protocol: &c.options.Protocol, Version: new(uint64(1))})
	retry := newRetry(c)
	for tries := int32(0); ; tries++ {
		var response []byte
		conn, turn, err := c.connect(ctx)
		if err == nil {
			response, err = conn.call(ctx, id, frame(frameHeader(c.id, id, tries), header, request), c.timeouts())
		}
		_, lost := errors.AsType[linkError](err)
		switch {
		case err == nil:
			c.answered.Store(true)
			return response, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.Is(err, errIdle):
			continue
		case lastingSafeMode(err) && !c.options.KnownToExist: // a running job has more to lose than a command
			return nil, err
		case remedyFor(err) == giveUp && conn != nil && conn.usable():
			c.answered.Store(true)
			return nil, err // the method's own exception
		case remedyFor(err) == giveUp, lost && conn != nil && !repeatable:
			return nil, c.describe(turn, err)
		case remedyFor(err) == tryNextServer:
			// Calls that failed together move on by one server, not by one each.
			c.failures.CompareAndSwap(turn, turn+1)
		}
		if err := retry.wait(ctx, c.address(turn), err); err != nil {
			return nil, err
		}
	}
}

func (c *Client) address(turn uint64) string {
	return c.options.Addresses[turn%uint64(len(c.options.Addresses))]
}

// connect returns a connection to the current server, and the turn that chose that server.
func (c *Client) connect(ctx context.Context) (*conn, uint64, error) {
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, 0, context.Cause(ctx)
	}
	turn := c.failures.Load()
	if err := context.Cause(c.closed); err != nil {
		return nil, turn, err
	}
	// A connection to a former server is left to finish its calls and fall idle.
	if c.conn == nil || !c.conn.usable() || c.address(c.connFor) != c.address(turn) {
		conn, err := dial(ctx, &c.options, c.address(turn), c.id, c.timeouts())
		if err != nil {
			return nil, turn, err
		}
		c.conn, c.connFor = conn, turn
	}
	return c.conn, turn, nil
}

// describe names the server in an error that ended a connection.
func (c *Client) describe(turn uint64, err error) error {
	err = fmt.Errorf("%s at %s: %w", c.options.Server, c.address(turn), err)
	switch {
	case errors.Is(err, errNotIPC):
		return fmt.Errorf("%w: check that %s names the RPC port and not the web port", err, c.options.Setting)
	case IsRemote(err, "AccessControlException") && !c.options.Auth.Secure:
		return fmt.Errorf("%w: if the cluster uses Kerberos, point HADOOP_CONF_DIR at its configuration "+
			"(hadoop.security.authentication=kerberos) and run kinit", err)
	case IsRemote(err, "AuthorizationException") && c.options.Auth.RealUser != "":
		return fmt.Errorf("%w: unset HADOOP_PROXY_USER, or have hadoop.proxyuser.%s.hosts and .users set on the cluster", err, c.options.Auth.RealUser)
	}
	return err
}
