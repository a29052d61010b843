package handover

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/outcome/jhist"
	"bobbin/internal/wire/yarn"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// stagingDir is the child's, inside the job's record so that nothing outlasts that.
func stagingDir(spec *staging.Spec) string { return hdfsio.Join(spec.Record, "staging") }

// keepHistory has the child leave its history file where the launcher can read it. The jar prints
// neither the attempts' hosts nor the last attempt of a task that fails.
func keepHistory(spec *staging.Spec, settings Settings) map[string]string {
	return map[string]string{
		"yarn.app.mapreduce.am.staging-dir":         stagingDir(spec),
		"mapreduce.task.files.preserve.filepattern": ".*",
		"mapreduce.jobhistory.jhist.format":         "json",
		// These two would move with the staging folder, out of the history server's sight.
		"mapreduce.jobhistory.intermediate-done-dir": settings.intermediateHistory,
		"mapreduce.jobhistory.done-dir":              settings.doneHistory,
	}
}

// childHistory is what a job history file says.
type childHistory struct {
	maps     int
	attempts []stat.Attempt         // in the order of their ends
	web      map[ids.Attempt]string // by attempt, the address of its NodeManager's web server
	counters counters.Set           // of a job that succeeded
}

func readHistory(files hdfsio.FS, spec *staging.Spec, job *conf.Job, child *yarn.Report) (childHistory, error) {
	id := ids.Job(child.ID).String()
	file, err := files.Open(hdfsio.Join(stagingDir(spec), spec.User, ".staging", id, fmt.Sprintf("%s_%d.jhist", id, child.Attempt)))
	if err != nil {
		return childHistory{}, err
	}
	defer file.Close()
	return parseHistory(file, spec.JobID, job)
}

func parseHistory(r io.Reader, jobID ids.Job, job *conf.Job) (childHistory, error) {
	h := childHistory{web: map[ids.Attempt]string{}}
	started := map[string]attemptStart{}
	err := jhist.Read(r, func(e jhist.Event) {
		_, ending, _ := strings.Cut(e.Type, "_ATTEMPT_")
		outcome, ends := outcomes[ending]
		switch {
		case e.Type == "JOB_INITED":
			h.maps = e.TotalMaps
		case e.Type == "JOB_FINISHED":
			h.counters = e.TotalCounters.Set()
		case ending == "STARTED":
			started[e.AttemptID] = attemptStart{e.StartTime, e.ContainerID, net.JoinHostPort(e.TrackerName, strconv.Itoa(e.HTTPPort))}
		case ends:
			h.addAttempt(started[e.AttemptID], e, outcome, jobID, job)
		}
	})
	return h, err
}

type attemptStart struct {
	millis         int64
	container, web string
}

var outcomes = map[string]stat.Outcome{"FINISHED": stat.AttemptSucceeded, "FAILED": stat.AttemptFailed, "KILLED": stat.AttemptKilled}

func (h *childHistory) addAttempt(start attemptStart, end jhist.Event, outcome stat.Outcome, jobID ids.Job, job *conf.Job) {
	attempt := stat.Attempt{
		ID: ownAttemptID(end.AttemptID, jobID), Outcome: outcome,
		Started: time.UnixMilli(end.FinishTime), Finished: time.UnixMilli(end.FinishTime),
	}
	if start.millis > 0 {
		attempt.Started, attempt.Container = time.UnixMilli(start.millis), start.container
		attempt.Host, attempt.Node = end.Hostname, net.JoinHostPort(end.Hostname, strconv.Itoa(end.Port))
		h.web[attempt.ID] = start.web
	}
	describeFailure(&attempt, job, end.Error)
	h.attempts = append(h.attempts, attempt)
}
