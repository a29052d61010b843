//go:build integration

package integration

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
)

var probeSize = yarn.Size{MemoryMB: 256, Cores: 1}

// A yarnProbe drives the YARN protocols from the test's own process.
type yarnProbe struct {
	*testing.T
	cfg    *conf.Config
	id     *login.Identity
	client *yarn.Client
}

// newYARNProbe logs in with the cluster's configuration and these name=value settings.
func newYARNProbe(t *testing.T, c *testCluster, settings ...string) yarnProbe {
	t.Helper()
	p := yarnProbe{T: t}
	var err error
	p.cfg, err = conf.LoadSite(c.Getenv)
	p.check(err)
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		p.cfg.Set(name, value, "the test")
	}
	p.id, err = login.Login(t.Context(), p.cfg, c.Getenv)
	p.check(err)
	p.client, err = yarn.NewClient(p.cfg, p.id)
	p.check(err)
	t.Cleanup(func() { p.client.Close() })
	return p
}

func (p yarnProbe) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p yarnProbe) wantError(err error, parts ...string) {
	p.Helper()
	p.Log(err)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			p.Errorf("got %v, want one line with %q", err, part)
		}
	}
}

func (p yarnProbe) submit(s yarn.Submission) (ids.App, error) {
	p.Helper()
	var err error
	s.ID, _, err = p.client.NewApplication(p.Context())
	p.check(err)
	s.Name, s.Type, s.MasterSize, s.MaxAttempts = p.Name(), "PROBE", probeSize, 1
	p.Cleanup(func() { _ = p.client.Kill(context.Background(), s.ID) })
	return s.ID, p.client.Submit(p.Context(), s)
}

// becomeMaster submits an application whose container hands its identity to the test and waits.
func (p yarnProbe) becomeMaster(tags ...string) (*yarn.Master, ids.App) {
	p.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	p.check(err)
	// YARN leaves a finished application's master running for minutes, so this one ends with the listener.
	p.Cleanup(func() { _ = listener.Close() })
	command := fmt.Sprintf("{ echo $CONTAINER_ID; cat $HADOOP_TOKEN_FILE_LOCATION; } >/dev/tcp/127.0.0.1/%[1]d; exec cat </dev/tcp/127.0.0.1/%[1]d", listener.Addr().(*net.TCPAddr).Port)
	app, err := p.submit(yarn.Submission{Tags: tags, Master: yarn.Launch{Command: command}})
	p.check(err)
	p.check(listener.SetDeadline(time.Now().Add(2 * time.Minute)))
	conn, err := listener.Accept()
	p.check(err)
	defer conn.Close()
	in := bufio.NewReader(conn)
	line, err := in.ReadString('\n')
	p.check(err)
	container, err := yarn.ParseContainerID(line)
	p.check(err)
	file, err := io.ReadAll(in)
	p.check(err)
	creds, err := token.Parse(file)
	p.check(err)
	master, err := yarn.NewMaster(p.cfg, creds, container)
	p.check(err)
	p.Cleanup(func() { master.Close() })
	for range 2 { // the second is as after a lost reply
		limits, err := master.Register(p.Context(), yarn.Registration{Host: "localhost"})
		p.check(err)
		if limits.MaxSize.MemoryMB < probeSize.MemoryMB || container.App != app || container.String() != strings.TrimSpace(line) {
			p.Fatalf("%v, from %q, of %v has the limits %+v", container, line, app, limits)
		}
	}
	return master, app
}

func (p yarnProbe) grant(m *yarn.Master, r yarn.Request) (c yarn.Container) {
	p.Helper()
	awaitCondition(p, "a container", func() bool {
		news, err := m.Allocate(p.Context(), r)
		p.check(err)
		if len(news.Granted) > 0 {
			c = news.Granted[0]
		}
		return len(news.Granted) > 0
	})
	return c
}

