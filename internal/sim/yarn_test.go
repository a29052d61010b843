package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bobbin/internal/client/cluster"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
)

// manager is the ResourceManager and its nodes.
type manager struct {
	*world
	nodes []*node
	free  int
	apps  []*application
}

type node struct {
	host, address  string
	lost, draining bool
	containers     []*container
}

type container struct {
	yarn.Container
	node    *node
	master  *masterModel
	process *process // nil until it is launched
	ended   bool
}

type application struct {
	*world
	report   yarn.Report
	first    *job
	shared   bool
	masters  int
	master   *masterModel // the one that YARN believes in
	nextSlot int
}

const (
	containerMB = 1024
	maxMasters  = 3
)

func newManager(w *world) *manager {
	m := &manager{world: w, free: w.nodeCount * w.slots}
	for i := range w.nodeCount {
		m.nodes = append(m.nodes, &node{host: fmt.Sprint("n", i), address: fmt.Sprintf("n%d:1", i)})
	}
	return m
}

func (m *manager) submit(first *job, shared bool) *application {
	app := &application{world: m.world, first: first, shared: shared, report: yarn.Report{ID: ids.App(first.id), State: yarn.Accepted}}
	m.apps = append(m.apps, app)
	m.within(2*time.Second, app.startMaster)
	return app
}

func (m *manager) app(id ids.App) *application {
	return m.apps[slices.IndexFunc(m.apps, func(app *application) bool { return app.report.ID == id })]
}

func (app *application) startMaster() {
	if !app.report.State.Ended() {
		app.masters++
		app.report.State, app.master = yarn.Running, newMaster(app)
	}
}

// replaceMaster may be wrong about the old one, which then goes on.
func (app *application) replaceMaster(old *masterModel) {
	if app.master != old {
		return
	}
	if app.masters == maxMasters {
		app.end(yarn.Failed, yarn.FinalFailed)
		return
	}
	app.disown()
	app.within(3*time.Second, app.startMaster)
}

func (app *application) disown() {
	if old := app.master; old != nil {
		app.master = nil
		for _, c := range old.containers {
			app.yarn.stop(c, yarn.ExitAborted)
		}
	}
}

func (app *application) end(state yarn.State, result yarn.FinalStatus) {
	if !app.report.State.Ended() {
		app.logf("%v is %v", app.report.ID, state)
		app.report.State, app.report.FinalStatus, app.report.Finished = state, result, app.now
		app.disown()
	}
}

// stop frees a container at once. Its node takes a moment to hear of that.
func (m *manager) stop(c *container, status int) {
	if c.ended {
		return
	}
	c.ended = true
	m.free++
	c.node.containers = slices.DeleteFunc(c.node.containers, func(other *container) bool { return other == c })
	c.master.news.Completed = append(c.master.news.Completed, yarn.Completion{ID: c.ID, ExitStatus: status})
	if c.process != nil {
		m.within(1500*time.Millisecond, c.process.die)
	}
}

func (m *manager) allocate(master *masterModel, request yarn.Request) (yarn.Response, error) {
	if master.app.master != master {
		return yarn.Response{}, yarn.ErrAttemptOver
	}
	if m.mishap("a heartbeat is refused", m.faults.refusal) {
		master.unheard = append(master.unheard, request.Release...)
		return yarn.Response{}, errors.New("refused")
	}
	releases := slices.Concat(master.unheard, request.Release)
	master.unheard = nil
	for _, id := range releases {
		m.stop(master.containers[id.Number], yarn.ExitAborted)
	}
	var granted []yarn.Container
	for _, ask := range slices.Backward(request.Asks) { // reducers first, which is the worst order for the maps
		for tries := 0; ask.Count > 0 && m.free > 0 && tries < len(m.nodes); tries++ {
			n := m.nodes[m.rand.IntN(len(m.nodes))]
			if !n.lost && !n.draining && len(n.containers) < m.slots && !slices.Contains(request.Blacklist, n.host) {
				ask.Count--
				granted = append(granted, m.grant(master, n, ask))
			}
		}
	}
	response := master.news
	master.news = yarn.Response{}
	response.Granted, response.ClusterNodes, response.Headroom.MemoryMB = granted, len(m.nodes), m.free*containerMB
	return response, nil
}

