package handover

import (
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/internal/sys/lazy"
	"bobbin/job/stat"
)

// maxKeptBytes bounds one message of the jar's, and the end of its other output.
const maxKeptBytes = 64 << 10

var (
	// Every release's log4j pattern is a date, a time, the level, perhaps a thread, and the logger.
	logLine     = lazy.Pattern{Text: `^\d[\d/-]+[ T][\d:,.]+ +(TRACE|DEBUG|INFO|WARN|ERROR|FATAL) +(?:\[[^]]*\] +)?(\S+?):? (.*)$`}
	childLine   = lazy.Pattern{Text: `^(?:Submitting tokens for job|Running job): (job_\w+)`}
	splitsLine  = lazy.Pattern{Text: `^number of splits: ?(\d+)`}
	percentLine = lazy.Pattern{Text: `^ *map (\d+)% reduce (\d+)%`}
	failureLine = lazy.Pattern{Text: `^Task Id : (attempt_\w+), Status : FAILED`}
	counterLine = lazy.Pattern{Text: `^\t\t(.*)=(-?\d+)$`}
	refusalLine = lazy.Pattern{Text: `(?i)^Error launching job[^:]*: `}
)

// transcript reads the jar's stderr into a status. A message is a log line and the lines under it.
type transcript struct {
	job    *conf.Job
	status *stat.Status

	child     string // its job ID, known from just before it is submitted
	submitted bool
	refusal   string // why the jar would not submit the job
	crash     string // what LocalJobRunner says of a failed job
	loose     string // the end of what belongs to no message: a dying JVM's words, or local tasks' stderr

	more      func(line string) bool // takes the next line of the current message, or says that it has ended
	inFailure bool                   // the current message is of a failure, which a blank line completes
}

// add takes one line without its newline, and reports whether it belongs to no message.
func (t *transcript) add(line string) (loose bool) {
	if match := logLine.Get().FindStringSubmatch(line); match != nil {
		if t.more != nil && t.inFailure {
			t.more("")
		}
		t.more, t.inFailure = nil, false
		t.begin(match[1], match[2], match[3])
		return false
	}
	if t.more != nil && t.more(line) || line == "Streaming Command Failed!" {
		return false
	}
	t.more = nil
	t.loose += line + "\n"
	t.loose = t.loose[max(0, len(t.loose)-maxKeptBytes):]
	return true
}

func (t *transcript) begin(level, logger, message string) {
	number := func(text string) int {
		n, _ := strconv.Atoi(text) // the patterns allow only digits
		return n
	}
	if match := childLine.Get().FindStringSubmatch(message); match != nil {
		t.child, t.submitted = match[1], strings.HasPrefix(message, "Running")
	} else if match := splitsLine.Get().FindStringSubmatch(message); match != nil {
		t.status.Maps = number(match[1])
	} else if match := percentLine.Get().FindStringSubmatch(message); match != nil {
		t.status.State = stat.Running
		t.status.MapProgress, t.status.ReduceProgress = fraction(number(match[1])), fraction(number(match[2]))
	} else if match := failureLine.Get().FindStringSubmatch(message); match != nil {
		t.beginFailure(match[1])
	} else if strings.HasPrefix(message, "Counters: ") && strings.HasSuffix(logger, "Job") {
		t.beginCounters()
	} else if prefix := refusalLine.Get().FindString(message); prefix != "" {
		t.refusal = message[len(prefix):]
		t.more = appendTo(&t.refusal)
	} else if level == "WARN" && strings.HasSuffix(logger, "LocalJobRunner") && message == t.child {
		t.more = appendTo(&t.crash)
	} else {
		t.more = continuesTrace
	}
}

// continuesTrace takes what is logged under a message of no interest, but not a dying JVM's words.
func continuesTrace(line string) bool {
	return strings.HasPrefix(line, "\t") || thrown.Get().MatchString(line) && !strings.HasPrefix(line, "Exception in thread")
}

// fraction is shown as the same percentage again, although the console rounds down.
func fraction(percent int) float64 { return min(1, (float64(percent)+0.01)/100) }

func appendTo(text *string) func(string) bool {
	return func(line string) bool {
		if len(*text) < maxKeptBytes && line != "Streaming Command Failed!" {
			*text += "\n" + line
		}
		return true
	}
}

// beginFailure counts a failure once its diagnostics have ended, so that it is never shown by halves.
func (t *transcript) beginFailure(id string) {
	var diagnostics string
	collect := appendTo(&diagnostics)
	t.inFailure = true
	t.more = func(line string) bool {
		if line != "" {
			return collect(line)
		}
		attempt := stat.Attempt{ID: ownAttemptID(id, t.status.JobID), Outcome: stat.AttemptFailed}
		describeFailure(&attempt, t.job, diagnostics)
		t.status.AddFailure(attempt)
		t.more = func(string) bool { return true }
		return true
	}
}

func (t *transcript) beginCounters() {
	group := ""
	t.status.Counters = nil
	t.more = func(line string) bool {
		if match := counterLine.Get().FindStringSubmatch(line); match != nil {
			value, _ := strconv.ParseInt(match[2], 10, 64) // it was a Java long
			t.status.Counters.Add(group, match[1], value)
			return true
		}
		name, indented := strings.CutPrefix(line, "\t")
		group = name
		return indented
	}
}

// explainNoJob concludes the status of a jar that ended without having submitted its job.
func (t *transcript) explainNoJob(ended string) {
	t.status.State = stat.Failed
	if t.refusal != "" {
		t.status.Refused, t.status.Diagnostics = true, strings.TrimSpace(t.refusal)
		return
	}
	t.status.Diagnostics = "Hadoop's streaming jar could not start the job (" + ended + ")"
	if cause := rootCause(t.loose); cause != "" {
		t.status.Diagnostics += ": " + cause
	}
}
