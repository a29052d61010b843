// Package datanode connects to DataNodes with the protection that the cluster
// demands, writes blocks to them, and asks them for checksums.
//
// colinmarc/hdfs reads replicated blocks, over connections from Dialer.DialForRead.
// It has no erasure coding, so a Fetcher reads the blocks of a group. Its
// writer is not used: it cannot avoid a dead DataNode, and its recovery never
// tells the NameNode about the new pipeline.
//
// An operation opens with the version (uint16, 28), an opcode byte and a
// varint-delimited request.
package datanode

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/hdfspb"
	"bobbin/internal/wire/sasl"
)

const (
	transferVersion = 28
	opWrite         = 80
	opRead          = 81
	opDigest        = 85
	opGroupDigest   = 90
	maxMessage      = 1 << 20
	connectTimeout  = 20 * time.Second
	firstFreePort   = 1024
)

// A Dialer is safe for concurrent use.
type Dialer struct {
	UseHostname bool
	Timeout     time.Duration // the longest silence of a DataNode
	Protection  []sasl.Level  // dfs.data.transfer.protection, on a secure cluster
	Trust       *Trust
	// Key returns the key of dfs.encrypt.data.transfer, or nil if that is off.
	// It must not return the rejected one again.
	Key func(rejected *hdfspb.TransferKey) (*hdfspb.TransferKey, error)
}

// HeartbeatGap is at most half of a DataNode's default patience.
func (d *Dialer) HeartbeatGap() time.Duration { return min(d.Timeout/2, 30*time.Second) }

// Address is where a port of node is reached.
func (d *Dialer) Address(node *hdfspb.Node, port uint32) string {
	host := node.GetAddress().GetIp()
	if d.UseHostname {
		host = node.GetAddress().GetHost()
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// A keyError is the NameNode's failure, for which no DataNode is to blame.
type keyError struct{ error }

func (e keyError) Unwrap() error { return e.error }

// dial chooses the protection as SaslDataTransferClient does.
func (d *Dialer) dial(ctx context.Context, address string, access *hadooppb.Token, timeout time.Duration) (*conn, error) {
	var rejected *hdfspb.TransferKey
	for {
		key, err := d.Key(rejected)
		if err != nil {
			return nil, keyError{err}
		}
		socket, err := (&net.Dialer{Timeout: min(timeout, connectTimeout)}).DialContext(ctx, "tcp", address)
		if err != nil {
			return nil, err
		}
		c := newConn(ctx, socket, timeout)
		peer := socket.RemoteAddr().(*net.TCPAddr).AddrPort()
		switch {
		case d.Trust.covers(ctx, peer.Addr()):
		case key != nil:
			err = c.handshakeWithKey(key)
		// A DataNode on a privileged port has proved itself, and expects no handshake.
		case len(d.Protection) > 0 && len(access.GetIdentifier()) > 0 && peer.Port() >= firstFreePort:
			err = c.handshake(sasl.NewDigest(access.GetIdentifier(), access.GetPassword(), digestURI, d.Protection))
		}
		if err == nil {
			return c, nil
		}
		c.Close()
		if !errors.Is(err, errUnknownKey) || rejected != nil {
			return nil, fmt.Errorf("securing the connection to the DataNode at %s (%s): %w", address, d.Trust.advice(), err)
		}
		rejected = key
	}
}

// A conn is a socket with whatever protection was agreed on top. One goroutine
// may read while another writes.
type conn struct {
	socket  net.Conn
	timed   *timedSocket
	unwatch func() bool
	in      *bufio.Reader
	out     io.Writer
}

type tapKey struct{}

// WithTap passes each socket made under ctx through tap, so that a test can see
// or damage what goes over the network.
func WithTap(ctx context.Context, tap func(net.Conn) net.Conn) context.Context {
	return context.WithValue(ctx, tapKey{}, tap)
}

func newConn(ctx context.Context, socket net.Conn, timeout time.Duration) *conn {
	if tap, ok := ctx.Value(tapKey{}).(func(net.Conn) net.Conn); ok {
		socket = tap(socket)
	}
	timed := &timedSocket{socket: socket, timeout: timeout}
	return &conn{
		socket: socket, timed: timed, in: bufio.NewReader(timed), out: timed,
		unwatch: context.AfterFunc(ctx, func() { socket.Close() }),
	}
}

func (c *conn) Close() error {
	c.unwatch()
	return c.socket.Close()
}

// send writes prefix and message in one piece.
func (c *conn) send(prefix []byte, message proto.Message) error {
	data := protowire.AppendVarint(prefix, uint64(proto.Size(message)))
	data, err := proto.MarshalOptions{}.MarshalAppend(data, message)
	if err == nil {
		_, err = c.out.Write(data)
	}
	return err
}

func (c *conn) receive(message proto.Message) error {
	return hungUp(protodelim.UnmarshalOptions{MaxSize: maxMessage}.UnmarshalFrom(c.in, message))
}

var errHungUp = errors.New("the DataNode closed the connection")

// hungUp keeps the end of a connection from passing for the end of a file.
func hungUp(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errHungUp
	}
	return err
}

// A timedSocket fails any one read or write that takes longer than timeout.
type timedSocket struct {
	socket  net.Conn
	timeout time.Duration
	due     int64 // bytes that are sure to come, at least
	batched bool
	slow    bool // a batch did not come in time
}

// readBatch is how much of what is due a read waits for. A DataNode that encrypts sends 8 KB at a time, and to
// wake us for each costs both sides more than the cipher does.
const readBatch = 128 << 10

// batchPatience bounds the wait for a batch. Linux before 5.10 may wait for more than its buffer lets the peer send.
const batchPatience = 250 * time.Millisecond

func (s *timedSocket) Read(p []byte) (int, error) {
	if s.due >= readBatch && !s.slow {
		if !s.batched {
			s.batched = true
			wakeAfter(s.socket, readBatch)
		}
		n, err := s.readWithin(p, min(batchPatience, s.timeout))
		if s.slow = errors.Is(err, os.ErrDeadlineExceeded); !s.slow {
			return n, err
		}
	}
	if s.batched {
		s.batched = false
		wakeAfter(s.socket, 1)
	}
	return s.readWithin(p, s.timeout)
}

func (s *timedSocket) readWithin(p []byte, timeout time.Duration) (int, error) {
	if err := s.socket.SetReadDeadline(time.Now().Add(timeout)); err != nil {
		return 0, err
	}
	n, err := s.socket.Read(p)
	s.due -= int64(n)
	return n, err
}

func (s *timedSocket) Write(p []byte) (int, error) {
	if err := s.socket.SetWriteDeadline(time.Now().Add(s.timeout)); err != nil {
		return 0, err
	}
	return s.socket.Write(p)
}
