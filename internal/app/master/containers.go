package master

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"bobbin/internal/app/sched"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	// launchTimeout allows for a node's first download of the job's files.
	launchTimeout = 20 * time.Minute
	// restartPatience is how long a NodeManager may be away before it is blamed, as long as NMProxy waits.
	restartPatience = 3 * time.Minute
)

// A shape is one kind of request. YARN rounds sizes up, so each has a priority of its own, by which a
// grant is matched to it.
type shape struct {
	kind   ids.Kind
	size   yarn.Size
	label  string
	asked  string // the label, unless it is the application's own
	urgent bool   // for a job that starves
}

// priority puts maps first: a scheduler asks for a reducer only when it is due,
// and a map that must run again is never to wait behind one. Ahead of both comes a job that starves.
func (a *App) priority(s shape) int {
	at := slices.Index(a.shapes, s)
	if at < 0 {
		at, a.shapes = len(a.shapes), append(a.shapes, s)
	}
	if s.urgent {
		return 10 + at
	}
	return 10 + 10_000*(1+int(s.kind)) + at
}

// demand is what a job needs of YARN.
type demand struct {
	want              sched.Want
	held              [2]bool // see Settings.HeadStart
	heldUntil         time.Time
	inLineUntil       time.Time // at most, for the worker in the master
	starting          [2]int
	avoided           map[string]bool // nodes
	busyAt            time.Time       // when it last had an attempt running, or was granted a first container
	lastLaunchFailure string
}

func (j *job) shape(kind ids.Kind) shape {
	phase := j.Settings.Phases[kind]
	return shape{kind: kind, size: phase.Container, label: phase.Label, asked: phase.OwnLabel}
}

func (j *job) wanted() (counts [2]int) {
	for kind, count := range [2]int{ids.Map: j.demand.want.Maps, ids.Reduce: j.demand.want.Reduces} {
		if j.phase == running && (!j.demand.held[kind] || !j.app.now.Before(j.demand.heldUntil)) {
			counts[kind] = count
		}
	}
	return counts
}

func (j *job) asks() bool { return j.wanted() != [2]int{} }

// hurry follows a change in what the job wants, which is no news to YARN during a head start.
func (j *job) hurry() {
	if a := j.app; j.asks() || slices.Contains(a.beat.asking, j) {
		a.beat.hurry(a.now)
	}
}

func (j *job) endHeadStart() {
	j.demand.heldUntil = time.Time{}
	j.app.beat.hurry(j.app.now)
}

func (j *job) avoid(action sched.AvoidNode) {
	if j.demand.avoided == nil {
		j.demand.avoided = map[string]bool{}
	}
	if action.Avoid {
		j.demand.avoided[action.Node] = true
		j.ledger.notice("tasks keep failing on " + action.Node + ", so the job avoids that node")
	} else {
		delete(j.demand.avoided, action.Node)
	}
	j.app.beat.hurry(j.app.now)
}

// request is the next heartbeat. It avoids only the nodes that every job which asks avoids.
func (a *App) request() yarn.Request {
	request := yarn.Request{Release: a.beat.send(), Progress: a.outside.Progress}
	var asking []*job
	for _, j := range a.jobs {
		request.Progress += j.ledger.status.Progress() / float64(len(a.jobs))
		for kind, count := range j.wanted() {
			if count > 0 {
				request.Asks, asking = a.addAsk(request.Asks, j, ids.Kind(kind), count), append(asking, j)
			}
		}
	}
	if a.beat.asking = asking; len(asking) == 0 {
		return request
	}
	for _, node := range slices.Sorted(maps.Keys(asking[0].demand.avoided)) {
		if !slices.ContainsFunc(asking, func(j *job) bool { return !j.demand.avoided[node] }) {
			host, _, _ := net.SplitHostPort(node)
			request.Blacklist = append(request.Blacklist, host)
		}
	}
	return request
}

func (a *App) addAsk(asks []yarn.Ask, j *job, kind ids.Kind, count int) []yarn.Ask {
	s := j.shape(kind)
	s.urgent = j.starves()
	ask := yarn.Ask{Priority: a.priority(s), Size: s.size, Count: count, NodeLabel: s.asked}
	if kind == ids.Map {
		ask.Hosts = j.demand.want.Hosts
	}
	at := slices.IndexFunc(asks, func(other yarn.Ask) bool { return other.Priority == ask.Priority })
	if at < 0 {
		return append(asks, ask)
	}
	asks[at].Count += count // the hosts stay the oldest job's
	return asks
}

