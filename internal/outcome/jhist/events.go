package jhist

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/yarn"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// unknownHost is TaskAttemptImpl's word.
const unknownHost = "UNKNOWN"

// A story tells a job as events. It reads the journal once, and keeps only a few words of each task.
type story struct {
	Job
	out   *encoder
	names *namer

	tasks      [2][]task // by kind
	sums       [2]counters.Set
	firstStart [2]int64
	// succeeded and failed count tasks. The rest are killed.
	succeeded, failed [2]int
}

type task struct {
	started bool
	state   stat.State // "" until it ends
	stopped int64      // the last of its attempts that did not succeed
	// Of the attempt that it succeeded by:
	number   int
	node     string
	finished int64
}

func newStory(j Job) *story {
	return &story{Job: j, names: newNamer(j.Props), tasks: [2][]task{make([]task, len(j.Splits)), make([]task, j.end.Reduces)}}
}

// launched is the end of a job that never had a master.
func (j Job) launched() int64 { return cmp.Or(j.end.Started, j.end.Finished).UnixMilli() }

func (j Job) queue() string { return cmp.Or(j.end.Queue, j.Props.Get("mapreduce.job.queuename")) }

func (s *story) write(w io.Writer, record history.Folder, confPath string) error {
	s.out = newEncoder(w, s.Props.Get("mapreduce.jobhistory.jhist.format") == "json")
	s.names.convert(s.end.Counters) // these have the first claim on the room
	s.begin(confPath)
	if err := record.AllAttempts(s.end, s.attempt); err != nil {
		return err
	}
	s.conclude()
	return s.out.flush()
}

func (s *story) begin(confPath string) {
	masters := s.end.Masters
	if len(masters) == 0 { // CompletedJob cannot do without
		masters = []stat.Master{{Started: time.UnixMilli(s.launched())}}
	}
	for _, master := range masters {
		container := s.container(master.Container)
		host, port := hostAndPort(master.Node)
		s.out.write(Event{
			Type: "AM_STARTED", StartTime: master.Started.UnixMilli(), ContainerID: container.String(),
			ApplicationAttemptID: fmt.Sprintf("appattempt_%s_%06d", strings.TrimPrefix(container.App.String(), "application_"), container.Attempt),
			NodeManagerHost:      host, NodeManagerPort: port, NodeManagerHTTPPort: master.WebPort,
		})
	}
	// Hadoop's master leaves these out if its job says that ACLs are off. Here only the server decides.
	acls := map[string]string{}
	for _, name := range []string{"mapreduce.job.acl-view-job", "mapreduce.job.acl-modify-job"} {
		acls[name] = s.Props.Read().Raw(name, " ")
	}
	id := s.end.JobID.String()
	s.out.write(Event{
		Type: "JOB_SUBMITTED", JobID: id, JobName: s.end.Name, UserName: s.end.User, JobQueueName: s.queue(),
		SubmitTime: s.end.Submitted.UnixMilli(), JobConfPath: confPath, ACLs: acls,
	})
	s.out.write(Event{
		Type: "JOB_INITED", JobID: id, JobStatus: "INITED", LaunchTime: s.launched(), TotalMaps: len(s.tasks[ids.Map]), TotalReduces: len(s.tasks[ids.Reduce]),
	})
}

// container makes up a number that no container has, if need be, since the server parses these.
func (s *story) container(text string) yarn.ContainerID {
	if id, err := yarn.ParseContainerID(text); err == nil {
		return id
	}
	return yarn.ContainerID{App: s.end.App(), Attempt: 1}
}

func hostAndPort(address string) (string, int) {
	host, digits, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(digits)
	return cmp.Or(host, unknownHost), port
}

func (s *story) ofTask(eventType string, id ids.Task) Event {
	return Event{Type: eventType, TaskID: id.In(s.end.JobID), TaskType: strings.ToUpper(id.Kind.String())}
}

func (s *story) ofAttempt(what string, id ids.Attempt, node string) Event {
	e := s.ofTask("", id.Task)
	e.Type, e.AttemptID = e.TaskType+"_ATTEMPT_"+what, id.String()
	e.Hostname, e.Port = hostAndPort(node)
	e.Rackname = cmp.Or(s.Racks[e.Hostname], "/default-rack")
	return e
}

func (s *story) startTask(id ids.Task, at int64) {
	t := &s.tasks[id.Kind][id.Index]
	if t.started {
		return
	}
	e := s.ofTask("TASK_STARTED", id)
	if t.started, e.StartTime = true, at; id.Kind == ids.Map {
		e.SplitLocations = strings.Join(s.Splits[id.Index].Hosts, ",")
	}
	s.out.write(e)
}

// webPort is known only for the nodes of masters. Most sites have one port for all.
func (s *story) webPort(node string) (port int) {
	for _, master := range s.end.Masters {
		if port = master.WebPort; master.Node == node {
			break
		}
	}
	return port
}

