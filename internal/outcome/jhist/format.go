package jhist

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/twmb/avro"
)

// maxEventBytes is far above an event with thousands of counters.
const maxEventBytes = 16 << 20

// Event has the fields that bobbin uses of all the records in Hadoop's Events.avpr.
type Event struct {
	Type string `avro:"-" json:"-"` // a constant of EventType, such as JOB_INITED

	JobID           string            `avro:"jobid"`
	JobName         string            `avro:"jobName"`
	UserName        string            `avro:"userName"`
	JobQueueName    string            `avro:"jobQueueName"`
	JobConfPath     string            `avro:"jobConfPath"`
	ACLs            map[string]string `avro:"acls"`
	JobStatus       string            `avro:"jobStatus"`
	Diagnostics     string            `avro:"diagnostics" json:"-"`
	Uberized        bool              `avro:"uberized"`
	TotalMaps       int               `avro:"totalMaps"`
	TotalReduces    int               `avro:"totalReduces"`
	FinishedMaps    int               `avro:"finishedMaps"`
	FinishedReduces int               `avro:"finishedReduces"`
	FailedMaps      int               `avro:"failedMaps"`
	FailedReduces   int               `avro:"failedReduces"`
	KilledMaps      int               `avro:"killedMaps"`
	KilledReduces   int               `avro:"killedReduces"`
	TotalCounters   Counters          `avro:"totalCounters"`
	MapCounters     Counters          `avro:"mapCounters"`
	ReduceCounters  Counters          `avro:"reduceCounters"`

	SubmitTime        int64 `avro:"submitTime"`
	LaunchTime        int64 `avro:"launchTime"`
	StartTime         int64 `avro:"startTime"`
	MapFinishTime     int64 `avro:"mapFinishTime"`
	ShuffleFinishTime int64 `avro:"shuffleFinishTime"`
	SortFinishTime    int64 `avro:"sortFinishTime"`
	FinishTime        int64 `avro:"finishTime"`

	ApplicationAttemptID string `avro:"applicationAttemptId"`
	ContainerID          string `avro:"containerId"`
	NodeManagerHost      string `avro:"nodeManagerHost"`
	NodeManagerPort      int    `avro:"nodeManagerPort"`
	NodeManagerHTTPPort  int    `avro:"nodeManagerHttpPort"`

	TaskID         string `avro:"taskid"`
	TaskType       string `avro:"taskType"`
	SplitLocations string `avro:"splitLocations"`
	AttemptID      string `avro:"attemptId"`
	TrackerName    string `avro:"trackerName"`
	Hostname       string `avro:"hostname"`
	Rackname       string `avro:"rackname"`
	Port           int    `avro:"port"`
	HTTPPort       int    `avro:"httpPort"`
	ShufflePort    int    `avro:"shufflePort"`
	Status         string `avro:"status"`
	TaskStatus     string `avro:"taskStatus"`
	State          string `avro:"state"`
	Error          string `avro:"error"`

	// Hadoop wraps these, and Diagnostics, in a union with null, so Read leaves them out.
	Counters            Counters `avro:"counters" json:"-"`
	SuccessfulAttemptID string   `avro:"successfulAttemptId" json:"-"`
	FailedDueToAttempt  *string  `avro:"failedDueToAttempt" json:"-"`

	// The server requires these samples of an attempt's progress, but they may be empty.
	ClockSplits   []int `avro:"clockSplits"`
	CPUUsages     []int `avro:"cpuUsages"`
	VMemKbytes    []int `avro:"vMemKbytes"`
	PhysMemKbytes []int `avro:"physMemKbytes"`
}

const (
	namespace = "org.apache.hadoop.mapreduce.jobhistory"

	ofTask    = "taskid taskType "
	ofAttempt = ofTask + "attemptId finishTime:long hostname port:int rackname counters:JhCounters clockSplits:ints cpuUsages:ints vMemKbytes:ints physMemKbytes:ints "
	ofJobsEnd = "jobid finishTime:long finishedMaps:int finishedReduces:int failedMaps:int failedReduces:int killedMaps:int killedReduces:int "
)

