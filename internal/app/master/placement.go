package master

import (
	"cmp"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/launch"
	"bobbin/internal/app/sched"
	"bobbin/internal/wire/yarn"
)

const (
	// ownMemoryMB is what the master keeps for itself when it runs attempts too.
	ownMemoryMB = 256
	// maxTasksInside is the size of job past which the master needs its container to itself.
	maxTasksInside = 10_000
)

// RunsInside says which attempts the master runs in its own container: those that fit there.
func RunsInside(job *conf.Job, maps int) (mapsInside, reducesInside bool) {
	allowed := job.Props.Read().Bool("bobbin.master.runs.tasks", true) && maps+job.Reduces <= maxTasksInside
	room := yarn.Size{MemoryMB: job.YARN.MasterMemoryMB - ownMemoryMB, Cores: job.YARN.MasterCores}
	label := cmp.Or(job.YARN.MasterNodeLabel, job.YARN.NodeLabel)
	return allowed && fits(job, sched.Map, room, label), allowed && fits(job, sched.Reduce, room, label)
}

func fits(job *conf.Job, kind sched.Kind, room yarn.Size, label string) bool {
	phase := phaseOf(job, kind)
	return phase.MemoryMB <= room.MemoryMB && phase.Cores <= room.Cores && labelOf(job, kind) == label
}

func labelOf(job *conf.Job, kind sched.Kind) string {
	return cmp.Or(phaseOf(job, kind).NodeLabel, job.YARN.NodeLabel)
}

// ContainerSize is what is asked of YARN for a worker of that kind.
func ContainerSize(job *conf.Job, kind sched.Kind) yarn.Size {
	phase := phaseOf(job, kind)
	return launch.Size(job.Props, phase.MemoryMB, phase.Cores)
}

// HeadStart is how long the master works alone before it asks for containers. A small job ends
// sooner than one could be started, and a job whose small input is slow work gets them after all.
func HeadStart(job *conf.Job, splits []hdfsio.Split) (time.Duration, error) {
	read := job.Props.Read()
	room := read.Size("bobbin.small.job.bytes", 16<<20)
	wait := time.Duration(read.Int64("bobbin.small.job.ms", 2000)) * time.Millisecond
	for _, split := range splits {
		if room -= split.Length(); room < 0 {
			return 0, read.Err()
		}
	}
	return wait, read.Err()
}

// Patience is how long a worker may be silent before it counts as lost.
func Patience(job *conf.Job) (time.Duration, error) {
	const setting = "bobbin.worker.timeout.ms"
	read := job.Props.Read()
	patience := time.Duration(read.Int64(setting, 60_000)) * time.Millisecond
	if patience < 2*time.Second {
		read.Reject(setting, "at least 2000")
	}
	return patience, read.Err()
}

// Check reads every setting of the master's, so that a client can refuse a bad one.
func Check(job *conf.Job) error {
	read := job.Props.Read()
	read.Bool("bobbin.master.runs.tasks", true)
	read.Bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true)
	_, headStartErr := HeadStart(job, nil)
	_, patienceErr := Patience(job)
	_, _, slotsErr := LocalSlots(job)
	_, scheduleErr := sched.Configure(job, nil)
	return cmp.Or(read.Err(), headStartErr, patienceErr, slotsErr, scheduleErr)
}
