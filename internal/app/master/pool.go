package master

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"bobbin/internal/app/control"
	"bobbin/internal/app/launch"
	"bobbin/internal/app/sched"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/yarn"
)

// priorities put maps first: the scheduler asks for a reducer only when it is due,
// and a map that must run again is never to wait behind one.
var priorities = [2]int{sched.Map: 10, sched.Reduce: 20}

const (
	// startTimeout gives up on a NodeManager that died after the grant; another node will do.
	startTimeout = 30 * time.Second
	// launchTimeout allows for a node's first download of the job's files.
	launchTimeout = 20 * time.Minute
	// parallelLaunches bounds the connections to NodeManagers.
	parallelLaunches = 64
	// explainWaitAfter is how long a job may have nothing running before it says why.
	explainWaitAfter = 5 * time.Second
)

// pool turns the scheduler's wants into YARN containers with workers in them. Apart from
// heartbeats, its methods run in the master's loop.
type pool struct {
	*master
	ctx     context.Context
	cluster *yarn.Master
	abandon func()
	queue   string
	pulse   pulse
	// unregistering makes the end of the attempt expected.
	unregistering atomic.Bool

	address   string // where workers find the master
	launch    yarn.Launch
	workerJob []byte
	patience  time.Duration
	launching chan struct{}
	heldUntil [2]time.Time // see HeadStart

	want              sched.Want
	avoided           map[string]bool // nodes
	starting          [2]int
	latest            yarn.Response
	lastGrant         time.Time
	lastLaunchFailure string
}

func newPool(ctx context.Context, m *master, cluster *yarn.Master, queue string) *pool {
	return &pool{
		master: m, ctx: ctx, cluster: cluster, queue: queue, pulse: pulse{wake: make(chan struct{}, 1)},
		launching: make(chan struct{}, parallelLaunches), avoided: map[string]bool{}, lastGrant: time.Now(),
	}
}

