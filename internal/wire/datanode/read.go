package datanode

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"

	"bobbin/internal/wire/hdfspb"
)

// readBuffer takes several packets with each system call, each of which also wakes the DataNode.
const readBuffer = 256 << 10

// maxRefusal is far beyond the reply of a DataNode that will not serve a block.
const maxRefusal = 32 << 10

// DialForRead returns a connection over which colinmarc/hdfs can read one block.
// It is made at the first write, because only the request shows the block token
// that a handshake needs.
func (d *Dialer) DialForRead(ctx context.Context, address string) net.Conn {
	return &readConn{ctx: ctx, dialer: d, address: address}
}

type readConn struct {
	net.Conn     // nil: the library calls only the methods below
	ctx          context.Context
	dialer       *Dialer
	address      string
	conn         *conn
	in           *bufio.Reader
	length, read int64 // what was asked for, and what the library has had
}

func (r *readConn) Write(p []byte) (int, error) {
	body, ok := bytes.CutPrefix(p, []byte{0, transferVersion, opRead})
	if !ok || r.conn != nil {
		return 0, errors.New("a DataNode connection for reading takes one read request")
	}
	var request hdfspb.ReadRequest
	err := protodelim.UnmarshalFrom(bytes.NewReader(body), &request)
	if err != nil {
		return 0, err
	}
	if r.conn, err = r.dialer.dial(r.ctx, r.address, request.GetCaller().GetAccess().GetToken(), r.dialer.Timeout); err != nil {
		return 0, err
	}
	r.in = bufio.NewReaderSize(r.conn.in, int(min(max(request.GetLength(), 0)+1<<10, readBuffer)))
	r.length = request.GetLength()
	return r.conn.out.Write(p)
}

// Read fills p or returns nothing. The library would hand the start of a broken
// packet to its caller without checking it, and take EOF for the block's end.
func (r *readConn) Read(p []byte) (int, error) {
	if _, err := io.ReadFull(r.in, p); err != nil {
		return 0, fmt.Errorf("reading from %s: %w", r.address, hungUp(err))
	}
	// A refusal is short, and the DataNode may keep the connection open after it.
	if r.read < maxRefusal {
		if r.read += int64(len(p)); r.read >= maxRefusal {
			r.conn.timed.due += r.length
		}
	}
	return len(p), nil
}

func (r *readConn) Close() error {
	if r.conn == nil {
		return nil
	}
	return r.conn.Close()
}

// SetDeadline does nothing, since each read and write has its own.
func (r *readConn) SetDeadline(time.Time) error { return nil }