func (m *manager) grant(master *masterModel, n *node, ask yarn.Ask) yarn.Container {
	c := &container{node: n, master: master, Container: yarn.Container{
		ID:   yarn.ContainerID{App: master.app.report.ID, Attempt: master.number, Number: int64(len(master.containers))},
		Node: n.address, Host: n.host, Size: ask.Size, Priority: ask.Priority,
	}}
	m.free--
	master.containers, n.containers = append(master.containers, c), append(n.containers, c)
	return c.Container
}

// loseNode takes a node's containers and map output for good, and brings in another.
func (m *manager) loseNode() {
	i := m.rand.IntN(len(m.nodes))
	n := m.nodes[i]
	n.lost = true
	for _, c := range n.containers {
		if c.process != nil {
			c.process.onDeath = nil // nobody is left to say so
			c.process.die()
		}
	}
	m.within(20*time.Second, func() {
		for _, c := range slices.Clone(n.containers) {
			m.stop(c, yarn.ExitAborted)
		}
		m.tellMasters(func(news *yarn.Response) {
			news.UnusableNodes = append(news.UnusableNodes, yarn.Node{Address: n.address, State: "LOST"})
		})
		m.nodes[i] = &node{host: n.host + "x", address: n.host + "x:1"}
	})
}

func (m *manager) tellMasters(add func(*yarn.Response)) {
	for _, app := range m.apps {
		if app.master != nil {
			add(&app.master.news)
		}
	}
}

// disturb is the cluster's faults of one second.
func (m *manager) disturb() {
	if m.mishap("a node is lost", m.faults.nodeLoss) {
		m.loseNode()
	}
	if n := m.nodes[m.rand.IntN(len(m.nodes))]; len(n.containers) > 0 && m.mishap("a container is preempted", m.faults.preemption) {
		c := n.containers[0]
		c.master.news.Recalled = append(c.master.news.Recalled, c.ID)
		m.within(5*time.Second, func() { m.stop(c, yarn.ExitPreempted) })
	}
	if n := m.nodes[m.rand.IntN(len(m.nodes))]; !n.draining && m.mishap("a node drains", m.faults.nodeLoss) {
		n.draining = true
		m.tellMasters(func(news *yarn.Response) {
			news.DrainingNodes = append(news.DrainingNodes, yarn.Node{Address: n.address})
		})
		m.within(20*time.Second, func() { n.draining = false })
	}
	for _, app := range m.apps {
		if old := app.master; old != nil && m.mishap("two masters live", m.faults.replacement) {
			old.cutOffUntil = m.now.Add(m.upTo(time.Minute))
			app.replaceMaster(old)
		}
	}
	if m.now.Before(m.calm) {
		m.at(m.now.Add(time.Second), m.disturb)
	}
}

// The manager is also the clients' Cluster, which they use to look and to kill. Users submit by themselves.

func (m *manager) Report(_ context.Context, id ids.App) (cluster.Report, error) {
	m.sleep(m.latency)
	return cluster.Report{Report: m.app(id).report}, nil
}

func (m *manager) Kill(_ context.Context, id ids.App) error {
	m.sleep(m.latency)
	app := m.app(id)
	if old := app.master; old != nil {
		m.within(1500*time.Millisecond, old.die)
	}
	app.end(yarn.Killed, yarn.FinalKilled)
	return nil
}

func (*manager) NewApplication(context.Context) (ids.App, yarn.Size, error) {
	return ids.App{}, yarn.Size{}, errors.ErrUnsupported
}

func (*manager) Submit(context.Context, cluster.Submission) error { return errors.ErrUnsupported }
