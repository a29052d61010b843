package yarn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"bobbin/conf"
	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/ipc"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
)

// ErrAttemptOver says that the ResourceManager no longer counts this process as the application's
// master. Another may be running, so this one must exit without committing or cleaning up.
var ErrAttemptOver = errors.New("the ResourceManager has ended this attempt")

// A Master is an ApplicationMaster's link to YARN. It is safe for concurrent use. Calls to the
// ResourceManager take turns and wait out its failover; calls to NodeManagers never wait for them.
type Master struct {
	rm    caller
	token atomic.Pointer[token.Token] // replaced when the ResourceManager rolls its key
	nodes nodeManagers

	mu           sync.Mutex
	registration Registration
	limits       Limits
	countsCores  bool
	responseID   int32
	ledger       ledger
	unanswered   *update // may have been applied, so it must be repeated as it is
	reregistered bool    // not yet reported
	completed    map[ContainerID]bool
}

// A caller is an ipc.Client.
type caller interface {
	Call(ctx context.Context, method string, request, response proto.Message) error
	Close() error
}

// A Registration says where the master can be found. All of it is optional.
type Registration struct {
	Host        string
	Port        int
	TrackingURL string
}

// Limits are what the ResourceManager tells a master that registers.
type Limits struct {
	MaxSize Size // an Ask above it fails Allocate; zero if the reply was lost
	Queue   string
}

// NewMaster takes the credentials that YARN gave to the master's container.
func NewMaster(cfg *conf.Config, creds token.Credentials, container ContainerID) (*Master, error) {
	tokens := creds.OfKind(token.KindMaster)
	if len(tokens) == 0 {
		return nil, fmt.Errorf("%v has no %s: only YARN can start a master", container, token.KindMaster)
	}
	r := cfg.Read()
	e := forMasters(r)
	err := r.Err()
	if err != nil {
		return nil, err
	}
	// These tokens stand for the attempt, not for the user.
	id := login.FromTokens(container.String(), token.Credentials{}, cfg)
	m := &Master{nodes: nodeManagers{id: id, clients: map[string]*ipc.Client{}}, ledger: newLedger(), completed: map[ContainerID]bool{}}
	m.token.Store(&tokens[0])
	e.Token = func(string) (token.Token, bool) { return *m.token.Load(), true }
	if m.rm, err = id.Connect(e); err != nil {
		return nil, err
	}
	return m, nil
}

// Close ends all connections.
func (m *Master) Close() error {
	m.nodes.close()
	return m.rm.Close()
}

// SetRacks gives the rack of each host, as Client.Nodes reports it. A master cannot ask for that,
// and on a cluster with racks the Hosts of an Ask have no effect without it.
func (m *Master) SetRacks(rackByHost map[string]string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.Copy(m.ledger.racks, rackByHost)
}

// Register must come before Allocate and Finish.
func (m *Master) Register(ctx context.Context, r Registration) (Limits, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.registration = r
	err := m.register(ctx)
	return m.limits, err
}

func (m *Master) register(ctx context.Context) error {
	r := m.registration
	if r.Port == 0 {
		r.Port = -1
	}
	var reply hadooppb.RegisterReply
	request := &hadooppb.RegisterRequest{Host: &r.Host, Port: new(int32(r.Port)), TrackingUrl: &r.TrackingURL}
	switch err := m.rm.Call(ctx, "registerApplicationMaster", request, &reply); {
	case err == nil:
		const cpu = 1 // of SchedulerResourceTypes
		m.limits, m.countsCores = Limits{MaxSize: sizeFrom(reply.MaxSize), Queue: reply.GetQueue()}, slices.Contains(reply.Counted, cpu)
	case !refusedAs(err, "already registered"): // which means that a reply was lost
		return attemptError("registering with the ResourceManager", err)
	}
	m.responseID, m.unanswered = 0, nil
	m.ledger.forget()
	return m.nodes.store(reply.NodeTokens)
}

// Finish reports the result, which ends the application with no further attempt. Without it the
// attempt counts as failed, whatever the process's exit status.
func (m *Master) Finish(ctx context.Context, status FinalStatus, diagnostics, trackingURL string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	request := &hadooppb.FinishRequest{FinalStatus: new(int32(status)), Diagnostics: &diagnostics, TrackingUrl: &trackingURL}
	return poll(ctx, func() (bool, error) {
		var reply hadooppb.FinishReply
		err := m.rm.Call(ctx, "finishApplicationMaster", request, &reply)
		if ipc.IsRemote(err, notRegistered) {
			return false, m.register(ctx)
		}
		return reply.GetDone(), attemptError("unregistering from the ResourceManager", err)
	})
}

const notRegistered = "ApplicationMasterNotRegisteredException"

// refusedAs tells apart the cases for which ApplicationMasterService has only one exception.
func refusedAs(err error, text string) bool {
	return ipc.IsRemote(err, "InvalidApplicationMasterRequestException") && strings.Contains(err.Error(), text)
}

func attemptError(doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case ipc.IsRemote(err, "ApplicationAttemptNotFoundException"), ipc.IsRemote(err, "InvalidToken"), refusedAs(err, "exist in cache"):
		return fmt.Errorf("%w: %w", ErrAttemptOver, err)
	}
	return fmt.Errorf("%s: %w", doing, err)
}
