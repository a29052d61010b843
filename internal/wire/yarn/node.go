package yarn

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/ipc"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
)

// ShuffleService is the name of the NodeManager's stock shuffle service.
const ShuffleService = "mapreduce_shuffle"

var (
	// ErrGrantExpired says that a container was started too late, or was granted by a
	// ResourceManager that has since restarted. The node is not at fault: ask for another.
	ErrGrantExpired = errors.New("the grant is no longer valid")
	// ErrNodeAway says that a NodeManager did not answer or was not ready, as while it restarts.
	ErrNodeAway = errors.New("the NodeManager is not up")
	// ErrNoSuchService says that a node lacks a service named in a Launch's ServiceData.
	ErrNoSuchService = errors.New("the node lacks an auxiliary service; see yarn.nodemanager.aux-services")
)

// nodeRetryFor is short because another node will do as well.
const nodeRetryFor = 15 * time.Second

// nodeManagers holds a client for each node whose token the ResourceManager has sent, which it does
// only once for each key.
type nodeManagers struct {
	id      *login.Identity
	mu      sync.Mutex
	clients map[string]*ipc.Client
}

func (n *nodeManagers) store(tokens []*hadooppb.NodeToken) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range tokens {
		address, t := nodeAddress(p.Node), token.FromProto(p.Token)
		client, err := n.id.Connect(login.Endpoint{
			Server:    "NodeManager",
			Protocol:  protocolPrefix + "ContainerManagementProtocolPB",
			Addresses: []string{address},
			Setting:   "yarn.nodemanager.address",
			Token:     func(string) (token.Token, bool) { return t, true },
			RetryFor:  nodeRetryFor,
		})
		if err != nil {
			return err
		}
		// A client with an older token finishes its calls, and its connection then falls idle.
		n.clients[address] = client
	}
	return nil
}

func (n *nodeManagers) client(address string) (*ipc.Client, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if client := n.clients[address]; client != nil {
		return client, nil
	}
	return nil, fmt.Errorf("the ResourceManager has sent no token for the node %s", address)
}

func (n *nodeManagers) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, client := range n.clients {
		client.Close()
	}
}

// Started describes the node on which a container has been started.
type Started struct {
	ShufflePort int // 0 if the node has no shuffle service
}

// StartContainer starts a process in a container that Allocate returned. It cannot be repeated:
// after an error, release the container, which also stops it if it did start.
func (m *Master) StartContainer(ctx context.Context, c Container, l Launch) (Started, error) {
	launch, err := l.proto()
	if err != nil {
		return Started{}, err
	}
	node, err := m.nodes.client(c.Node)
	if err != nil {
		return Started{}, err
	}
	var reply hadooppb.StartReply
	request := &hadooppb.StartRequest{Containers: []*hadooppb.StartRequest_One{{Launch: launch, Token: c.token.Proto()}}}
	if err = node.CallOnce(ctx, "startContainers", request, &reply); err == nil {
		err = firstFailure(reply.Failures)
	}
	if err != nil {
		return Started{}, fmt.Errorf("starting %v on %s: %w", c.ID, c.Node, classifyStart(err))
	}
	var started Started
	for _, service := range reply.ServiceData {
		if service.GetName() == ShuffleService {
			started.ShufflePort = shufflePort(service.Value)
		}
	}
	return started, nil
}

func classifyStart(err error) error {
	switch {
	case ipc.IsRemote(err, "InvalidAuxServiceException"):
		return fmt.Errorf("%w (%w)", ErrNoSuchService, err)
	case ipc.IsRemote(err, "InvalidContainerException"), strings.Contains(err.Error(), "token is expired"):
		return fmt.Errorf("%w (%w)", ErrGrantExpired, err)
	// One that restarts without recovery has forgotten the key of its old token.
	case !errors.As(err, new(*ipc.RemoteError)), ipc.IsRemote(err, "NMNotYetReadyException"), ipc.IsRemote(err, "InvalidToken"):
		return fmt.Errorf("%w (%w)", ErrNodeAway, err)
	}
	return err
}

// StopContainer ends a container's processes. One that has already ended is no error.
func (m *Master) StopContainer(ctx context.Context, c Container) error {
	node, err := m.nodes.client(c.Node)
	if err != nil {
		return err
	}
	var reply hadooppb.StopReply
	if err = node.Call(ctx, "stopContainers", &hadooppb.StopRequest{Containers: []*hadooppb.ContainerId{c.ID.proto()}}, &reply); err == nil {
		err = firstFailure(reply.Failures)
	}
	// ContainerManagerImpl says this of a container that it has forgotten or never started.
	if err == nil || strings.Contains(err.Error(), "is not handled by this NodeManager") {
		return nil
	}
	return fmt.Errorf("stopping %v on %s: %w", c.ID, c.Node, err)
}

// firstFailure finds the exception that a NodeManager put inside a successful reply.
func firstFailure(failures []*hadooppb.ContainerFailure) error {
	if len(failures) == 0 {
		return nil
	}
	e := failures[0].Exception
	return &ipc.RemoteError{Class: e.GetClass(), Message: strings.ReplaceAll(e.GetMessage(), "\n", " ")}
}

// LocalShufflePort returns the shuffle port of the node that this container runs on, or 0 if it has
// no shuffle service.
func LocalShufflePort(getenv func(string) string) int {
	data, _ := base64.StdEncoding.DecodeString(getenv("NM_AUX_SERVICE_" + ShuffleService))
	return shufflePort(data)
}

func shufflePort(metadata []byte) int {
	if len(metadata) < 4 {
		return 0
	}
	return int(binary.BigEndian.Uint32(metadata))
}