// attempt passes over the news that a map's output is lost, which has no times. That counts once another has succeeded.
func (s *story) attempt(a stat.Attempt) {
	id := a.ID.Task
	if id.Index < 0 || id.Index >= len(s.tasks[id.Kind]) || a.Started.IsZero() {
		return
	}
	started := a.Started.UnixMilli()
	s.firstStart[id.Kind] = min(cmp.Or(s.firstStart[id.Kind], started), started)
	s.startTask(id, started)
	e := s.ofAttempt("STARTED", a.ID, a.Node)
	e.StartTime, e.ContainerID, e.TrackerName, e.HTTPPort = started, s.container(a.Container).String(), e.Hostname, s.webPort(a.Node)
	_, e.ShufflePort = hostAndPort(a.Shuffle)
	s.out.write(e)
	if a.Accepted {
		s.succeed(a)
	} else {
		s.fail(a)
	}
}

func (s *story) succeed(a stat.Attempt) {
	id := a.ID.Task
	t := &s.tasks[id.Kind][id.Index]
	if t.state == stat.Succeeded {
		e := s.ofAttempt("KILLED", ids.Attempt{Job: a.ID.Job, Task: id, Number: t.number}, t.node)
		e.Status, e.FinishTime, e.Error = "KILLED", t.finished, "its output was lost"
		s.out.write(e)
	} else {
		s.sums[id.Kind].Merge(a.Counters)
	}
	t.state, t.number, t.node, t.finished = stat.Succeeded, a.ID.Number, a.Node, a.Finished.UnixMilli()
	e := s.ofAttempt("FINISHED", a.ID, a.Node)
	e.TaskStatus, e.State, e.Counters = "SUCCEEDED", id.Kind.String(), s.names.convert(a.Counters)
	// The record does not part an attempt into phases, so all its time counts as its program's.
	e.FinishTime, e.MapFinishTime, e.ShuffleFinishTime, e.SortFinishTime = t.finished, t.finished, a.Started.UnixMilli(), a.Started.UnixMilli()
	s.out.write(e)
	e.Type, e.Status, e.SuccessfulAttemptID = "TASK_FINISHED", e.TaskStatus, e.AttemptID
	s.out.write(e)
}

// fail says only what YARN is told, since most servers show a job to anyone.
func (s *story) fail(a stat.Attempt) {
	status, why := "KILLED", "it was no longer needed"
	switch a.Outcome {
	case stat.AttemptFailed:
		status, why = "FAILED", fmt.Sprintf("%s. Its owner can see why with `bobbin job logs %s`", cmp.Or(a.Public(), "it failed"), a.ID.Job)
	case stat.AttemptLost:
		why = "its container or its node was lost"
	}
	e := s.ofAttempt(status, a.ID, a.Node)
	e.Status, e.FinishTime, e.Error, e.Counters = status, a.Finished.UnixMilli(), why, s.names.convert(a.Counters)
	s.out.write(e)
	t := &s.tasks[a.ID.Task.Kind][a.ID.Task.Index]
	if t.stopped = max(t.stopped, e.FinishTime); a.Abandoned || a.ID == s.end.Culprit {
		t.state = stat.Failed
		e.Type, e.Status, e.FailedDueToAttempt = "TASK_FAILED", "FAILED", new(e.AttemptID)
		s.out.write(e)
	}
}

func (s *story) killed(kind ids.Kind) int {
	return len(s.tasks[kind]) - s.succeeded[kind] - s.failed[kind]
}

func (s *story) conclude() {
	finished := s.end.Finished.UnixMilli()
	for kind, tasks := range s.tasks {
		for index, t := range tasks {
			switch id := (ids.Task{Kind: ids.Kind(kind), Index: index}); t.state {
			case stat.Succeeded:
				s.succeeded[kind]++
			case stat.Failed:
				s.failed[kind]++
			default: // JobHistoryParser shows it as failed, as it does Hadoop's; a task with no end breaks `mapred job -history`
				s.startTask(id, finished)
				e := s.ofTask("TASK_FAILED", id)
				// A master starts attempts until it has seen a kill.
				e.FinishTime, e.Status, e.Error = max(finished, t.stopped), "KILLED", "the job has ended"
				s.out.write(e)
			}
		}
	}
	e := Event{
		Type: "JOB_" + string(s.end.State), JobID: s.end.JobID.String(), FinishTime: finished, JobStatus: string(s.end.State), Diagnostics: s.end.Public(),
		FinishedMaps: s.succeeded[ids.Map], FailedMaps: s.failed[ids.Map], KilledMaps: s.killed(ids.Map),
		FinishedReduces: s.succeeded[ids.Reduce], FailedReduces: s.failed[ids.Reduce], KilledReduces: s.killed(ids.Reduce),
	}
	if s.end.State == stat.Succeeded {
		total := s.end.Counters
		if total.Len() == 0 { // a client has ended the job
			total = s.sums[ids.Map].Clone()
			total.Merge(s.sums[ids.Reduce])
		}
		e.Type, e.TotalCounters = "JOB_FINISHED", s.names.convert(total)
		e.MapCounters, e.ReduceCounters = s.names.convert(s.sums[ids.Map]), s.names.convert(s.sums[ids.Reduce])
	}
	s.out.write(e)
}