func (p yarnProbe) completion(m *yarn.Master, c yarn.Container, release ...yarn.ContainerID) (done yarn.Completion) {
	p.Helper()
	awaitCondition(p, "the container's end", func() bool {
		news, err := m.Allocate(p.Context(), yarn.Request{Progress: 0.5, Release: release})
		p.check(err)
		release = nil
		if i := slices.IndexFunc(news.Completed, func(e yarn.Completion) bool { return e.ID == c.ID }); i >= 0 {
			done = news.Completed[i]
		}
		return done.ID == c.ID
	})
	return done
}

func (p yarnProbe) finish(m *yarn.Master, app ids.App) yarn.Report {
	p.Helper()
	p.check(m.Finish(p.Context(), yarn.FinalSucceeded, "all done", ""))
	report, err := p.client.Report(p.Context(), app)
	p.check(err)
	if report.State != yarn.Finished || report.FinalStatus != yarn.FinalSucceeded || !strings.Contains(report.Diagnostics, "all done") {
		p.Errorf("after Finish: %+v", report)
	}
	return report
}

func oneContainer(priority int) yarn.Request {
	return yarn.Request{Asks: []yarn.Ask{{Priority: priority, Size: probeSize, Count: 1}}}
}

// runContainer takes a master through a container that ends with status 7 if all has reached it.
func (p yarnProbe) runContainer(m *yarn.Master, c yarn.Container, launch yarn.Launch) {
	p.Helper()
	// This is longer than the buffer of a SASL layer.
	launch.Credentials.Secrets = map[string][]byte{"padding": make([]byte, 200_000)}
	launch.Env = map[string]string{"STATUS": "7"}
	launch.Command += "[ $(wc -c <$HADOOP_TOKEN_FILE_LOCATION) -gt 200000 ] && exit $STATUS"
	started, err := m.StartContainer(p.Context(), c, launch)
	p.check(err)
	if done := p.completion(m, c); done.ExitStatus != 7 || done.Blameless() || started.ShufflePort == 0 {
		p.Errorf("started as %+v, ended as %+v", started, done)
	}
}

func TestSimpleYARNMaster(t *testing.T) {
	c := useCluster(t, "simple")
	p, tag := newYARNProbe(t, c), "Tag-"+rand.Text()
	m, app := p.becomeMaster(tag)
	nodes, err := p.client.Nodes(t.Context())
	p.check(err)
	if len(nodes) != 2 || nodes[0].Rack == "" || nodes[0].Capacity.MemoryMB == 0 {
		t.Fatalf("nodes: %+v", nodes)
	}

	_, err = m.Allocate(t.Context(), yarn.Request{Asks: []yarn.Ask{{Size: yarn.Size{MemoryMB: 1 << 30, Cores: 1}, Count: 1}}})
	p.wantError(err, "Invalid resource request")

	path := c.Dir(t) + "/a 100% file"
	c.Put(t, path, "content")
	var stat struct {
		FileStatus struct{ ModificationTime int64 }
	}
	p.check(json.Unmarshal(c.WebHDFS(t, http.MethodGet, path, "op=GETFILESTATUS", nil), &stat))
	file := yarn.Resource{Path: p.cfg.Get("fs.defaultFS") + path, Size: 7, ModTime: time.UnixMilli(stat.FileStatus.ModificationTime)}
	near := oneContainer(1)
	near.Asks[0].Hosts = map[string]int{nodes[0].Host: 1}
	container := p.grant(m, near)
	if container.Node != nodes[0].Address || container.Priority != 1 {
		t.Errorf("asked for %s, got %+v", nodes[0].Host, container)
	}
	p.runContainer(m, container, yarn.Launch{Resources: map[string]yarn.Resource{"dir/link": file}, Command: "grep -q content dir/link && "})

	away := oneContainer(2)
	away.Blacklist = []string{nodes[0].Host}
	if container = p.grant(m, away); container.Host != nodes[1].Host {
		t.Errorf("got %+v despite the blacklist", container)
	}
	if _, err = m.StartContainer(t.Context(), container, yarn.Launch{ServiceData: map[string][]byte{"absent": {1}}}); !errors.Is(err, yarn.ErrNoSuchService) {
		t.Errorf("with a service that does not exist: %v", err)
	}
	p.check(m.StopContainer(t.Context(), container))
	if done := p.completion(m, container, container.ID); done.ExitStatus != yarn.ExitAborted {
		t.Errorf("released: %+v", done)
	}

	container = p.grant(m, oneContainer(2))
	_, err = m.StartContainer(t.Context(), container, yarn.Launch{Command: "sleep 300"})
	p.check(err)
	p.check(m.StopContainer(t.Context(), container))
	if done := p.completion(m, container); !done.Blameless() {
		t.Errorf("stopped: %+v", done)
	}

	listed, err := p.client.List(t.Context(), yarn.Filter{Types: []string{"PROBE"}, Tags: []string{tag}, Users: []string{c.User}})
	p.check(err)
	if len(listed) != 1 || listed[0].ID != app || listed[0].State != yarn.Running || listed[0].Progress != 0.5 {
		t.Errorf("listed: %+v", listed)
	}
	if r := p.finish(m, app); r.Attempt != 1 || r.MemoryMBSeconds == 0 || r.Started.IsZero() || r.TrackingURL == "" || !strings.HasSuffix(r.Queue, "default") {
		t.Errorf("report: %+v", r)
	}
	p.check(p.client.Kill(t.Context(), app))
}

