package yarn

import (
	"net"
	"strconv"
	"time"

	"bobbin/internal/wire/hadooppb"
	"bobbin/job/ids"
)

// A State is how far an application has come.
type State int

// The states, with YARN's numbers.
const (
	New State = iota + 1
	NewSaving
	Submitted
	Accepted
	Running
	Finished // only says that the master unregistered; the result is the FinalStatus
	Failed
	Killed
)

func (s State) String() string {
	return nameOf(int(s)-1, "NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED")
}

// Ended reports whether the state is final.
func (s State) Ended() bool { return s == Finished || s == Failed || s == Killed }

// A FinalStatus is an application's result.
type FinalStatus int

// The results, with YARN's numbers.
const (
	FinalUndefined FinalStatus = iota
	FinalSucceeded
	FinalFailed
	FinalKilled
)

func (s FinalStatus) String() string {
	return nameOf(int(s), "UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED")
}

func nameOf(index int, names ...string) string {
	if index < 0 || index >= len(names) {
		return "UNKNOWN"
	}
	return names[index]
}

// A Report is what the ResourceManager knows of an application.
type Report struct {
	ID                      ids.App
	Name, Type, User, Queue string
	Tags                    []string
	Priority                int

	State       State
	FinalStatus FinalStatus
	Progress    float64 // from 0 to 1
	Diagnostics string
	Attempt     int // of the master; 0 before the first, and through a gateway unless Accepted or Failed

	Host                string // as the master registered it
	Port                int
	TrackingURL         string // a page of the ResourceManager's, or "" if this machine cannot reach one
	OriginalTrackingURL string // as the master gave it

	Started, Launched, Finished time.Time // zero until they happen; Hadoop 2 has no Launched
	Containers                  int
	Used                        Size
	MemoryMBSeconds             int64
	CoreSeconds                 int64
	LogAggregation              string // DISABLED, NOT_START, RUNNING, SUCCEEDED, FAILED, TIME_OUT ...

	Verbatim Verbatim
}

func reportFrom(p *hadooppb.Report) Report {
	// Figures that the ResourceManager lacks or withholds are -1.
	usage := p.GetUsage()
	if p.GetDiagnostics() == "N/A" { // to a stranger RMAppImpl gives a shared dummy, which has some other application's figures
		usage = nil
	}
	used := sizeFrom(usage.GetUsed())
	return Report{
		ID:                  appIDFrom(p.GetApp()),
		Name:                p.GetName(),
		Type:                p.GetType(),
		User:                p.GetUser(),
		Queue:               p.GetQueue(),
		Tags:                p.GetTags(),
		Priority:            int(p.GetPriority().GetValue()),
		State:               State(p.GetState()),
		FinalStatus:         FinalStatus(p.GetFinalStatus()),
		Progress:            float64(p.GetProgress()),
		Diagnostics:         available(p.GetDiagnostics()),
		Attempt:             max(0, int(p.GetAttempt().GetNumber())),
		Host:                available(p.GetHost()),
		Port:                max(0, int(p.GetPort())),
		TrackingURL:         available(p.GetTrackingUrl()),
		OriginalTrackingURL: available(p.GetOriginalTrackingUrl()),
		Started:             timeFrom(p.GetStartMs()),
		Launched:            timeFrom(p.GetLaunchMs()),
		Finished:            timeFrom(p.GetFinishMs()),
		Containers:          max(0, int(usage.GetContainers())),
		Used:                Size{max(0, used.MemoryMB), max(0, used.Cores)},
		MemoryMBSeconds:     max(0, usage.GetMemorySeconds()),
		CoreSeconds:         max(0, usage.GetCoreSeconds()),
		LogAggregation: nameOf(int(p.GetLogAggregation())-1,
			"DISABLED", "NOT_START", "RUNNING", "SUCCEEDED", "FAILED", "TIME_OUT", "RUNNING_WITH_FAILURE"),
		Verbatim: verbatimFrom(p),
	}
}

func available(text string) string {
	if text == "N/A" {
		return ""
	}
	return text
}

func timeFrom(milliseconds int64) time.Time {
	if milliseconds <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds)
}

// A Node is a NodeManager.
type Node struct {
	Address        string // host:port, which identifies it
	Host           string
	HTTPAddress    string
	Rack           string
	State          string // RUNNING, UNHEALTHY, LOST ...
	Health         string
	Labels         []string
	Used, Capacity Size
	Containers     int
}

// Usable reports whether the node still holds its containers and their output.
func (n Node) Usable() bool {
	switch n.State {
	case "UNHEALTHY", "DECOMMISSIONED", "LOST", "REBOOTED", "SHUTDOWN":
		return false
	}
	return true
}

func nodeAddress(p *hadooppb.NodeId) string {
	return net.JoinHostPort(p.GetHost(), strconv.Itoa(int(p.GetPort())))
}

func nodeFrom(p *hadooppb.Node) Node {
	return Node{
		Address:     nodeAddress(p.GetId()),
		Host:        p.GetId().GetHost(),
		HTTPAddress: p.GetHttpAddress(),
		Rack:        p.GetRack(),
		State: nameOf(int(p.GetState())-1,
			"NEW", "RUNNING", "UNHEALTHY", "DECOMMISSIONED", "LOST", "REBOOTED", "DECOMMISSIONING", "SHUTDOWN"),
		Health:     p.GetHealth(),
		Labels:     p.GetLabels(),
		Used:       sizeFrom(p.GetUsed()),
		Capacity:   sizeFrom(p.GetCapacity()),
		Containers: int(p.GetContainers()),
	}
}

// A Queue is one of the scheduler's queues.
type Queue struct {
	Name                  string
	State                 string  // RUNNING, STOPPED or DRAINING
	Capacity, MaxCapacity float64 // as fractions of the parent queue
	UsedCapacity          float64 // as a fraction of Capacity
	Labels                []string
	DefaultLabel          string
	Children              []Queue
}

func queueFrom(p *hadooppb.Queue) Queue {
	q := Queue{
		Name:         p.GetName(),
		State:        nameOf(int(p.GetState())-1, "STOPPED", "RUNNING", "DRAINING"),
		Capacity:     float64(p.GetCapacity()),
		MaxCapacity:  float64(p.GetMaxCapacity()),
		UsedCapacity: float64(p.GetUsedCapacity()),
		Labels:       p.GetLabels(),
		DefaultLabel: p.GetDefaultLabel(),
	}
	for _, child := range p.GetChildren() {
		q.Children = append(q.Children, queueFrom(child))
	}
	return q
}
