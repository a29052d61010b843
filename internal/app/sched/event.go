package sched

import "bobbin/job/ids"

// An Event is something that happened.
type Event interface{ event() }

// WorkerUp says that a worker is ready for its first attempt.
type WorkerUp struct {
	ID   string
	Node string // the NodeManager; map output is lost with it
	Host string // compared with Split.Hosts
	// Maps and Reduces say what the container is large enough and labelled for.
	Maps, Reduces bool
	// AskedFor is the request that the container answered. Unless InMaster,
	// the worker is counted off that kind in the last Capacity's Starting.
	AskedFor ids.Kind
	// InMaster marks a worker in the master's own container, which is kept while it is idle.
	InMaster bool
}

// WorkerLost says that a worker is gone. Map output that it finished is still served by its node.
type WorkerLost struct {
	ID string
	// Charged makes its attempt count as failed, as after a crash or a memory
	// kill, but not after preemption.
	Charged bool
}

// Retire gives a worker no further attempt. Its Release comes as soon as it is idle, even if it is InMaster.
type Retire struct{ ID string }

// LaunchFailed says that a container ended before its worker came up.
type LaunchFailed struct{ Node string }

// NodeLost says that a node is gone, with its workers and its map output.
type NodeLost struct{ Node string }

// Progressed reports on a running attempt.
type Progressed struct {
	Attempt  ids.Attempt
	Fraction float64
	Shuffled bool // a reducer has all of its input and needs no map any more
}

// Outcome is how an attempt ended.
type Outcome uint8

// Only Failed uses up one of a task's attempts.
const (
	Succeeded Outcome = iota
	Failed
	Killed
)

func (o Outcome) String() string { return [...]string{"succeeded", "failed", "killed"}[o] }

// AttemptEnded frees the attempt's worker. It is due after a Kill too.
type AttemptEnded struct {
	Attempt ids.Attempt
	Outcome Outcome
	// ByInput says that the failure has been traced to the input, so that it is not held against the node.
	ByInput bool
	Fatal   string // if set, the attempt fails the job for this reason
}

// FetchFailed says that a reducer could not get a map's output.
type FetchFailed struct {
	Reduce, Map ids.Attempt
	Cause       string
}

// Capacity is the latest word from the ResourceManager. The arrays are indexed by Kind.
type Capacity struct {
	Headroom [2]int // containers of that kind's size that the queue still has room for
	Starting [2]int // containers granted whose workers are not up yet
	Nodes    int    // usable nodes in the cluster
}

// Tick lets time pass.
type Tick struct{}

func (WorkerUp) event()     {}
func (WorkerLost) event()   {}
func (Retire) event()       {}
func (LaunchFailed) event() {}
func (NodeLost) event()     {}
func (Progressed) event()   {}
func (AttemptEnded) event() {}
func (FetchFailed) event()  {}
func (Capacity) event()     {}
func (Tick) event()         {}
