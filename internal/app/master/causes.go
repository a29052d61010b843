package master

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/format/codec"
	"bobbin/internal/sys/units"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// cause is why a task is slow.
type cause int

const (
	largerInput cause = iota
	hotKey
	slowNode
	waitingProgram
	costlyRecords
	causes
)

const (
	remarksOfACause = 3
	maxRemarks      = 10
	keysInARemark   = 3
)

// comparison is what the slow tasks of one kind are held against.
type comparison struct {
	usual figures // the medians
	hosts map[string]tasksOfHost
	all   tasksOfHost
}

type tasksOfHost struct {
	count, slow int  // slow ones are so even for the size of their input
	proven      bool // one has finished in good time
}

// compare takes the time of the given rank among the finished, since those still running will take longer.
func compare(finished, running []figures, rank int) *comparison {
	times, cpus := make([]time.Duration, len(finished)), make([]time.Duration, len(finished))
	bytes, records := make([]int64, len(finished)), make([]int64, len(finished))
	for i, f := range finished {
		times[i], cpus[i], bytes[i], records[i] = f.took, f.cpu, f.bytes, f.records
	}
	slices.Sort(times)
	c := &comparison{usual: figures{took: times[rank], cpu: median(cpus), bytes: median(bytes), records: median(records)}, hosts: map[string]tasksOfHost{}}
	for _, tasks := range [][]figures{finished, running} {
		for _, f := range tasks {
			host := c.hosts[f.host]
			if host.count, c.all.count = host.count+1, c.all.count+1; f.phase != "start" && lags(f.took, c.usual.took) && !c.sizeExplains(f) {
				host.slow, c.all.slow = host.slow+1, c.all.slow+1
			} else if f.phase == "" {
				host.proven = true
			}
			c.hosts[f.host] = host
		}
	}
	return c
}

// size is that of an attempt's input, as a multiple of the usual. Next to nothing counts as a little, or all else would be huge.
func (c *comparison) size(f figures) float64 {
	return max(float64(f.bytes)/float64(max(c.usual.bytes, 1000)), float64(f.records)/float64(max(c.usual.records, 10)))
}

func (c *comparison) sizeExplains(f figures) bool {
	return c.size(f) >= 2 && f.took.Seconds() < standsOut*c.size(f)*c.usual.took.Seconds()
}

// blamesHost needs most tasks there to be slow and few elsewhere, so one busy machine is never blamed. A single
// task is evidence only if its program was ready to run and yet got no more of a processor than its peers.
func (c *comparison) blamesHost(f figures) bool {
	here := c.hosts[f.host]
	others, slowOthers := c.all.count-here.count, c.all.slow-here.slow
	starved := f.phase != "" && f.waits == "" && f.idle == 0 && f.cpu > 0 && f.cpu < 2*c.usual.cpu
	return others > 0 && 4*slowOthers <= others && 3*here.slow > 2*here.count && (here.slow > 1 || starved)
}

// explain says why an attempt is slow, if the evidence tells. Without any, as on a busy machine, it says nothing.
func (o *outliers) explain(status *stat.Status, f figures, c *comparison) {
	task, host := nameOf(f.id.Task), "node "+f.host
	if len(status.Remarks) >= maxRemarks || hasRemarkOn(status, host) {
		return
	}
	say := func(cause cause, why func() string) {
		if o.mayRemark(status, cause, task) {
			o.say(status, cause, task, fmt.Sprintf("is far slower than its peers. On %s it %s, against a median of %s: %s%s",
				f.host, f.lasted(), units.Duration(c.usual.took), o.searchDoubt(status, cause, f.id.Task), why()))
		}
	}
	input := func() {
		if f.id.Task.Kind == ids.Map {
			say(largerInput, func() string { return o.mapInput(f, c.usual) })
		} else {
			cause, why := o.reducerInput(status, f, c.usual)
			say(cause, func() string { return why })
		}
	}
	// A slow node shows only with its second task, or with a backup.
	nodeMayShow := len(c.hosts) > 1 && f.phase != "" && f.took < c.usual.took+2*notableTime
	switch {
	case f.backup != nil:
		if !hasRemarkOn(status, task) {
			o.say(status, slowNode, host, fmt.Sprintf("seems slow: %s had run there for %s when its backup on %s did the same work in %s%s",
				task, units.Duration(f.took), f.backup.host, units.Duration(f.backup.took), f.nodeRemedy()))
		}
	case f.phase == "start":
	case c.sizeExplains(f):
		input()
	case c.blamesHost(f):
		here := c.hosts[f.host]
		o.say(status, slowNode, host, fmt.Sprintf("is slow: %d of its %d %s task(s) lag behind those of other nodes, on inputs of like size. There %s %s, against a median of %s%s",
			here.slow, here.count, f.id.Task.Kind, task, f.lasted(), units.Duration(c.usual.took), f.nodeRemedy()))
	case nodeMayShow && !c.hosts[f.host].proven && f.isWaiting():
	case f.isWaiting():
		say(waitingProgram, f.waiting)
	case f.phase != "" && f.waits != "" && f.idle > 0: // the next looks will tell
	case c.size(f) >= 2 || len(hotKeysOf(status, f.id.Task)) > 0:
		input()
	case f.cpu >= standsOut*c.usual.cpu && f.cpu >= c.usual.cpu+notableTime/2 && !nodeMayShow:
		say(costlyRecords, func() string {
			return fmt.Sprintf("its input is no larger, but its program has computed for %s, against %s, so some records cost far more or it loops. "+
				"Profile it with `bobbin job replay %s --save-input FILE`", units.Duration(f.cpu), units.Duration(c.usual.cpu), f.id)
		})
	}
}

