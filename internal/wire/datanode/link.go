package datanode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bobbin/internal/wire/hdfspb"
)

// Why a pipeline is being set up.
const (
	stageAppend      = 0
	stageAppendAgain = 1
	stageResume      = 3
	stageFinish      = 5 // every byte was acknowledged; only the block's end is in doubt
	stageCreate      = 6
)

// perNodeGrace makes each node of a pipeline wait longer than the next, so that
// the one nearest to a failure reports it (HdfsConstants.READ_TIMEOUT_EXTENSION).
const perNodeGrace = 5 * time.Second

// statusRestart is the notice of a DataNode that is shut down for an upgrade. Only after that will it
// go on with its open blocks when it is back.
const statusRestart = 8

var errRestarting = errors.New("it is restarting")

// A NodeError blames one DataNode of a pipeline.
type NodeError struct {
	Node *hdfspb.Node
	Err  error
}

func (e *NodeError) Error() string { return fmt.Sprintf("DataNode %s: %v", nodeName(e.Node), e.Err) }

func (e *NodeError) Unwrap() error { return e.Err }

func nodeName(node *hdfspb.Node) string {
	return fmt.Sprintf("%s:%d", node.GetAddress().GetIp(), node.GetAddress().GetTransferPort())
}

// A link is one connection to the first node of a pipeline.
type link struct {
	*conn
	nodes []*hdfspb.Node
	acks  chan int64 // the sequence numbers that every node has stored
	err   error      // why acks was closed
}

// connect fills in where request goes, and sends it.
func (d *Dialer) connect(ctx context.Context, placed *hdfspb.PlacedBlock, request *hdfspb.WriteRequest) (*link, error) {
	nodes := placed.GetNodes()
	if len(nodes) == 0 {
		return nil, errors.New("the NameNode named no DataNode for a block")
	}
	request.Downstream, request.PipelineSize = nodes[1:], new(uint32(len(nodes)))
	if types := placed.GetStorageTypes(); len(types) > 0 {
		request.StorageType, request.DownstreamStorageTypes = &types[0], types[1:]
	}
	if ids := placed.GetStorageIds(); len(ids) > 0 {
		request.StorageId, request.DownstreamStorageIds = &ids[0], ids[1:]
	}
	address := d.Address(nodes[0], nodes[0].GetAddress().GetTransferPort())
	c, err := d.dial(ctx, address, placed.GetToken(), d.Timeout+time.Duration(len(nodes))*perNodeGrace)
	if _, ok := errors.AsType[keyError](err); ok {
		return nil, err
	} else if err != nil {
		return nil, &NodeError{nodes[0], err}
	}
	var reply hdfspb.Reply
	if err = c.send([]byte{0, transferVersion, opWrite}, request); err == nil {
		err = c.receive(&reply)
	}
	if err == nil && reply.GetStatus() != 0 {
		err = fmt.Errorf("it did not accept the block (status %d) %s", reply.GetStatus(), reply.GetProblem())
	}
	if err != nil {
		c.Close()
		bad := slices.IndexFunc(nodes, func(n *hdfspb.Node) bool { return nodeName(n) == reply.GetBadNode() })
		return nil, &NodeError{nodes[max(bad, 0)], err}
	}
	l := &link{conn: c, nodes: nodes, acks: make(chan int64, window+1)}
	go l.readAcks()
	return l, nil
}

// readAcks ends by closing the connection, which also frees a blocked write.
func (l *link) readAcks() {
	defer close(l.acks)
	defer l.Close()
	for {
		var ack hdfspb.Ack
		if err := l.receive(&ack); err != nil {
			l.err = &NodeError{l.nodes[0], err}
			return
		}
		for i, status := range slices.Backward(ack.GetStatuses()) {
			switch {
			case status == 0 || i >= len(l.nodes):
			case status == statusRestart:
				l.err = &NodeError{l.nodes[i], errRestarting}
				return
			default:
				l.err = &NodeError{l.nodes[i], fmt.Errorf("it stopped storing the block (status %d)", status)}
				return
			}
		}
		if ack.GetSequence() == heartbeatSequence {
			continue
		}
		select {
		case l.acks <- ack.GetSequence():
		default:
			l.err = &NodeError{l.nodes[0], errors.New("it acknowledged more than was sent")}
			return
		}
	}
}

// write sends bytes. If it cannot, the acks may know better which node failed.
func (l *link) write(wire []byte) error {
	if _, err := l.out.Write(wire); err == nil {
		return nil
	}
	defer time.AfterFunc(time.Second, func() { l.Close() }).Stop()
	for range l.acks {
	}
	return l.err
}

func (l *link) heartbeat() error {
	return l.write(appendHeader(nil, 0, heartbeatSequence, false, 0, 0))
}

// await returns when every node has stored the next packet, which is sequence. It sends a heartbeat at
// each of beats, or else the first node would give up on the writer before it reports a silent second.
func (l *link) await(sequence int64, beats <-chan time.Time) error {
	for {
		select {
		case <-beats:
			if err := l.heartbeat(); err != nil {
				return err
			}
		case got, ok := <-l.acks:
			if !ok {
				return l.err
			} else if got != sequence {
				return &NodeError{l.nodes[0], fmt.Errorf("it acknowledged packet %d instead of %d", got, sequence)}
			}
			return nil
		}
	}
}
