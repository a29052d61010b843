package sched

import (
	"fmt"
	"slices"
	"time"
)

const (
	// maxLaunchFailures is how many containers in a row may end before their worker is up.
	maxLaunchFailures = 20
	// avoidancePatience is how long a job may run nothing before avoided nodes
	// get another chance: they may be the only ones with room, or with its label.
	avoidancePatience = 20 * time.Second
)

type node struct {
	id       string
	workers  []*worker
	outputs  []*attempt // finished maps, some of them since withdrawn
	failures int
	avoided  bool
	lost     bool // a node that comes back is a new one
}

func (s *State) node(id string) *node {
	n := s.nodes[id]
	if n == nil {
		n = &node{id: id}
		s.nodes[id] = n
	}
	return n
}

func (s *State) clusterSize() int {
	if s.capacity.Nodes > 0 {
		return s.capacity.Nodes
	}
	return len(s.nodes)
}

func (s *State) nodeLost(id string) {
	n := s.nodes[id]
	if n == nil {
		return
	}
	delete(s.nodes, id)
	n.lost = true
	s.readmit(n)
	s.limitAvoidance()
	for _, w := range slices.Clone(n.workers) {
		if !s.finished {
			s.workerLost(WorkerLost{ID: w.id})
		}
	}
	for _, a := range n.outputs {
		if a.task.output == a {
			s.maps.counts.Killed++
			a.task.losses++
			s.withdraw(a, fmt.Sprintf("node %s was lost", id))
		}
	}
	n.outputs = nil
}

func (s *State) launchFailed(id string) {
	if n := s.node(id); !n.avoided {
		s.launchFailures++
		s.blame(n)
	}
}

func (s *State) giveUpOnLaunches() {
	if s.launchFailures >= maxLaunchFailures && s.running() == 0 {
		s.finish(Finish{Reason: fmt.Sprintf("%d containers in a row failed to start", s.launchFailures)})
	}
}

// blame counts a failure on a node, and avoids the node if the cluster can spare it.
func (s *State) blame(n *node) {
	n.failures++
	limit := s.config.MaxNodeFailures
	if s.config.Fixed || limit <= 0 || n.failures < limit || n.avoided || n.lost || len(s.avoided) >= s.maxAvoided() {
		return
	}
	n.avoided = true
	s.avoided = append(s.avoided, n)
	s.emit(AvoidNode{n.id, true})
}

// maxAvoided is a third of the cluster, since beyond that the job is the likelier
// culprit, or one node of two.
func (s *State) maxAvoided() int {
	size := s.clusterSize()
	return max(0, min(size-1, max(1, size/3)))
}

func (s *State) limitAvoidance() {
	for len(s.avoided) > s.maxAvoided() {
		s.readmit(s.avoided[0])
	}
}

func (s *State) reconsiderAvoidance() {
	working := len(s.maps.running) > 0 || len(s.reduces.running) > 0 && s.mapsPressing() == 0
	if working || s.capacity.Starting != [2]int{} || len(s.avoided) == 0 {
		s.activeAt = s.now
	}
	for len(s.avoided) > 0 && s.now.Sub(s.activeAt) >= avoidancePatience {
		n := s.avoided[0]
		s.readmit(n)
		n.failures = s.config.MaxNodeFailures - 1 // a chance is one attempt, in case the node is really bad
	}
}

func (s *State) readmit(n *node) {
	if n.avoided {
		n.avoided, n.failures = false, 0
		s.avoided = without(s.avoided, n)
		s.emit(AvoidNode{n.id, false})
	}
}
