package sched

// Config describes a job to the scheduler.
type Config struct {
	Maps        []Split
	Reduces     int
	Map, Reduce Phase

	// SlowStart is the share of maps that must have finished before a reducer starts.
	SlowStart float64
	// MaxNodeFailures is how many attempts may fail on a node before it is avoided. 0 avoids none.
	MaxNodeFailures int
	// FirstAttempt numbers each task's first attempt: 0, or 1000 in a second master.
	FirstAttempt int
	// Recovered lists tasks whose final output an earlier master committed:
	// reduces, or the maps of a job without reducers.
	Recovered []TaskID
	// Fixed means that no container can be asked for, as in local mode or a
	// job that runs inside the master. There is then no Want, Release,
	// AvoidNode or speculation.
	Fixed bool
}

// Split is what the scheduler needs to know of a map's input.
type Split struct {
	Hosts []string
	Bytes int64
}

// Phase holds the settings that maps and reduces have separately.
type Phase struct {
	MaxAttempts      int // failures that end a task; at least 1
	MaxFailedPercent int // share of tasks that may fail without failing the job
	RunningLimit     int // attempts at a time; 0 is no limit
	Speculative      bool
}
