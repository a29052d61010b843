package handover

import (
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/proc"
	"bobbin/internal/yarn"
)

const (
	jarSetting    = "bobbin.java.streaming.jar"
	memorySetting = "bobbin.java.launcher.mb"
	queueSetting  = "bobbin.java.launcher.queue"
	waitSetting   = "bobbin.java.wait.ms"
	leaseSetting  = "bobbin.java.lease.ms"
)

const (
	// addressSpaceMB is what bobbin and a small JVM map between them, for YARN's virtual memory check.
	addressSpaceMB = 2700
	// besideHeapMB is what the two use beside the JVM's heap.
	besideHeapMB = 512
)

// Settings are a job's bobbin.java.* properties.
type Settings struct {
	Size  yarn.Size // of the launcher
	Queue string    // of the launcher

	jar         string
	wait, lease time.Duration // a lease of 0 is none
}

// ReadSettings reports the first bad value.
func ReadSettings(job *conf.Job) (Settings, error) {
	read := job.Props.Read()
	memory := 1024
	if ratio := read.Float("yarn.nodemanager.vmem-pmem-ratio", 2.1); ratio > 0 && read.Bool("yarn.nodemanager.vmem-check-enabled", true) {
		memory = max(memory, int(math.Ceil(addressSpaceMB/ratio)))
	}
	s := Settings{
		Size:  yarn.Size{MemoryMB: read.Int(memorySetting, memory), Cores: 1},
		Queue: read.String(queueSetting, job.YARN.Queue),
		jar:   read.String(jarSetting, ""),
		wait:  time.Duration(read.Int(waitSetting, 600_000)) * time.Millisecond,
		lease: time.Duration(read.Int(leaseSetting, 300_000)) * time.Millisecond,
	}
	if s.Size.MemoryMB < besideHeapMB+128 {
		read.Reject(memorySetting, fmt.Sprintf("%d or more", besideHeapMB+128))
	}
	if s.wait <= 0 {
		read.Reject(waitSetting, "1 or more")
	}
	if s.lease != 0 && s.lease < 5*time.Second {
		read.Reject(leaseSetting, "5000 or more, or 0 for no lease")
	}
	return s, read.Err()
}

// Check refuses a job that depends on something that only bobbin does, and warns of what the jar
// takes otherwise than bobbin would.
func Check(job *conf.Job, reason string) (warnings []string, err error) {
	if _, err := ReadSettings(job); err != nil {
		return nil, err
	}
	read := job.Props.Read()
	for _, own := range []struct {
		name     string
		asHadoop bool
	}{{"bobbin.total.order", false}, {"bobbin.output.by.key", false}, {"bobbin.output.trailing.separator", true}} {
		if read.Bool(own.name, own.asHadoop) != own.asHadoop {
			return nil, fmt.Errorf("%s is unknown to Hadoop's streaming jar, which must run this job because %s: drop one of the two", own.name, reason)
		}
	}
	isProgram := func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil || slices.ContainsFunc(job.Files, func(file conf.Shipped) bool { return file.Link == strings.TrimPrefix(name, "./") })
	}
	for _, command := range []string{job.Map.Command, job.CombineCommand, job.Reduce.Command} {
		if command != "" && len(proc.ParseCommand(command).Stages(isProgram)) > 1 {
			warnings = append(warnings, fmt.Sprintf("Hadoop's streaming jar runs no pipelines, and takes the | in %q as an argument: write sh -c \"...\"", command))
		}
	}
	for _, variable := range job.Env {
		if name, value, _ := strings.Cut(variable, "="); strings.Contains(value, " ") {
			warnings = append(warnings, "Hadoop's streaming jar runs this job, so -cmdenv "+name+" does end at its first blank")
		}
	}
	return warnings, read.Err()
}
