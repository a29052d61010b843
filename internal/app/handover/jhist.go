package handover

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/wire/yarn"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// maxEventBytes is far above an event with thousands of counters.
const maxEventBytes = 16 << 20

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

// event has the fields that are read of any of the records in Hadoop's Events.avpr.
type event struct {
	AttemptID, ContainerID, TrackerName, Hostname, Error string
	Port, HTTPPort, TotalMaps                            int
	StartTime, FinishTime                                int64
	TotalCounters                                        struct {
		Groups []struct {
			DisplayName string
			Counts      []struct {
				DisplayName string
				Value       int64
			}
		}
	}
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

// parseHistory reads what EventWriter writes as JSON:
//
//	Avro-Json
//	SCHEMA
//	{"type": "MAP_ATTEMPT_STARTED", "event": {"CLASS": {FIELDS}}}    one a line
func parseHistory(r io.Reader, jobID ids.Job, job *conf.Job) (childHistory, error) {
	h := childHistory{web: map[ids.Attempt]string{}}
	started := map[string]event{}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxEventBytes)
	for lines.Scan() {
		var line struct {
			Type  string
			Event map[string]event
		}
		// The heading is no event, nor is the last line of a master that was killed as it wrote.
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			continue
		}
		for _, e := range line.Event {
			_, ending, _ := strings.Cut(line.Type, "_ATTEMPT_")
			outcome, ends := outcomes[ending]
			switch {
			case line.Type == "JOB_INITED":
				h.maps = e.TotalMaps
			case line.Type == "JOB_FINISHED":
				for _, group := range e.TotalCounters.Groups {
					for _, count := range group.Counts {
						h.counters.Add(group.DisplayName, count.DisplayName, count.Value)
					}
				}
			case ending == "STARTED":
				started[e.AttemptID] = e
			case ends:
				h.addAttempt(started[e.AttemptID], e, outcome, jobID, job)
			}
		}
	}
	return h, lines.Err()
}

var outcomes = map[string]stat.Outcome{"FINISHED": stat.AttemptSucceeded, "FAILED": stat.AttemptFailed, "KILLED": stat.AttemptKilled}

func (h *childHistory) addAttempt(start, end event, outcome stat.Outcome, jobID ids.Job, job *conf.Job) {
	attempt := stat.Attempt{
		ID: ownAttemptID(end.AttemptID, jobID), Outcome: outcome,
		Started: time.UnixMilli(end.FinishTime), Finished: time.UnixMilli(end.FinishTime),
	}
	if start.StartTime > 0 {
		attempt.Started, attempt.Container = time.UnixMilli(start.StartTime), start.ContainerID
		attempt.Host, attempt.Node = end.Hostname, net.JoinHostPort(end.Hostname, strconv.Itoa(end.Port))
		h.web[attempt.ID] = net.JoinHostPort(start.TrackerName, strconv.Itoa(start.HTTPPort))
	}
	describeFailure(&attempt, job, end.Error)
	h.attempts = append(h.attempts, attempt)
}
