package master

import (
	"cmp"
	"fmt"
	"runtime"
	"time"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/internal/app/launch"
	"bobbin/internal/app/notify"
	"bobbin/internal/app/sched"
	"bobbin/internal/app/worker"
	"bobbin/internal/wire/yarn"
	"bobbin/job/counters"
	"bobbin/job/ids"
)

const (
	// ownMemoryMB is what the master keeps for itself when it runs attempts too.
	ownMemoryMB = 256
	// maxTasksInside is the size of job past which the master needs its container to itself.
	maxTasksInside = 10_000
	// safetyMB is how far short of its container's memory the master stops an attempt.
	safetyMB = 64

	// MemorySetting sizes the master's container.
	MemorySetting = "yarn.app.mapreduce.am.resource.mb"
)

// Settings are all that a master reads of a job's properties.
type Settings struct {
	Schedule sched.Settings
	Phases   [2]Phase // by kind
	Counters counters.Limits
	Marker   bool // _SUCCESS is wanted
	Notify   notify.Settings
	// MaxRejected is how many bad records the maps may set aside.
	MaxRejected int

	Container  yarn.Size // what is asked for the master
	Room       yarn.Size // what it leaves for attempts
	Label      string
	RunsTasks  bool
	SmallBytes int64 // the most input that gets a head start
	Alone      time.Duration
	Patience   time.Duration
	Manager

	containers launch.Settings
	ports      [][2]int
}

// Manager says how a master deals with the ResourceManager.
type Manager struct {
	HeartbeatInterval time.Duration
	ManagerPatience   time.Duration // how long its heartbeats may fail
}

func readManager(r *conf.Reader) Manager {
	const prefix = "yarn.app.mapreduce.am.scheduler."
	return Manager{
		HeartbeatInterval: time.Duration(max(r.Int(prefix+"heartbeat.interval-ms", 1000), 10)) * time.Millisecond,
		ManagerPatience:   time.Duration(r.Int64(prefix+"connection.wait.interval-ms", 360_000)) * time.Millisecond,
	}
}

// Phase is what maps and reduces have separately.
type Phase struct {
	Program          string
	Needs            yarn.Size // what the job says
	Container        yarn.Size // what is asked for
	Label, OwnLabel  string    // the first may be the whole job's
	MaxFailedPercent int
	LocalSlots       int // how many run at once in local mode
}

// ReadSettings reads them.
func ReadSettings(r *conf.Reader, job *conf.Job) Settings {
	const patienceSetting = "bobbin.worker.timeout.ms"
	milliseconds := func(name string, def int64) time.Duration {
		return time.Duration(r.Int64(name, def)) * time.Millisecond
	}
	containers := launch.ReadSettings(r)
	s := Settings{
		Schedule: sched.ReadSettings(r, job), Counters: counters.ReadLimits(r.Int),
		Marker:    r.Bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true),
		Container: containers.Size(job.YARN.MasterMemoryMB, job.YARN.MasterCores),
		Room:      yarn.Size{MemoryMB: job.YARN.MasterMemoryMB - ownMemoryMB, Cores: job.YARN.MasterCores},
		Label:     cmp.Or(job.YARN.MasterNodeLabel, job.YARN.NodeLabel),
		RunsTasks: r.Bool("bobbin.master.runs.tasks", true) && hasSuccessor(r, job), SmallBytes: r.Size("bobbin.small.job.bytes", 16<<20),
		Alone: milliseconds("bobbin.small.job.ms", 2000), Patience: milliseconds(patienceSetting, 60_000),
		Manager: readManager(r), Notify: notify.ReadSettings(r), containers: containers, MaxRejected: executor.ReadMaxRejected(r),
	}
	if s.Patience < 2*time.Second {
		r.Reject(patienceSetting, "at least 2000")
	}
	for kind, phase := range [2]conf.Phase{ids.Map: job.Map, ids.Reduce: job.Reduce} {
		slots := fmt.Sprintf("mapreduce.local.%s.tasks.maximum", ids.Kind(kind)) // LocalJobRunner's
		s.Phases[kind] = Phase{
			Program: phase.Command + phase.Class, MaxFailedPercent: phase.MaxFailedPercent,
			Needs: yarn.Size{MemoryMB: phase.MemoryMB, Cores: phase.Cores}, Container: containers.Size(phase.MemoryMB, phase.Cores),
			Label: cmp.Or(phase.NodeLabel, job.YARN.NodeLabel), OwnLabel: phase.NodeLabel, LocalSlots: r.Int(slots, runtime.GOMAXPROCS(0)),
		}
		if s.Phases[kind].LocalSlots < 1 {
			r.Reject(slots, "at least 1")
		}
	}
	if job.OnYARN {
		s.ports = readPorts(r)
	}
	return s
}

// hasSuccessor says whether YARN would replace the first master. A program can always kill the process
// that started it, and that must not end the job.
func hasSuccessor(r *conf.Reader, job *conf.Job) bool {
	allowed := r.Int("yarn.resourcemanager.am.global.max-attempts", r.Int("yarn.resourcemanager.am.max-attempts", 2)) // as in RMAppImpl
	return min(job.YARN.MaxAttempts, allowed) > 1
}

// limits keep the master's container within what YARN checks.
func (s Settings) limits() worker.Limits {
	return worker.Limits{
		Resident: int64(s.Container.MemoryMB-safetyMB) << 20,
		Mapped:   int64(max(0, s.containers.MayMap(s.Container.MemoryMB)-safetyMB)) << 20,
	}
}

func (p Phase) fits(room yarn.Size, label string) bool {
	return p.Needs.MemoryMB <= room.MemoryMB && p.Needs.Cores <= room.Cores && p.Label == label
}

// RunsInside says which kinds of attempt the master runs in its own container: those that fit there.
func (s Settings) RunsInside(maps int) (kinds [2]bool) {
	for kind, phase := range s.Phases {
		kinds[kind] = s.RunsTasks && maps+s.Schedule.Reduces <= maxTasksInside && phase.fits(s.Room, s.Label)
	}
	return kinds
}

// MemoryForSmallJob is the size of a master that can run a small job's tasks: many sites give a master no
// more than a task. It is not for tasks over twice its size, since queues cap their share for masters.
func (s Settings) MemoryForSmallJob(splits []hdfsio.Split, largestMB int) int {
	size := s.Room.MemoryMB + ownMemoryMB
	s.Room.MemoryMB = min(2*size, largestMB-ownMemoryMB)
	for kind, fits := range s.RunsInside(len(splits)) {
		if fits && s.HeadStart(splits) > 0 && (ids.Kind(kind) == ids.Map || s.Schedule.Reduces > 0) {
			size = max(size, s.Phases[kind].Needs.MemoryMB+ownMemoryMB)
		}
	}
	return size
}

// HeadStart is how long the master works alone before it asks for containers. A small job ends
// sooner than one could be started, and a job whose small input is slow work gets them after all.
func (s Settings) HeadStart(splits []hdfsio.Split) time.Duration {
	room := s.SmallBytes
	for _, split := range splits {
		if room -= split.Length(); room < 0 {
			return 0
		}
	}
	return s.Alone
}
