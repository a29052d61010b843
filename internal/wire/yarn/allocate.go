package yarn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/ipc"
	"bobbin/internal/wire/token"
)

// A Request is one heartbeat. Asks and Blacklist are the whole of what is wanted now: whatever they
// leave out is withdrawn. A release needs to be given only once, even if Allocate fails.
type Request struct {
	Asks      []Ask
	Blacklist []string // hosts
	Release   []ContainerID
	Progress  float64 // from 0 to 1
}

// A Response is the news since the last heartbeat.
type Response struct {
	// Granted may exceed what is wanted, because a changed Ask races with grants: release the rest.
	// Sizes are rounded up, so match a container to its Ask by Priority.
	Granted       []Container
	Completed     []Completion // each container once
	UnusableNodes []Node       // map output on them is lost
	DrainingNodes []Node       // being decommissioned: they wait for their containers, and serve map output
	// Recalled are containers that the scheduler is about to preempt.
	Recalled     []ContainerID
	Headroom     Size
	CountsCores  bool // the scheduler does, and so Headroom's mean something
	ClusterNodes int
	// Reregistered says that the ResourceManager restarted or failed over. Running containers go on,
	// but those granted earlier and not yet started will fail with ErrGrantExpired.
	Reregistered bool
}

// Room is how many containers of a size fit in the Headroom, as ResourceCalculatorUtils counts them.
func (r Response) Room(size Size) int {
	room := r.Headroom.MemoryMB / max(size.MemoryMB, 1)
	if r.CountsCores {
		room = min(room, r.Headroom.Cores/max(size.Cores, 1))
	}
	return room
}

// ErrBadLabel says that an Ask names a node label that the cluster lacks or the queue may not use.
var ErrBadLabel = errors.New("the node label cannot be used")

// A Container is a grant of room on a node.
type Container struct {
	ID          ContainerID
	Node        string // the NodeManager's host:port, as in Node.Address
	Host        string
	HTTPAddress string
	Size        Size
	Priority    int

	token token.Token
}

// A Completion says how a container ended.
type Completion struct {
	ID          ContainerID
	ExitStatus  int // the process's own, or one of the constants below
	Diagnostics string
}

// The exit statuses that YARN itself gives.
const (
	ExitAborted           = -100 // released, or its node was lost
	ExitDisksFailed       = -101
	ExitPreempted         = -102
	ExitVirtualMemory     = -103
	ExitPhysicalMemory    = -104
	ExitKilledByMaster    = -105
	ExitKilledByRM        = -106
	ExitKilledAfterEnd    = -107
	ExitKilledByScheduler = -108
	ExitTooMuchLog        = -109
	ExitNeverStarted      = -1000 // usually a file could not be fetched; see the diagnostics
)

// Blameless reports whether the container ended for a reason outside the work that it was doing.
func (c Completion) Blameless() bool {
	switch c.ExitStatus {
	case ExitAborted, ExitDisksFailed, ExitPreempted, ExitKilledByMaster, ExitKilledByRM, ExitKilledAfterEnd, ExitKilledByScheduler:
		return true
	}
	return false
}

// Allocate is the master's heartbeat, and must be called regularly for as long as the master runs.
func (m *Master) Allocate(ctx context.Context, r Request) (Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range r.Release {
		if !m.completed[id] {
			m.ledger.releases[id] = false
		}
	}
	var reply hadooppb.AllocateReply
	err := poll(ctx, func() (bool, error) {
		// The ResourceManager answers a repeated response ID with its previous reply and ignores
		// the request, so news must wait for the next heartbeat.
		if m.unanswered == nil {
			m.unanswered = m.ledger.prepare(r, m.responseID)
		}
		err := m.rm.Call(ctx, "allocate", m.unanswered.message, &reply)
		if ipc.IsRemote(err, notRegistered) {
			m.reregistered = true
			return false, m.register(ctx)
		}
		if _, refused := errors.AsType[*ipc.RemoteError](err); refused {
			m.unanswered = nil
		}
		if ipc.IsRemote(err, "InvalidLabelResourceRequestException") {
			return true, fmt.Errorf("%w: %w", ErrBadLabel, err)
		}
		return true, attemptError("asking the ResourceManager for containers", err)
	})
	if err != nil {
		return Response{}, err
	}
	m.ledger.commit(m.unanswered)
	m.responseID, m.unanswered = reply.GetResponseId(), nil
	if reply.MasterToken != nil {
		m.token.Store(new(token.FromProto(reply.MasterToken)))
	}
	return m.digest(&reply), m.nodes.store(reply.NodeTokens)
}

func (m *Master) digest(reply *hadooppb.AllocateReply) Response {
	response := Response{
		Headroom: sizeFrom(reply.Headroom), CountsCores: m.countsCores, ClusterNodes: int(reply.GetClusterNodes()), Reregistered: m.reregistered,
	}
	m.reregistered = false
	for _, victim := range slices.Concat(reply.Preemption.GetStrict().GetVictims(), reply.Preemption.GetNegotiable().GetVictims()) {
		response.Recalled = append(response.Recalled, containerIDFrom(victim.Id))
	}
	for _, p := range reply.Granted {
		c := Container{
			ID:          containerIDFrom(p.Id),
			Node:        nodeAddress(p.Node),
			Host:        p.Node.GetHost(),
			HTTPAddress: p.GetHttpAddress(),
			Size:        sizeFrom(p.Size),
			Priority:    int(p.Priority.GetValue()),
			token:       token.FromProto(p.Token),
		}
		m.ledger.granted[c.Priority] = true
		response.Granted = append(response.Granted, c)
	}
	for _, p := range reply.Completed {
		id := containerIDFrom(p.Id)
		delete(m.ledger.releases, id)
		if !m.completed[id] { // a new ResourceManager repeats them
			m.completed[id] = true
			response.Completed = append(response.Completed, Completion{id, int(p.GetExitStatus()), available(p.GetDiagnostics())})
		}
	}
	for _, node := range convert(reply.ChangedNodes, nodeFrom) {
		if node.Rack != "" {
			m.ledger.racks[node.Host] = node.Rack
		}
		if !node.Usable() {
			response.UnusableNodes = append(response.UnusableNodes, node)
		} else if node.State == "DECOMMISSIONING" {
			response.DrainingNodes = append(response.DrainingNodes, node)
		}
	}
	return response
}
