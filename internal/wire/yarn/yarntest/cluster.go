// Package yarntest is a YARN of one node inside a test's process, for fast tests of whatever talks to YARN.
// It speaks the real protocols on loopback and starts real processes. It has no security, no shuffle
// service, and no file system but this machine's. Package integration tests the same on real Hadoop.
package yarntest

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
)

const (
	// clusterTime is in every ID, so that the first application is application_1_0001.
	clusterTime = 1
	largestMB   = 8192
	// usedMBSeconds is what every application has held by its end.
	usedMBSeconds int64 = 7777
)

// Cluster is the ResourceManager, the NodeManager and the history server. It has one queue, default.
type Cluster struct {
	dir      string
	env      []string
	listener net.Listener
	handlers map[string]handler
	running  sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	lastApp int32
	apps    []*application
}

type application struct {
	*hadooppb.Report
	submission *hadooppb.Submission
	lastID     int64
	masters    []*hadooppb.MastersReply_Master
	asks       map[int32]*hadooppb.Ask // by priority
	containers map[int64]*container
	completed  []*hadooppb.ContainerStatus // and not yet reported
}

// Start keeps its containers' files in dir, and adds env to their environment. Close follows.
func Start(dir string, env ...string) (*Cluster, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir, env: env, listener: listener}
	c.handlers = map[string]handler{
		"getNewApplication": handling(c.newApplication), "submitApplication": handling(c.submit),
		"getApplicationReport": handling(c.report), "getApplications": handling(c.list), "forceKillApplication": handling(c.kill),
		"registerApplicationMaster": handling(c.register), "allocate": handling(c.allocate), "finishApplicationMaster": handling(c.finish),
		"startContainers": handling(c.startContainers), "getApplicationAttempts": handling(c.masters), "getJobReport": handling(c.pastJob),
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go c.serve(conn)
		}
	}()
	return c, nil
}

// Site returns the properties that lead to the cluster.
func (c *Cluster) Site() map[string]string {
	address := c.listener.Addr().String()
	return map[string]string{
		"mapreduce.framework.name": "yarn", "yarn.resourcemanager.address": address, "yarn.resourcemanager.scheduler.address": address,
		"mapreduce.jobhistory.address":             address,
		"yarn.resourcemanager.connect.max-wait.ms": "1000", "yarn.app.mapreduce.am.staging-dir": "file:" + c.dir + "/staging",
	}
}

// Close returns when every container has ended.
func (c *Cluster) Close() {
	_ = c.listener.Close()
	c.mu.Lock()
	c.closed = true
	for _, app := range c.apps {
		app.end(yarn.Killed, yarn.FinalKilled, "the cluster has stopped")
	}
	c.mu.Unlock()
	c.running.Wait()
}

// Put stands for an application that another program has submitted, or changes how it stands.
func (c *Cluster) Put(id ids.App, state yarn.State, result yarn.FinalStatus, diagnostics string, tags ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := &hadooppb.AppId{Cluster: &id.Cluster, Sequence: &id.Sequence}
	app, _ := c.find(key)
	if app == nil {
		app = &application{Report: &hadooppb.Report{App: key, Type: new("MAPREDUCE"), Tags: tags, Attempt: &hadooppb.AttemptId{Number: new(int32(1))}}}
		c.apps = append(c.apps, app)
	}
	app.State, app.FinalStatus, app.Diagnostics = new(int32(state)), new(int32(result)), &diagnostics
}

// Applications returns "ID STATE RESULT CONTAINERS" for each, where the last is how many it has been granted.
func (c *Cluster) Applications() (lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, app := range c.apps {
		lines = append(lines, fmt.Sprint(app.id(), " ", app.state(), " ", yarn.FinalStatus(app.GetFinalStatus()), " ", app.lastID))
	}
	return lines
}

// Describe returns what YARN shows of an application that it has.
func (c *Cluster) Describe(id ids.App) (name, diagnostics string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	app, _ := c.find(&hadooppb.AppId{Cluster: &id.Cluster, Sequence: &id.Sequence})
	return app.GetName(), app.GetDiagnostics()
}

func (c *Cluster) answer(method, user string, request []byte) (proto.Message, *exception) {
	c.mu.Lock()
	defer c.mu.Unlock()
	handle := c.handlers[method]
	if handle == nil || c.closed {
		return nil, &exception{"org.apache.hadoop.ipc.RpcNoSuchMethodException", method}
	}
	answer, thrown := handle(user, request)
	return proto.Clone(answer), thrown
}