// searchDoubt is there because a program that is fed record by record, or run again and again, seems to wait or to toil.
func (o *outliers) searchDoubt(status *stat.Status, cause cause, task ids.Task) string {
	failedOnInput := func(failure stat.Attempt) bool { return failure.ID.Task == task && failure.BadRecord != nil }
	if (cause == waitingProgram || cause == costlyRecords) && (o.setsAside && task.Kind == ids.Map || slices.ContainsFunc(status.Failures, failedOnInput)) {
		return "the time may go on the search for bad records, if its stderr shows failures. If not, "
	}
	return ""
}

// A remark starts with its subject, by which a later master too knows what has been said.
func hasRemarkOn(status *stat.Status, subject string) bool {
	return slices.ContainsFunc(status.Remarks, func(remark string) bool { return strings.HasPrefix(remark, subject+" ") })
}

func (o *outliers) mayRemark(status *stat.Status, cause cause, subject string) bool {
	return o.remarks[cause] < remarksOfACause && len(status.Remarks) < maxRemarks && !hasRemarkOn(status, subject)
}

func (o *outliers) say(status *stat.Status, cause cause, subject, text string) {
	if o.mayRemark(status, cause, subject) {
		o.remarks[cause]++
		status.Remarks = append(slices.Clip(status.Remarks), subject+" "+text)
	}
}

func nameOf(task ids.Task) string {
	if task.Kind == ids.Reduce {
		return fmt.Sprint("reducer ", task.Index)
	}
	return fmt.Sprint("map ", task.Index)
}

func (f figures) lasted() string {
	if f.phase == "" {
		return "took " + units.Duration(f.took)
	}
	return "has run for " + units.Duration(f.took)
}

func (f figures) isWaiting() bool { return f.idle >= 2 }

func (f figures) waiting() string {
	if f.waits == "input" {
		return "its program is waiting, not working, because its input is slow to come. Check the store or the disk that holds that"
	}
	return fmt.Sprintf("its program is waiting, not working, with %s of CPU time so far. Look for a network call, a lock or a sleep, and give it a timeout; "+
		"`bobbin job logs %s` has its stderr", units.Duration(f.cpu), f.id)
}

func (f figures) nodeRemedy() string {
	remedy := ". Have its load and its disks checked"
	if f.isWaiting() {
		remedy = ". The program was waiting, not working, so have the node's disks, mounts and network checked"
	}
	return remedy + fmt.Sprintf("; with mapreduce.%s.speculative=true, the default, other nodes take over", f.id.Task.Kind)
}

func (o *outliers) mapInput(f, usual figures) string {
	split := o.splits[f.id.Task.Index]
	amount := fmt.Sprintf("%s against %s", units.Size(f.bytes), units.Size(usual.bytes))
	if f.bytes < 2*max(usual.bytes, 1000) {
		amount = fmt.Sprintf("at least %d records against %d", f.records, usual.records)
	}
	if len(split.Parts) > 1 {
		return fmt.Sprintf("its input is larger, %s (%s). Lower mapreduce.input.fileinputformat.split.maxsize, or cut up the files that cannot be split", amount, split)
	}
	file := split.Parts[0].Path
	if c, _ := codec.NewSet(conf.New().Read()).ForFile(file); c != nil && !c.Splittable() && split.Parts[0].Offset == 0 {
		return fmt.Sprintf("its input is larger, %s, and %s cannot be split, as no %s file can. Cut it into several files, or store it plain or as .bz2", amount, file, c.Suffix)
	}
	return fmt.Sprintf("its input is larger, %s (%s). Raise mapreduce.job.maps for smaller splits or, if the file cannot be split, cut it into several", amount, split)
}

func hotKeysOf(status *stat.Status, task ids.Task) (keys []string) {
	for _, key := range status.HotKeys {
		if task.Kind == ids.Reduce && key.Reducer == task.Index && len(keys) < keysInARemark {
			keys = append(keys, key.String())
		}
	}
	return keys
}

// mentionHottest is for a job that was too small, or failed too soon, for a hot key to slow a reducer.
func (o *outliers) mentionHottest(status *stat.Status) {
	if len(status.HotKeys) > 0 {
		task := ids.Task{Kind: ids.Reduce, Index: status.HotKeys[0].Reducer}
		o.say(status, hotKey, nameOf(task), "has more records than its peers, because of "+theHot(hotKeysOf(status, task)))
	}
}

func theHot(keys []string) string {
	if len(keys) > 1 {
		return "the hot keys " + strings.Join(keys, ", ")
	}
	return "the hot key " + keys[0]
}

func (o *outliers) reducerInput(status *stat.Status, f, usual figures) (cause, string) {
	records := fmt.Sprintf("%d records against %d", f.records, usual.records)
	keys := hotKeysOf(status, f.id.Task)
	switch {
	case keys == nil && f.records < 2*usual.records:
		return largerInput, fmt.Sprintf("its input is larger, %s against %s, since some keys have large values. Have the mapper print less, or use a finer key",
			units.Size(f.bytes), units.Size(usual.bytes))
	case keys == nil:
		return largerInput, fmt.Sprintf("its input is larger, %s, and no one key stands out. Try another number of reducers, another partitioner or other split points", records)
	}
	remedy := "Add a combiner, drop such a key in the mapper, or give it a random suffix and merge the results in a second job"
	if o.spread.byFields {
		remedy = "The partitioner reads only these fields of a key: partition on more of them, or drop such records in the mapper"
	} else if o.spread.combined {
		remedy = "The combiner does not shrink that enough: drop such a key in the mapper, or give it a random suffix and merge the results in a second job"
	}
	return hotKey, fmt.Sprintf("it gets %s, because of %s. %s", records, theHot(keys), remedy)
}
