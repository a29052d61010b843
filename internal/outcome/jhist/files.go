package jhist

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf16"

	"bobbin/hdfsio"
	"bobbin/job/counters"
	"bobbin/job/ids"
)

// maxFileName is the default of dfs.namenode.fs-limits.max-component-length.
const maxFileName = 255

// fileName has all that the server's list of jobs shows (FileNameIndexUtils).
func (j Job) fileName() string {
	end := j.end
	head := fmt.Sprintf("%s-%d-%s-", end.JobID, end.Submitted.UnixMilli(), escape(end.User, maxFileName))
	tail := fmt.Sprintf("-%d-%d-%d-%s-%s-%d.jhist", end.Finished.UnixMilli(), len(j.Splits), end.Reduces, end.State, escape(j.queue(), maxFileName), j.launched())
	return head + escape(end.Name, min(j.Props.Read().Int("mapreduce.jobhistory.jobname.limit", 50), maxFileName-len(head)-len(tail))) + tail
}

// TasksIn reads the numbers of tasks from a history file's name.
func TasksIn(path string) (maps, reduces int) {
	if parts := strings.Split(hdfsio.Base(path), "-"); len(parts) > 6 {
		maps, _ = strconv.Atoi(parts[5])
		reduces, _ = strconv.Atoi(parts[6])
	}
	return maps, reduces
}

// escape cuts between characters. Unlike Hadoop it hides a ".jhist", where getIndexInfo would take the name to end.
func escape(text string, limit int) (escaped string) {
	for at, c := range text {
		next := url.QueryEscape(string(c))
		if c == '-' || strings.HasPrefix(text[at:], ".jhist") {
			next = fmt.Sprintf("%%%X", c)
		}
		if len(escaped)+len(next) > limit {
			break
		}
		escaped += next
	}
	return cmp.Or(escaped, "NA")
}

// writeConf writes the job's properties as a file of Hadoop's.
func (j Job) writeConf(w io.Writer) error {
	type property struct {
		Name   string `xml:"name"`
		Value  string `xml:"value"`
		Final  bool   `xml:"final"`
		Source string `xml:"source"`
	}
	var file struct {
		XMLName    xml.Name   `xml:"configuration"`
		Properties []property `xml:"property"`
	}
	props := j.Props.Public()
	for name := range props.All() {
		file.Properties = append(file.Properties, property{name, props.Unexpanded(name), props.IsFinal(name), props.Source(name)})
	}
	buffered := bufio.NewWriter(w)
	_, _ = buffered.WriteString(xml.Header) // Flush reports it
	encoder := xml.NewEncoder(buffered)
	encoder.Indent("", " ")
	return cmp.Or(encoder.Encode(file), buffered.Flush())
}

// maxSummaryName keeps a summary within the 65,535 bytes of DataOutput.writeUTF.
const maxSummaryName = 1000

// writeSummary writes the line that the server logs for each job, and that sites bill by (JobSummary).
func (s *story) writeSummary(w io.Writer) error {
	count := func(name string) int64 { return s.end.Counters.Get(counters.Job, name) }
	quote := strings.NewReplacer(`\`, `\\`, ",", `\,`, "=", `\=`, "\n", `\n`, "\r", `\r`).Replace
	line := fmt.Sprintf("jobId=%s,submitTime=%d,launchTime=%d,firstMapTaskLaunchTime=%d,firstReduceTaskLaunchTime=%d,finishTime=%d,"+
		"resourcesPerMap=%d,resourcesPerReduce=%d,numMaps=%d,numReduces=%d,"+
		"succededMaps=%d,succeededReduces=%d,failedMaps=%d,failedReduces=%d,killedMaps=%d,killedReduces=%d,"+ //nolint:misspell // as in Hadoop
		"user=%s,queue=%s,status=%s,mapSlotSeconds=%d,reduceSlotSeconds=%d,jobName=%s",
		s.end.JobID, s.end.Submitted.UnixMilli(), s.launched(), s.firstStart[ids.Map], s.firstStart[ids.Reduce], s.end.Finished.UnixMilli(),
		count(counters.MapMBMillis)/max(1, count(counters.MapMillis)), count(counters.ReduceMBMillis)/max(1, count(counters.ReduceMillis)),
		len(s.tasks[ids.Map]), len(s.tasks[ids.Reduce]),
		s.succeeded[ids.Map], s.succeeded[ids.Reduce], s.failed[ids.Map], s.failed[ids.Reduce], s.killed(ids.Map), s.killed(ids.Reduce),
		quote(s.end.User), quote(s.queue()), s.end.State, count(counters.MapMillis)/1000, count(counters.ReduceMillis)/1000,
		quote(fmt.Sprintf("%.*s", maxSummaryName, s.end.Name)))
	_, err := w.Write(javaUTF(line))
	return err
}

// javaUTF is a length, and then each UTF-16 unit by itself in UTF-8, with two bytes for a zero.
func javaUTF(text string) []byte {
	data := make([]byte, 2)
	for _, c := range utf16.Encode([]rune(text)) {
		switch {
		case c > 0 && c < 0x80:
			data = append(data, byte(c))
		case c < 0x800:
			data = append(data, 0xC0|byte(c>>6), 0x80|byte(c&0x3F))
		default:
			data = append(data, 0xE0|byte(c>>12), 0x80|byte(c>>6&0x3F), 0x80|byte(c&0x3F))
		}
	}
	binary.BigEndian.PutUint16(data, uint16(len(data)-2))
	return data
}