func (a *application) id() ids.App {
	return ids.App{Cluster: a.App.GetCluster(), Sequence: a.App.GetSequence()}
}

func (a *application) state() yarn.State { return yarn.State(a.GetState()) }

func (a *application) end(state yarn.State, result yarn.FinalStatus, diagnostics string) {
	if !a.state().Ended() {
		a.State, a.FinalStatus, a.Diagnostics, a.FinishMs = new(int32(state)), new(int32(result)), &diagnostics, new(time.Now().UnixMilli())
		a.Usage = &hadooppb.Usage{MemorySeconds: new(usedMBSeconds)}
	}
	for _, container := range a.containers {
		if !container.isMaster || state != yarn.Finished {
			container.stop()
		}
	}
}

func (c *Cluster) find(id *hadooppb.AppId) (*application, *exception) {
	if at := slices.IndexFunc(c.apps, func(a *application) bool { return proto.Equal(a.App, id) }); at >= 0 {
		return c.apps[at], nil
	}
	return nil, &exception{"org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException", id.String()}
}

func (c *Cluster) newApplication(string, *hadooppb.Empty) (proto.Message, *exception) {
	c.lastApp++
	return &hadooppb.NewAppReply{
		App:     &hadooppb.AppId{Cluster: new(int64(clusterTime)), Sequence: new(c.lastApp)},
		MaxSize: &hadooppb.Size{MemoryMb: new(int64(largestMB)), Cores: new(int32(4))},
	}, nil
}

// queueLargestMB is less than the cluster's largest container, as a queue's may be.
const queueLargestMB = 4096

func (c *Cluster) submit(user string, request *hadooppb.SubmitRequest) (proto.Message, *exception) {
	s := request.Submission
	if s.GetQueue() != "default" {
		return nil, &exception{"org.apache.hadoop.yarn.exceptions.YarnException", "submitted by user " + user + " to unknown queue: " + s.GetQueue()}
	}
	if s.Size.GetMemoryMb() > queueLargestMB {
		return nil, &exception{"org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException", "Invalid resource request! It is over the queue's largest"}
	}
	app := &application{
		Report:     &hadooppb.Report{App: s.App, User: &user, Queue: s.Queue, Name: s.Name, Type: s.Type, Tags: s.Tags, StartMs: new(time.Now().UnixMilli())},
		submission: s, containers: map[int64]*container{},
	}
	c.apps = append(c.apps, app)
	c.startMaster(app)
	return &hadooppb.Empty{}, nil
}

func (c *Cluster) report(_ string, request *hadooppb.AppRequest) (proto.Message, *exception) {
	app, thrown := c.find(request.App)
	if thrown != nil {
		return nil, thrown
	}
	return &hadooppb.ReportReply{Report: app.Report}, nil
}

func (c *Cluster) list(_ string, request *hadooppb.ListRequest) (proto.Message, *exception) {
	var found hadooppb.ListReply
	for _, app := range c.apps {
		tagged := len(request.Tags) == 0 || slices.ContainsFunc(app.Tags, func(tag string) bool { return strings.EqualFold(tag, request.Tags[0]) })
		if tagged && allows(request.Types, app.GetType()) && allows(request.States, app.GetState()) {
			found.Reports = append(found.Reports, app.Report)
		}
	}
	return &found, nil
}

func allows[T comparable](filter []T, value T) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

func (c *Cluster) masters(_ string, request *hadooppb.AppRequest) (proto.Message, *exception) {
	app, thrown := c.find(request.App)
	if thrown != nil {
		return nil, thrown
	}
	return &hadooppb.MastersReply{Masters: app.masters}, nil
}

// pastJob knows every job from before the ResourceManager started.
func (c *Cluster) pastJob(_ string, request *hadooppb.PastJobRequest) (proto.Message, *exception) {
	if request.Job.App.GetCluster() < clusterTime {
		return &hadooppb.PastJobReply{Report: &hadooppb.PastJobReply_Report{}}, nil
	}
	return &hadooppb.PastJobReply{}, nil
}

func (c *Cluster) kill(user string, request *hadooppb.AppRequest) (proto.Message, *exception) {
	app, thrown := c.find(request.App)
	if thrown == nil {
		app.end(yarn.Killed, yarn.FinalKilled, "killed by "+user)
	}
	return &hadooppb.KillReply{Done: new(true)}, thrown
}
