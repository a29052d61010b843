// Package yarn speaks YARN's three protocols: a Client to the ResourceManager, and a Master to the
// ResourceManager and to NodeManagers. It uses nothing that Hadoop 2.10 lacks.
package yarn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/ipc"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
	"bobbin/job/ids"
)

// ErrNotFound says that the ResourceManager has never heard of an application or queue, or has
// forgotten it.
var ErrNotFound = errors.New("unknown to the ResourceManager")

// A Client submits, watches and kills applications. It is safe for concurrent use.
type Client struct {
	cfg       *conf.Config
	id        *login.Identity
	addresses []string
	rm        *ipc.Client
}

// NewClient returns a client that connects when first used.
func NewClient(cfg *conf.Config, id *login.Identity) (*Client, error) {
	r := cfg.Read()
	e := forClients(r)
	if r.Err() != nil {
		return nil, r.Err()
	}
	e.PrincipalKey = rmPrincipalKey
	e.Token = func(address string) (token.Token, bool) { return id.FindToken(token.KindRM, address) }
	rm, err := id.Connect(e)
	if err != nil {
		return nil, err
	}
	return &Client{cfg: cfg, id: id, addresses: e.Addresses, rm: rm}, nil
}

// Close ends the connection.
func (c *Client) Close() error { return c.rm.Close() }

// Addresses returns the host:port of each ResourceManager.
func (c *Client) Addresses() []string { return slices.Clone(c.addresses) }

// Report describes an application.
func (c *Client) Report(ctx context.Context, app ids.App) (Report, error) {
	var reply hadooppb.ReportReply
	if err := c.rm.Call(ctx, "getApplicationReport", &hadooppb.AppRequest{App: appProto(app)}, &reply); err != nil {
		return Report{}, aboutApp(app, err)
	}
	return reportFrom(reply.Report), nil
}

// A MasterPlace is where one of an application's masters runs or ran.
type MasterPlace struct {
	Container ContainerID
	Host      string // "" if it never registered
}

// Masters returns those that have had a container, first to last.
func (c *Client) Masters(ctx context.Context, app ids.App) (places []MasterPlace, err error) {
	var reply hadooppb.MastersReply
	err = c.rm.Call(ctx, "getApplicationAttempts", &hadooppb.AppRequest{App: appProto(app)}, &reply)
	for _, master := range reply.Masters {
		if master.Container != nil {
			places = append(places, MasterPlace{containerIDFrom(master.Container), available(master.GetHost())})
		}
	}
	slices.SortFunc(places, func(a, b MasterPlace) int { return a.Container.Attempt - b.Container.Attempt })
	return places, aboutApp(app, err)
}

// Kill ends an application and returns when it has ended. One that has already ended is left as it is.
func (c *Client) Kill(ctx context.Context, app ids.App) error {
	return poll(ctx, func() (bool, error) {
		var reply hadooppb.KillReply
		err := c.rm.Call(ctx, "forceKillApplication", &hadooppb.AppRequest{App: appProto(app)}, &reply)
		return reply.GetDone(), aboutApp(app, err)
	})
}

func aboutApp(app ids.App, err error) error {
	if isUnknownApp(err) {
		return fmt.Errorf("%v is %w", app, ErrNotFound)
	}
	return err
}

// A Filter selects the applications that match some entry of each list that is not empty.
type Filter struct {
	Types, Tags, Users []string
	States             []State
}

// List describes the applications that match, in no particular order.
func (c *Client) List(ctx context.Context, f Filter) ([]Report, error) {
	request := &hadooppb.ListRequest{Types: f.Types, Users: f.Users, Tags: normalTags(f.Tags)}
	for _, s := range f.States {
		request.States = append(request.States, int32(s))
	}
	var reply hadooppb.ListReply
	err := c.rm.Call(ctx, "getApplications", request, &reply)
	return convert(reply.Reports, reportFrom), err
}

// normalTags lowers the case of tags, which YARN leaves to its clients.
func normalTags(tags []string) []string { return convert(tags, strings.ToLower) }

// QueueInfo describes a queue and all below it. The top one is "root".
func (c *Client) QueueInfo(ctx context.Context, name string) (Queue, error) {
	var reply hadooppb.QueueReply
	request := &hadooppb.QueueRequest{Name: &name, WithApps: new(false), WithChildren: new(true), Recursive: new(true)}
	if err := c.rm.Call(ctx, "getQueueInfo", request, &reply); err != nil {
		return Queue{}, err
	}
	if reply.Queue == nil {
		return Queue{}, fmt.Errorf("the queue %q is %w", name, ErrNotFound)
	}
	return queueFrom(reply.Queue), nil
}

// Nodes describes the running and the unhealthy NodeManagers.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	const running, unhealthy = 2, 3
	var reply hadooppb.NodesReply
	err := c.rm.Call(ctx, "getClusterNodes", &hadooppb.NodesRequest{States: []int32{running, unhealthy}}, &reply)
	return convert(reply.Nodes, nodeFrom), err
}

func convert[From, To any](list []From, f func(From) To) []To {
	var out []To
	for _, item := range list {
		out = append(out, f(item))
	}
	return out
}

// poll calls try, often at first, until it is done or fails.
func poll(ctx context.Context, try func() (done bool, err error)) error {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
