package master

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/launch"
	"bobbin/internal/app/sched"
	"bobbin/internal/wire/yarn"
	"bobbin/job/counters"
	"bobbin/job/ids"
)

const (
	// ownMemoryMB is what the master keeps for itself when it runs attempts too.
	ownMemoryMB = 256
	// maxTasksInside is the size of job past which the master needs its container to itself.
	maxTasksInside = 10_000

	portsSetting = "yarn.app.mapreduce.am.job.client.port-range"
)

// Settings are all that a master reads of a job's properties.
type Settings struct {
	Schedule sched.Settings
	Phases   [2]Phase // by kind
	Counters counters.Limits
	Marker   bool // _SUCCESS is wanted

	Container  yarn.Size // what is asked for the master
	Room       yarn.Size // what it leaves for attempts
	Label      string
	RunsTasks  bool
	SmallBytes int64 // the most input that gets a head start
	Alone      time.Duration
	Patience   time.Duration

	ports [][2]int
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
		RunsTasks: r.Bool("bobbin.master.runs.tasks", true), SmallBytes: r.Size("bobbin.small.job.bytes", 16<<20),
		Alone: milliseconds("bobbin.small.job.ms", 2000), Patience: milliseconds(patienceSetting, 60_000),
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

func readPorts(r *conf.Reader) (ranges [][2]int) {
	for _, text := range r.List(portsSetting) {
		first, last, isRange := strings.Cut(text, "-")
		if !isRange {
			last = first
		}
		low, lowErr := strconv.ParseUint(strings.TrimSpace(first), 10, 16)
		high, highErr := strconv.ParseUint(strings.TrimSpace(last), 10, 16)
		if errors.Join(lowErr, highErr) != nil || low > high {
			r.Reject(portsSetting, "ports or ranges such as 50000-50050,50100")
		}
		ranges = append(ranges, [2]int{int(low), int(high)})
	}
	if ranges == nil {
		return [][2]int{{0, 0}}
	}
	return ranges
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