// records has, for each record that is written, the types of event that it serves and its fields. A field is
// a string unless it says otherwise. EventReader resolves this against its own schema by name, so the order is
// free, and whatever has a default there is left out.
var records = []struct{ name, types, fields string }{
	{"AMStarted", "AM_STARTED", "applicationAttemptId startTime:long containerId nodeManagerHost nodeManagerPort:int nodeManagerHttpPort:int"},
	{"JobSubmitted", "JOB_SUBMITTED", "jobid jobName userName submitTime:long jobConfPath acls:strings jobQueueName"},
	{"JobInited", "JOB_INITED", "jobid launchTime:long totalMaps:int totalReduces:int jobStatus uberized:boolean"},
	{"JobFinished", "JOB_FINISHED", ofJobsEnd + "totalCounters:counters mapCounters:JhCounters reduceCounters:JhCounters"},
	{"JobUnsuccessfulCompletion", "JOB_FAILED JOB_KILLED", ofJobsEnd + "jobStatus diagnostics"},
	{"TaskStarted", "TASK_STARTED", ofTask + "startTime:long splitLocations"},
	{"TaskFinished", "TASK_FINISHED", ofTask + "finishTime:long status counters:JhCounters successfulAttemptId"},
	{"TaskFailed", "TASK_FAILED", ofTask + "finishTime:long status error failedDueToAttempt:optional"},
	{"TaskAttemptStarted", "MAP_ATTEMPT_STARTED REDUCE_ATTEMPT_STARTED", ofTask + "attemptId startTime:long trackerName httpPort:int shufflePort:int containerId"},
	{"MapAttemptFinished", "MAP_ATTEMPT_FINISHED", ofAttempt + "taskStatus state mapFinishTime:long"},
	{"ReduceAttemptFinished", "REDUCE_ATTEMPT_FINISHED", ofAttempt + "taskStatus state shuffleFinishTime:long sortFinishTime:long"},
	{"TaskAttemptUnsuccessfulCompletion", "MAP_ATTEMPT_FAILED MAP_ATTEMPT_KILLED REDUCE_ATTEMPT_FAILED REDUCE_ATTEMPT_KILLED", ofAttempt + "status error"},
}

// recordSchema spells a line of records in JSON. The type counters defines JhCounters, so it comes once, and first.
func recordSchema(name, fields string) string {
	arrayOf := func(items string) string { return `{"type":"array","items":` + items + `}` }
	var list []string
	for field := range strings.FieldsSeq(fields) {
		field, kind, _ := strings.Cut(field, ":")
		switch kind {
		case "ints":
			kind = arrayOf(`"int"`)
		case "optional":
			kind = `["null","string"]`
		case "strings":
			kind = `{"type":"map","values":"string"}`
		case "counters":
			kind = recordSchema("JhCounters", "name groups:groups")
		case "groups":
			kind = arrayOf(recordSchema("JhCounterGroup", "name displayName counts:counts"))
		case "counts":
			kind = arrayOf(recordSchema("JhCounter", "name displayName value:long"))
		default:
			kind = `"` + cmp.Or(kind, "string") + `"`
		}
		list = append(list, fmt.Sprintf(`{"name":%q,"type":%s}`, field, kind))
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(list, ","))
}

// An encoder writes a history file as EventWriter does:
//
//	Avro-Json, or Avro-Binary
//	SCHEMA
//	{"type": "MAP_ATTEMPT_STARTED", "event": {"RECORD": {FIELDS}}}    one a line, or else in Avro's binary form
type encoder struct {
	w        *bufio.Writer
	asJSON   bool
	schema   *avro.Schema
	recordOf map[string]string // by type of event
	buffer   []byte
	err      error // the first
}

func newEncoder(w io.Writer, asJSON bool) *encoder {
	e := &encoder{w: bufio.NewWriterSize(w, 64<<10), asJSON: asJSON, recordOf: map[string]string{}}
	var types, union []string
	for _, record := range records {
		union = append(union, recordSchema(record.name, record.fields))
		for name := range strings.FieldsSeq(record.types) {
			types, e.recordOf[name] = append(types, name), namespace+"."+record.name
		}
	}
	text := fmt.Sprintf(`{"type":"record","name":"Event","namespace":%q,"fields":[`+
		`{"name":"type","type":{"type":"enum","name":"EventType","symbols":["%s"]}},{"name":"event","type":[%s]}]}`,
		namespace, strings.Join(types, `","`), strings.Join(union, ","))
	version := "Avro-Binary"
	if asJSON {
		version = "Avro-Json"
	}
	fmt.Fprintf(e.w, "%s\n%s\n", version, text)
	e.schema, e.err = avro.Parse(text)
	return e
}

func (e *encoder) write(event Event) {
	wrapped := avro.ArrayRecord{event.Type, map[string]any{e.recordOf[event.Type]: &event}}
	switch {
	case e.err != nil:
		return
	case e.asJSON:
		e.buffer, e.err = e.schema.AppendEncodeJSON(e.buffer[:0], wrapped, avro.TaggedUnions())
		e.buffer = append(e.buffer, '\n')
	default:
		e.buffer, e.err = e.schema.AppendEncode(e.buffer[:0], wrapped)
	}
	if e.err == nil {
		_, e.err = e.w.Write(e.buffer)
	}
}

func (e *encoder) flush() error { return cmp.Or(e.err, e.w.Flush()) }

// Read calls visit for each event of a history file in JSON.
func Read(r io.Reader, visit func(Event)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxEventBytes)
	for lines.Scan() {
		var line struct {
			Type  string
			Event map[string]Event
		}
		// The heading is no event, nor is the last line of a master that was killed as it wrote.
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			continue
		}
		for _, event := range line.Event {
			event.Type = line.Type
			visit(event)
		}
	}
	return lines.Err()
}
