package namenode

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/wire/hdfspb"
	"bobbin/internal/wire/ipc"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
)

// What a model DataNode does in place of storing a packet.
type fault int

const (
	healthy fault = iota
	hangsUp       // as after SIGTERM or on a full disk
	freezes
	givesNotice
	wantsHeartbeat // before it acknowledges, as while it waits for the next node
)

// A model is a NameNode with one file, and DataNodes on loopback. A block has one replica, on the
// first node that is not avoided, until it is appended to: then every node has it.
type model struct {
	script
	// decide is asked before each packet, and with the offset -1 before each connection.
	decide func(node int, offset int64) fault

	mu        sync.Mutex
	nodes     []*hdfspb.Node
	stored    map[uint64][]byte
	file      []uint64
	made      uint64
	completed bool
}

func newModel(t *testing.T, nodes int, decide func(node int, offset int64) fault, settings ...string) (*model, *Client) {
	m := &model{decide: decide, stored: map[uint64][]byte{}}
	for i := range nodes {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		m.nodes = append(m.nodes, &hdfspb.Node{Address: &hdfspb.NodeAddress{
			Ip: new("127.0.0.1"), Uuid: new(listener.Addr().String()), TransferPort: new(uint32(listener.Addr().(*net.TCPAddr).Port)),
		}})
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go m.serve(i, conn)
			}
		}()
	}
	cfg := configure(append([]string{"dfs.checksum.type=NULL", "dfs.blocksize=1m"}, settings...)...)
	c, err := New(cfg, ReadSettings(cfg.Read()), login.FromTokens("ann", token.Credentials{}, cfg), "localhost")
	if err != nil {
		t.Fatal(err)
	}
	c.rpc, c.suspects = m, new(suspects)
	return m, c
}

func (m *model) Call(_ context.Context, _ string, request, reply proto.Message) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch r := request.(type) {
	case *hdfspb.AddBlockRequest:
		if r.GetPrevious().GetId() != append([]uint64{0}, m.file...)[len(m.file)] {
			return &ipc.RemoteError{Class: "IllegalStateException", Message: "that is not the last block"}
		}
		i := slices.IndexFunc(m.nodes, func(node *hdfspb.Node) bool { return !slices.Contains(r.Avoid, node) })
		if i < 0 {
			return &ipc.RemoteError{Class: "java.io.IOException", Message: "could only be written to 0 nodes"}
		}
		m.made++
		m.file = append(m.file, m.made)
		reply.(*hdfspb.BlockReply).Placed = &hdfspb.PlacedBlock{Block: &hdfspb.Block{Id: new(m.made)}, Nodes: []*hdfspb.Node{m.nodes[i]}}
	case *hdfspb.AppendRequest:
		last := m.file[len(m.file)-1]
		m.completed, reply.(*hdfspb.AppendReply).Last = false, &hdfspb.PlacedBlock{
			Block: &hdfspb.Block{Id: &last, Size: new(int64(len(m.stored[last])))}, Nodes: slices.Clone(m.nodes),
		}
	case *hdfspb.PathRequest:
		reply.(*hdfspb.StatusReply).Status = &hdfspb.Status{BlockSize: new(int64(1 << 20))}
	case *hdfspb.AbandonRequest:
		m.file = slices.DeleteFunc(m.file, func(id uint64) bool { return id == r.Block.GetId() })
	case *hdfspb.CompleteRequest:
		m.completed, reply.(*hdfspb.Outcome).Done = true, new(true)
	}
	return nil
}

func (m *model) serve(node int, conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	fails := func(offset int64) bool {
		m.mu.Lock()
		f := m.decide(node, offset)
		m.mu.Unlock()
		if f == givesNotice {
			_, _ = protodelim.MarshalTo(conn, &hdfspb.Ack{Sequence: new(int64(-2)), Statuses: []uint32{8}})
		}
		if f == wantsHeartbeat {
			_, err := in.Peek(1)
			return err != nil
		}
		if f == givesNotice || f == freezes {
			_, _ = io.Copy(io.Discard, in)
		}
		return f != healthy
	}
	var request hdfspb.WriteRequest
	if _, err := in.Discard(3); err != nil || protodelim.UnmarshalFrom(in, &request) != nil || fails(-1) {
		return
	}
	_, _ = protodelim.MarshalTo(conn, &hdfspb.Reply{})
	id := request.GetCaller().GetAccess().GetBlock().GetId()
	for header := make([]byte, 31); ; {
		if _, err := io.ReadFull(in, header); err != nil {
			return
		}
		offset, sequence := int64(binary.LittleEndian.Uint64(header[7:])), int64(binary.LittleEndian.Uint64(header[16:]))
		data := make([]byte, binary.LittleEndian.Uint32(header[27:]))
		if _, err := io.ReadFull(in, data); err != nil || fails(offset) {
			return
		}
		if m.mu.Lock(); sequence >= 0 {
			m.stored[id] = append(m.stored[id][:offset], data...)
		}
		m.mu.Unlock()
		_, _ = protodelim.MarshalTo(conn, &hdfspb.Ack{Sequence: &sequence, Statuses: []uint32{0}})
	}
}

// contents is nil unless the file was completed.
func (m *model) contents() (data []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range m.file {
		if m.completed {
			data = append(data, m.stored[id]...)
		}
	}
	return data
}
