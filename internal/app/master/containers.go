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

// launchTimeout allows for a node's first download of the job's files.
const launchTimeout = 20 * time.Minute

// A shape is one kind of request. YARN rounds sizes up, so each has a priority of its own, by which a
// grant is matched to it.
type shape struct {
	kind  ids.Kind
	size  yarn.Size
	label string
	asked string // the label, unless it is the application's own
}

// priority puts maps first: a scheduler asks for a reducer only when it is due,
// and a map that must run again is never to wait behind one.
func (a *App) priority(s shape) int {
	at := slices.Index(a.shapes, s)
	if at < 0 {
		at, a.shapes = len(a.shapes), append(a.shapes, s)
	}
	return 10 + 1000*int(s.kind) + at
}

// demand is what a job needs of YARN.
type demand struct {
	want              sched.Want
	held              [2]bool // see Settings.HeadStart
	heldUntil         time.Time
	starting          [2]int
	avoided           map[string]bool // nodes
	busyAt            time.Time       // when it last had a container running or starting
	lastLaunchFailure string
}

func (j *job) shape(kind ids.Kind) shape {
	phase := j.Settings.Phases[kind]
	return shape{kind, phase.Container, phase.Label, phase.OwnLabel}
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
	ask := yarn.Ask{Priority: a.priority(s), Size: s.size, Count: count, NodeLabel: s.asked}
	if kind == ids.Map && s.label == "" { // YARN refuses hosts together with a label
		ask.Hosts = j.demand.want.Hosts
	}
	at := slices.IndexFunc(asks, func(other yarn.Ask) bool { return other.Priority == ask.Priority })
	if at < 0 {
		return append(asks, ask)
	}
	asks[at].Count += count // the hosts stay the oldest job's, which is served first
	return asks
}

func (a *App) allocated(e Allocated) {
	asking := a.beat.asking
	a.beat.receive(a.now, e.Err == nil)
	switch {
	case errors.Is(e.Err, yarn.ErrAttemptOver), e.Err != nil && len(asking) == 0:
		a.exit(Exit{Err: e.Err})
		return
	case e.Err != nil:
		for _, j := range asking {
			j.stop(stat.Failed, "the ResourceManager did not take the master's request: "+e.Err.Error())
		}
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
	for _, j := range a.jobs {
		j.reportCapacity()
	}
}

func (a *App) loseNode(node yarn.Node) {
	lost := stat.Attempt{Outcome: stat.AttemptLost, Cause: fmt.Sprintf("its node is %s %s", node.State, node.Health)}
	a.loseAll(func(w *peer) (stat.Attempt, bool) { return lost, w.Node == node.Address })
	for _, j := range a.jobs {
		j.step(sched.NodeLost{Node: node.Address})
	}
}

func (a *App) assign(granted []yarn.Container) {
	wanted := make([][2]int, len(a.jobs))
	for i, j := range a.jobs {
		wanted[i] = j.wanted()
	}
next:
	for _, container := range granted {
		for i, j := range a.jobs {
			for _, kind := range ids.Kinds {
				if s := j.shape(kind); wanted[i][kind] > 0 && a.priority(s) == container.Priority && !j.demand.avoided[container.Node] {
					wanted[i][kind]--
					a.launch(container, j, s)
					continue next
				}
			}
		}
		a.beat.release(a.now, container.ID)
	}
}

func (a *App) launch(container yarn.Container, j *job, s shape) {
	id := container.ID.String()
	a.add(&peer{Inside: Inside{id, container.Node, container.Host, id}, granted: container, shape: s, job: j, deadline: a.now.Add(launchTimeout)})
	j.demand.starting[s.kind]++
	a.emit(Launch{container})
}

func (a *App) launchFailed(e LaunchFailed) {
	ended := stat.Attempt{Outcome: stat.AttemptFailed, Cause: e.Err.Error()}
	if errors.Is(e.Err, yarn.ErrGrantExpired) {
		ended.Outcome = stat.AttemptLost
	}
	if w := a.workers[e.Worker]; w != nil {
		a.lose(w, ended)
	}
}

func (j *job) reportCapacity() {
	if j.app.config.Local {
		return
	}
	latest := j.app.beat.latest
	capacity := sched.Capacity{Starting: j.demand.starting, Nodes: latest.ClusterNodes}
	for kind, phase := range j.Settings.Phases {
		capacity.Headroom[kind] = latest.Headroom.MemoryMB / max(phase.Container.MemoryMB, 1)
	}
	j.step(capacity)
}

// waitingFor explains a job that has asked for containers and has nothing running.
func (j *job) waitingFor() string {
	a := j.app
	if j.demand.starting != [2]int{} || j.schedule.Counts(ids.Map).Running+j.schedule.Counts(ids.Reduce).Running > 0 {
		j.demand.busyAt = a.now
	}
	for kind, count := range j.wanted() {
		if count > 0 && a.now.Sub(j.demand.busyAt) > explainWaitAfter {
			return fmt.Sprintf("the job is waiting for containers of %d MB: queue %s, or the user's share of it, is full or no node has that much free. "+
				"Wait, choose another mapreduce.job.queuename, or lower %s", j.Settings.Phases[kind].Container.MemoryMB, a.config.Queue, memorySetting(ids.Kind(kind)))
		}
	}
	return ""
}
