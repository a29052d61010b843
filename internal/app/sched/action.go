package sched

// An Action is something for the master to do.
type Action interface{ action() }

// Start runs an attempt on an idle worker.
type Start struct {
	Worker      string
	Attempt     AttemptID
	Speculative bool
}

// Kill stops an attempt. Its worker stays busy until AttemptEnded or WorkerLost.
type Kill struct {
	Worker  string
	Attempt AttemptID
	Reason  string
}

// GrantCommit lets an attempt commit its output. Another attempt at the task
// is granted only after this one has ended without success or was lost, in
// which case its rename may or may not have happened.
type GrantCommit struct {
	Worker  string
	Attempt AttemptID
}

// Release gives an idle worker's container back. The State has forgotten the worker.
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

// MapReady tells reducers where a map's output is. This attempt's counters are the task's.
type MapReady struct{ Attempt AttemptID }

// MapLost withdraws a MapReady. Another follows if a reducer still needs the output.
type MapLost struct {
	Attempt AttemptID
	Reason  string
}

// TaskCommitted says that a task's final output is in place. This attempt's counters are the task's.
type TaskCommitted struct{ Attempt AttemptID }

// AvoidNode asks for no more containers on a node or, with Avoid false, takes that back.
type AvoidNode struct {
	Node  string
	Avoid bool
}

// TaskAbandoned gives up on a task whose failure MaxFailedPercent tolerates.
// Reducers must stop waiting for such a map.
type TaskAbandoned struct{ Task TaskID }

// Finish is the last action. A Kill for each attempt that still runs comes just before it.
type Finish struct {
	Success bool
	// Attempt is the last attempt of the task that failed the job. It is nil
	// on success and when no task is to blame.
	Attempt *AttemptID
	Reason  string
}

func (Start) action()         {}
func (Kill) action()          {}
func (GrantCommit) action()   {}
func (Release) action()       {}
func (Want) action()          {}
func (MapReady) action()      {}
func (MapLost) action()       {}
func (TaskCommitted) action() {}
func (AvoidNode) action()     {}
func (TaskAbandoned) action() {}
func (Finish) action()        {}
