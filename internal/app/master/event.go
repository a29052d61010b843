package master

import (
	"context"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/control"
	"bobbin/internal/app/notify"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// An Event is something that happened.
type Event interface{ event() }

// JobAdded gives the application a job.
type JobAdded struct{ Job Job }

// Job is all that a master needs of one.
type Job struct {
	Status   stat.Status // before it has started
	Settings Settings
	Splits   []hdfsio.Split
	Output   commit.Output
	Secrets  *conf.Secrets
	Spec     []byte // for workers
	// Key is set if the job encrypts its intermediate data. Each master makes its own, and gives it
	// only to its workers' memory: a container's credentials would put it on the node's disk.
	Key []byte
	// LocalizedBytes is what a node fetches before it starts its first container.
	LocalizedBytes int64
	Shipped        []staging.Resource
	// Archive, if set, gives the job to the history server once it has ended.
	Archive func(context.Context)
}

// Allocated answers an Ask.
type Allocated struct {
	Response yarn.Response
	Err      error
}

// LaunchFailed says that a NodeManager did not take a Launch.
type LaunchFailed struct {
	Worker string
	Err    error
}

// Joined says that the worker in a container has connected.
type Joined struct{ Worker string }

// Reported is a worker's message.
type Reported struct {
	Worker string
	Report control.Report
}

// HungUp says that a worker's connection has ended.
type HungUp struct{ Worker string }

// Done is what came of a Chore, which says which of the last fields it sets.
type Done struct {
	Job   ids.Job
	Chore Chore
	Err   error

	Verdict  *history.Verdict
	Earlier  Earlier
	Manifest *history.Manifest
	End      stat.Status
	Slot     *history.Slot
	Joiner   *Job
}

// Interrupted kills every job.
type Interrupted struct{ Cause string }

// Outside is news of a job that another program runs.
type Outside struct {
	Progress float64
	End      *stat.Status
}

// Tick lets time pass.
type Tick struct{}

func (JobAdded) event()     {}
func (Allocated) event()    {}
func (LaunchFailed) event() {}
func (Joined) event()       {}
func (Reported) event()     {}
func (HungUp) event()       {}
func (Done) event()         {}
func (Interrupted) event()  {}
func (Outside) event()      {}
func (Tick) event()         {}

// An Action is something for the loop to do: one of those below, or a [Chore].
type Action interface{ action() }

// Ask is a heartbeat. The next comes only after its Allocated.
type Ask struct{ Request yarn.Request }

// Launch starts a worker, whose name is the container's ID.
type Launch struct {
	Container yarn.Container
	Shipped   []staging.Resource // by the job that has asked for it
}

// Send gives a worker an order.
type Send struct {
	Worker string
	Order  control.Order
}

// Drop hangs up on a worker, if it has connected.
type Drop struct{ Worker string }

// Notify calls a job's end-notification URL.
type Notify struct {
	Settings notify.Settings
	Job      ids.Job
	State    stat.State
}

// Archive calls a job's Archive.
type Archive struct{ Do func(context.Context) }

// Exit is the last action. With an error the master leaves everything as it is, and does not unregister,
// so that a successor or a client takes over.
type Exit struct {
	End End
	Err error
	// Shown is the job whose history stands for the application's, if there is one.
	Shown ids.Job
}

// End is what YARN is told of an application's result.
type End struct {
	Result      yarn.FinalStatus
	Diagnostics string
}

func (Ask) action()     {}
func (Launch) action()  {}
func (Send) action()    {}
func (Drop) action()    {}
func (Notify) action()  {}
func (Archive) action() {}
func (Exit) action()    {}