func (a *App) allocated(e Allocated) {
	if a.beat.receive(a.now, e.Err); e.Err != nil {
		a.heartbeatFailed(e.Err)
		return
	}
	a.beat.latest = e.Response
	for _, node := range e.Response.UnusableNodes {
		a.loseNode(node)
	}
	a.assign(e.Response.Granted)
	for _, completion := range e.Response.Completed {
		if w := a.workers[completion.ID.String()]; w != nil && !w.inMaster {
			a.lose(w, explainExit(w, completion))
		}
	}
	a.heed(e.Response)
	for _, j := range a.jobs {
		j.reportCapacity()
	}
}

// heartbeatFailed follows RMContainerAllocator. Most refusals pass: the largest container, for one, shrinks
// while the large nodes are away. If this one does not, the next master has a go.
func (a *App) heartbeatFailed(err error) {
	if errors.Is(err, yarn.ErrAttemptOver) || a.now.Sub(a.beat.answeredAt) >= a.config.ManagerPatience {
		a.exit(Exit{Err: err})
		return
	}
	for _, j := range a.beat.asking {
		for kind, count := range j.wanted() {
			s, largest := j.shape(ids.Kind(kind)), a.config.Largest
			tooLarge := largest != yarn.Size{} && (s.size.MemoryMB > largest.MemoryMB || s.size.Cores > largest.Cores)
			if count > 0 && (tooLarge || errors.Is(err, yarn.ErrBadLabel)) {
				j.stop(stat.Failed, "the ResourceManager did not take the master's request: "+err.Error())
			}
		}
	}
}

func (a *App) loseNode(node yarn.Node) {
	a.lostNodes[node.Address] = true
	lost := stat.Attempt{Outcome: stat.AttemptLost, Cause: fmt.Sprintf("its node is %s %s", node.State, node.Health)}
	a.loseAll(func(w *peer) (stat.Attempt, bool) { return lost, w.Node == node.Address })
	for _, j := range a.jobs {
		j.step(sched.NodeLost{Node: node.Address})
	}
}

func (a *App) assign(granted []yarn.Container) {
	wanted := map[*job]*[2]int{}
	for _, j := range a.jobs {
		wanted[j] = new(j.wanted())
	}
	for _, container := range granted {
		var s shape
		at := slices.IndexFunc(a.shapes, func(s shape) bool { return a.priority(s) == container.Priority })
		if at >= 0 {
			s = a.shapes[at]
			s.urgent = false
		}
		j := a.neediest(func(j *job) bool {
			return at >= 0 && wanted[j][s.kind] > 0 && j.shape(s.kind) == s && !j.demand.avoided[container.Node]
		})
		if j == nil {
			a.beat.release(a.now, container.ID)
			continue
		}
		wanted[j][s.kind]--
		a.launch(container, j, s)
	}
}

func (a *App) launch(container yarn.Container, j *job, s shape) {
	id := container.ID.String()
	w := &peer{
		Inside: Inside{id, container.Node, container.Host, id}, granted: container, shape: s, job: j,
		launchedAt: a.now, deadline: a.now.Add(launchTimeout),
	}
	a.add(w)
	w.hold(j)
	if j.demand.starting == [2]int{} {
		j.demand.busyAt = a.now
	}
	j.demand.starting[s.kind]++
	a.emit(Launch{container, j.Shipped})
}

func (a *App) launchFailed(e LaunchFailed) {
	w := a.workers[e.Worker]
	if w == nil {
		return
	}
	ended := stat.Attempt{Outcome: stat.AttemptFailed, Cause: e.Err.Error()}
	if errors.Is(e.Err, yarn.ErrGrantExpired) || errors.Is(e.Err, yarn.ErrNodeAway) && a.mayBeRestarting(w.Node) {
		ended.Outcome = stat.AttemptLost
	}
	if !w.up { // or else only the answer was lost
		a.lose(w, ended)
	}
}

func (a *App) mayBeRestarting(node string) bool {
	if _, known := a.awaySince[node]; !known {
		a.awaySince[node] = a.now
	}
	return a.now.Sub(a.awaySince[node]) < restartPatience
}

func (j *job) reportCapacity() {
	if j.app.config.Local {
		return
	}
	latest := j.app.beat.latest
	capacity := sched.Capacity{Starting: j.demand.starting, Nodes: latest.ClusterNodes}
	for kind, phase := range j.Settings.Phases {
		capacity.Headroom[kind] = latest.Room(phase.Container)
	}
	j.step(capacity)
}
