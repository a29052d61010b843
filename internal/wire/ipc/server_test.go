package ipc

import (
	"encoding/binary"
	"io"
	"net"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/wire/hadooppb"
)

// A request is a frame as a scripted server sees it.
type request struct {
	*hadooppb.FrameHeader
	body []byte // the frame's last message
	conn net.Conn
}

func (r request) answer(body []byte) { _, _ = r.conn.Write(successFrame(r.GetCallId(), body)) }

func (r request) throw(status hadooppb.ReplyHeader_Status, class string) {
	message := "the cause\n\tat a.Stack.trace"
	_, _ = r.conn.Write(frame(encode(&hadooppb.ReplyHeader{CallId: new(uint32(r.GetCallId())), Status: &status, Exception: &class, Message: &message})))
}

func successFrame(callID int32, body []byte) []byte {
	return frame(encode(&hadooppb.ReplyHeader{CallId: new(uint32(callID)), Status: hadooppb.ReplyHeader_OK.Enum()}), body)
}

// serve passes every frame but the connection context to handle, and returns the server's address.
func serve(t *testing.T, handle func(request)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serveConn(conn, handle)
		}
	}()
	return listener.Addr().String()
}

func serveConn(conn net.Conn, handle func(request)) {
	defer conn.Close()
	_, _ = io.ReadFull(conn, preamble(false))
	for size := uint32(0); binary.Read(conn, binary.BigEndian, &size) == nil; {
		data := make([]byte, size)
		if _, err := io.ReadFull(conn, data); err != nil {
			return
		}
		r := request{conn: conn}
		for len(data) > 0 {
			message, n := protowire.ConsumeBytes(data)
			if r.body, data = message, data[n:]; r.FrameHeader == nil {
				r.FrameHeader = new(hadooppb.FrameHeader)
				_ = proto.Unmarshal(message, r.FrameHeader)
			}
		}
		if r.GetCallId() != contextCallID {
			handle(r)
		}
	}
}

func closedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func connectTo(t *testing.T, o Options, addresses ...string) *Client {
	o.Server, o.Setting, o.Addresses = "NameNode", "fs.defaultFS", addresses
	c := NewClient(o)
	t.Cleanup(func() { c.Close() })
	return c
}