// open makes ready for workers. inside says which kinds the master runs itself.
func (p *pool) open(container *launch.Container, inside [2]bool) (err error) {
	headStart, err := HeadStart(p.job, p.spec.Splits)
	if err != nil {
		return err
	}
	for kind, runs := range inside {
		if runs {
			p.heldUntil[kind] = time.Now().Add(headStart)
		}
	}
	time.AfterFunc(headStart, func() { p.post(p.ask) })
	if p.patience, err = Patience(p.job); err != nil {
		return err
	}
	withoutSplits := *p.spec
	withoutSplits.Splits, withoutSplits.Racks = nil, nil
	if p.workerJob, err = json.Marshal(withoutSplits); err != nil {
		return err
	}
	listener, err := listen(p.spec, container)
	if err != nil {
		return err
	}
	context.AfterFunc(p.ctx, func() { _ = listener.Close() })
	p.address = net.JoinHostPort(container.Host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	p.launch = launch.Worker(p.spec, p.job, container.Credentials, p.address)
	go listener.Serve(p.ctx, p.greet)
	return nil
}

// greet runs in the goroutine of a new connection.
func (p *pool) greet(conn *control.Worker) {
	report, err := conn.Receive()
	if err != nil || report.Hello == nil {
		conn.Close()
		return
	}
	p.post(func() {
		w := p.workers[report.Hello.Worker]
		if w == nil || w.conn != nil {
			conn.Close()
			return
		}
		w.conn, w.deadline = conn, time.Now().Add(p.patience)
		p.starting[w.AskedFor]--
		conn.Send(control.Order{Spec: p.workerJob})
		go p.listen(w, conn)
		p.step(w.WorkerUp)
	})
}

func (p *pool) setWant(want sched.Want) {
	p.want = want
	p.ask()
}

func (p *pool) endHeadStart() {
	p.heldUntil = [2]time.Time{}
	p.ask()
}

func (p *pool) avoid(action sched.AvoidNode) {
	if action.Avoid {
		p.avoided[action.Node] = true
		p.ledger.notice("tasks keep failing on " + action.Node + ", so the job avoids that node")
	} else {
		delete(p.avoided, action.Node)
	}
	p.ask()
}

func (p *pool) wanted() (counts [2]int) {
	for kind, count := range [2]int{sched.Map: p.want.Maps, sched.Reduce: p.want.Reduces} {
		if !time.Now().Before(p.heldUntil[kind]) {
			counts[kind] = count
		}
	}
	return counts
}

// ask sets what the next heartbeat asks for.
func (p *pool) ask() {
	var asks []yarn.Ask
	for kind, count := range p.wanted() {
		if kind := sched.Kind(kind); count > 0 {
			ask := yarn.Ask{Priority: priorities[kind], Size: ContainerSize(p.job, kind), Count: count, NodeLabel: phaseOf(p.job, kind).NodeLabel}
			if kind == sched.Map && labelOf(p.job, kind) == "" { // YARN refuses hosts together with a label
				ask.Hosts = p.want.Hosts
			}
			asks = append(asks, ask)
		}
	}
	var blacklist []string
	for node := range p.avoided {
		host, _, _ := net.SplitHostPort(node)
		blacklist = append(blacklist, host)
	}
	p.pulse.ask(asks, blacklist)
}

func (p *pool) hurry() { p.pulse.hurry() }

// forget gives a worker's container back, which also stops it.
func (p *pool) forget(w *peer) {
	if w.conn == nil {
		p.starting[w.AskedFor]--
	}
	p.pulse.release(w.granted.ID)
}

func (p *pool) onResponse(response yarn.Response) {
	p.latest = response
	for _, node := range response.UnusableNodes {
		for _, w := range p.workers {
			if w.Node == node.Address && !w.InMaster {
				p.lose(w, history.Attempt{Outcome: history.AttemptLost, Cause: fmt.Sprintf("its node is %s %s", node.State, node.Health)})
			}
		}
		p.step(sched.NodeLost{Node: node.Address})
	}
	wanted := p.wanted()
	for _, container := range response.Granted {
		kind := sched.Map
		if container.Priority == priorities[sched.Reduce] {
			kind = sched.Reduce
		}
		if wanted[kind]--; wanted[kind] < 0 || p.avoided[container.Node] {
			p.pulse.release(container.ID)
		} else {
			p.startContainer(container, kind)
		}
	}
	for _, completion := range response.Completed {
		if w := p.workers[completion.ID.String()]; w != nil {
			p.lose(w, p.explainExit(w, completion))
		}
	}
	p.reportCapacity()
	p.ask()
}

func (p *pool) startContainer(container yarn.Container, kind sched.Kind) {
	label := labelOf(p.job, kind)
	w := &peer{
		WorkerUp: sched.WorkerUp{
			ID: container.ID.String(), Node: container.Node, Host: container.Host, AskedFor: kind,
			Maps: fits(p.job, sched.Map, container.Size, label), Reduces: fits(p.job, sched.Reduce, container.Size, label),
		},
		container: container.ID.String(), granted: container, deadline: time.Now().Add(launchTimeout),
	}
	// A scheduler that counts only memory grants one core whatever was asked.
	w.Maps, w.Reduces = w.Maps || kind == sched.Map, w.Reduces || kind == sched.Reduce
	p.workers[w.ID] = w
	p.starting[kind]++
	p.lastGrant = time.Now()
	go func() {
		p.launching <- struct{}{}
		ctx, cancel := context.WithTimeout(p.ctx, startTimeout)
		_, err := p.cluster.StartContainer(ctx, container, p.launch)
		cancel()
		<-p.launching
		if err == nil {
			return
		}
		ended := history.Attempt{Outcome: history.AttemptFailed, Cause: err.Error()}
		if errors.Is(err, yarn.ErrGrantExpired) {
			ended.Outcome = history.AttemptLost
		}
		p.post(func() {
			if p.workers[w.ID] == w {
				p.lose(w, ended)
			}
		})
	}()
}

func (p *pool) reportCapacity() {
	capacity := sched.Capacity{Starting: p.starting, Nodes: p.latest.ClusterNodes}
	for kind := range capacity.Headroom {
		capacity.Headroom[kind] = p.latest.Headroom.MemoryMB / ContainerSize(p.job, sched.Kind(kind)).MemoryMB
	}
	p.step(capacity)
}

// waitingFor explains a job that has asked for containers and has nothing running.
func (p *pool) waitingFor() string {
	for _, w := range p.workers {
		if w.running != nil || w.conn == nil {
			p.lastGrant = time.Now()
		}
	}
	for kind, count := range p.wanted() {
		if kind := sched.Kind(kind); count > 0 && time.Since(p.lastGrant) > explainWaitAfter {
			return fmt.Sprintf("the job is waiting for containers of %d MB: queue %s, or the user's share of it, is full or no node has that much free. "+
				"Wait, choose another mapreduce.job.queuename, or lower mapreduce.%s.memory.mb", ContainerSize(p.job, kind).MemoryMB, p.queue, kind)
		}
	}
	return ""
}
