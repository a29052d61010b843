package sched

import "bobbin/job/ids"

// An Action is something for the master to do.
type Action interface{ action() }

// Start runs an attempt on an idle worker.
type Start struct {
	Worker      string
	Attempt     ids.Attempt
	Speculative bool
}

// Kill stops an attempt. Its worker stays busy until AttemptEnded or WorkerLost.
type Kill struct {
	Worker  string
	Attempt ids.Attempt
	Reason  string
}

// Release gives an idle worker back. The State has forgotten the worker.
type Release struct{ Worker string }

// Want replaces the request for containers. It counts those beyond the workers
// that are up and the containers in Capacity.Starting, and comes only when the
// counts change. The ResourceManager counts a request down as it grants, so the
// master sends the latest Want again after any reply that held containers.
type Want struct {
	Maps, Reduces int
	// Hosts says how many waiting maps have their input on each host. It is
	// recounted once per Tick. The master may keep the map but not change it.
	Hosts map[string]int
}

// Accept takes the attempt that has just succeeded for its task's. Its output is the job's or, if it
// is a map with reducers to feed, is for them to fetch.
type Accept struct{ Attempt ids.Attempt }

// MapLost withdraws the output of an accepted map. Another Accept follows if a reducer still needs the output.
type MapLost struct {
	Attempt ids.Attempt
	Reason  string
}

// AvoidNode asks for no more containers on a node or, with Avoid false, takes that back.
type AvoidNode struct {
	Node  string
	Avoid bool
}

// TaskAbandoned gives up on a task whose failure MaxFailedPercent tolerates.
// Reducers must stop waiting for such a map.
type TaskAbandoned struct{ Last ids.Attempt }

// Finish is the last action. A Kill for each attempt that still runs comes just before it.
type Finish struct {
	Success bool
	// Attempt is the last attempt of the task that failed the job. It is nil
	// on success and when no task is to blame.
	Attempt *ids.Attempt
	Reason  string
}

func (Start) action()         {}
func (Kill) action()          {}
func (Release) action()       {}
func (Want) action()          {}
func (Accept) action()        {}
func (MapLost) action()       {}
func (AvoidNode) action()     {}
func (TaskAbandoned) action() {}
func (Finish) action()        {}