func TestSimpleYARNKill(t *testing.T) {
	p := newYARNProbe(t, useCluster(t, "simple"))
	m, app := p.becomeMaster()
	p.check(p.client.Kill(t.Context(), app))
	if report, err := p.client.Report(t.Context(), app); err != nil || report.State != yarn.Killed || report.Finished.IsZero() {
		t.Errorf("got %+v, %v", report, err)
	}
	if _, err := m.Allocate(t.Context(), yarn.Request{}); !errors.Is(err, yarn.ErrAttemptOver) {
		t.Errorf("the killed master's heartbeat: %v", err)
	}
}

func TestSimpleYARNRefusals(t *testing.T) {
	c := useCluster(t, "simple")
	p := newYARNProbe(t, c)
	for _, queue := range []string{"absent", "restricted"} {
		_, err := p.submit(yarn.Submission{Queue: queue, Master: yarn.Launch{Command: "true"}})
		p.wantError(err, queue, "mapreduce.job.queuename")
	}
	_, err := p.submit(yarn.Submission{MasterNodeLabel: "absent", Master: yarn.Launch{Command: "true"}})
	p.wantError(err, "node-label-expression")
	if _, err := p.client.Report(t.Context(), ids.App{Cluster: 1, Sequence: 1}); !errors.Is(err, yarn.ErrNotFound) {
		t.Errorf("an unknown application: %v", err)
	}
	if _, err := p.client.QueueInfo(t.Context(), "absent"); !errors.Is(err, yarn.ErrNotFound) {
		t.Errorf("an unknown queue: %v", err)
	}
	if root, err := p.client.QueueInfo(t.Context(), "root"); err != nil || len(root.Children) != 3 || root.State != "RUNNING" {
		t.Errorf("got %+v, %v", root, err)
	}
	_, err = newYARNProbe(t, c, "yarn.resourcemanager.address="+p.cfg.Get("yarn.resourcemanager.webapp.address")).client.Nodes(t.Context())
	p.wantError(err, "web port")
}

func TestHAYARNMasterFailover(t *testing.T) {
	c := useCluster(t, "ha")
	p := newYARNProbe(t, c)
	m, app := p.becomeMaster()
	early := p.grant(m, oneContainer(1))
	c.Control(t, "failover", "resourcemanager")
	news, err := m.Allocate(t.Context(), yarn.Request{})
	if err != nil || !news.Reregistered {
		t.Fatalf("got %+v, %v", news, err)
	}
	p.runContainer(m, p.grant(m, oneContainer(1)), yarn.Launch{})
	awaitCondition(t, "the node to meet the new ResourceManager", func() bool {
		nodes, err := p.client.Nodes(t.Context())
		return err == nil && len(nodes) == 2
	})
	if _, err := m.StartContainer(t.Context(), early, yarn.Launch{Command: "true"}); !errors.Is(err, yarn.ErrGrantExpired) {
		t.Errorf("a grant of the former ResourceManager: %v", err)
	}
	p.finish(m, app)
}
