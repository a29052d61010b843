package handover

import (
	"cmp"
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/internal/app/launch"
	"bobbin/internal/format/typed"
	"bobbin/internal/hadoop/classes"
	"bobbin/internal/sys/proc"
	"bobbin/internal/wire/yarn"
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

// Settings are those of the launcher and its jar.
type Settings struct {
	Size  yarn.Size // of the launcher
	Queue string    // of the launcher

	jar         string
	wait, lease time.Duration // a lease of 0 is none

	intermediateHistory, doneHistory string
	https                            bool // of the NodeManagers' web servers
}

// ReadSettings reads them.
func ReadSettings(read *conf.Reader, job *conf.Job) Settings {
	memory := max(1024, launch.ReadSettings(read).MemoryToMap(addressSpaceMB))
	s := Settings{
		intermediateHistory: job.Props.HistoryFolder(),
		doneHistory:         read.String("mapreduce.jobhistory.done-dir", read.String("yarn.app.mapreduce.am.staging-dir", "")+"/history/done"),
		https:               read.String("yarn.http.policy", "") == "HTTPS_ONLY",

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
	return s
}

// Check refuses a job that depends on something that only bobbin does.
func Check(job *conf.Job, reason string) error {
	read := job.Props.Read()
	unknown := func(what string) error {
		return fmt.Errorf("%s is unknown to Hadoop's streaming jar, which must run this job because %s: drop one of the two", what, reason)
	}
	for _, own := range []struct {
		name     string
		asHadoop bool
	}{{"bobbin.total.order", false}, {"bobbin.output.by.key", false}, {"bobbin.output.trailing.separator", true}} {
		if read.Bool(own.name, own.asHadoop) != own.asHadoop {
			return unknown(own.name)
		}
	}
	if read.Int(executor.RejectProperty, 0) != 0 {
		return unknown(executor.RejectProperty)
	}
	if format, _ := outputFormat(job); classes.OwnOutput(format) {
		return unknown("-outputformat " + format)
	}
	typed.RejectSettings(read)
	if slices.ContainsFunc(slices.Concat(job.Files, job.Archives), func(s conf.Shipped) bool { return path.Clean(s.Link) == "." }) {
		return fmt.Errorf("#. is unknown to Hadoop's streaming jar, which must run this job because %s: give what is shipped a name", reason)
	}
	isProgram := func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil || slices.ContainsFunc(job.Files, func(file conf.Shipped) bool { return file.Link == strings.TrimPrefix(name, "./") })
	}
	for _, command := range []string{job.Map.Command, job.CombineCommand, job.Reduce.Command} {
		if command != "" && len(proc.ParseCommand(command).Stages(isProgram)) > 1 {
			return fmt.Errorf("%q is a pipeline, but Hadoop's streaming jar, which must run this job because %s, would take the | for an argument: write sh -c \"...\"", command, reason)
		}
	}
	_, err := launch.RuntimeVariables(job)
	return cmp.Or(read.Err(), err, checkVariables(job))
}

// checkVariables refuses a variable that would reach the tasks changed.
func checkVariables(job *conf.Job) error {
	options, asProperties := sortVariables(job)
	for _, variable := range options {
		if name, value, _ := strings.Cut(variable, "="); strings.Contains(value, " ") {
			return fmt.Errorf("the streaming jar would cut -cmdenv %s at its first blank: give it a name of letters, digits and _", name)
		}
	}
	for name, value := range job.Props.All() {
		if job.Props.Source(name) != conf.SourceSecret {
			continue
		}
		if asProperties[name] = value; strings.Contains(value, "${") {
			return fmt.Errorf("the streaming jar would expand the ${ in the secret %s: choose a secret without one", name)
		}
	}
	limit := job.Props.Read().Int("stream.jobconf.truncate.limit", -1)
	for name, value := range asProperties {
		if limit >= 0 && len(value) > limit {
			return fmt.Errorf("the streaming jar would cut the variable %s: raise stream.jobconf.truncate.limit", name)
		}
	}
	return nil
}
