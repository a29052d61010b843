package conf

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Resolve reads a job's properties into a Job, and reports the first bad value.
func Resolve(props *Config) (*Job, error) {
	r := props.Read()
	j := &Job{
		Props:    props,
		Name:     r.String("mapreduce.job.name", fallbackName),
		Engine:   Engine(strings.ToLower(r.String("bobbin.engine", string(EngineAuto)))),
		OnYARN:   onYARN(props),
		Inputs:   splitPaths(r.Raw(inputsProperty, "")),
		Output:   r.Raw(outputProperty, ""),
		Reduces:  r.Int(reducesProperty, 1),
		Files:    readShipped(r, filesProperty, cachedFilesProperty),
		Archives: readShipped(r, archivesProperty, cachedArchivesProperty),
		LibJars:  splitPaths(r.String(jarsProperty, "")),
		Env:      splitEnvironment(r.Raw(environmentProperty, "")),
		Map:      readPhase(r, "map"),
		Reduce:   readPhase(r, "reduce"),
		Timeout:  readTimeout(r),
		YARN:     readYARN(r),
	}
	j.Requirements = splitPaths(r.String(requirementsProperty, ""))
	j.Map.Command, j.Map.Class = mapper.read(r, identityMapper)
	j.Reduce.Command, j.Reduce.Class = reducer.read(r, identityReducer)
	j.CombineCommand, j.CombineClass = combiner.read(r, "")
	if j.Reduces < 0 {
		r.Reject(reducesProperty, "0 or more")
	}
	if !slices.Contains([]Engine{EngineAuto, EngineNative, EngineJava}, j.Engine) {
		r.Reject("bobbin.engine", "auto, native or java")
	}
	if _, err := sensitivePatterns(props); err != nil {
		r.Reject(sensitiveProperty, fmt.Sprintf("patterns in the syntax of RE2 (%v)", err))
	}
	j.Warnings, j.Caveats = props.wordWarnings(slices.Concat(props.warnings, j.inertSettings()))
	if err := r.Err(); err != nil {
		return nil, err
	}
	return j, nil
}

func onYARN(c *Config) bool { return strings.EqualFold(c.Get(frameworkProperty), "yarn") }

// nearest returns a number within bounds. A site file's that is outside them is moved in.
func (r *Reader) nearest(name string, def, least, most int) int {
	n := r.Int(name, def)
	if n < least && most == math.MaxInt32 {
		r.RejectTyped(name, fmt.Sprintf("%d or more", least))
	} else if n < least || n > most {
		r.RejectTyped(name, fmt.Sprintf("from %d to %d", least, most))
	}
	return min(max(n, least), most)
}

// masterMemory takes a site's 0, which YARN would round up to its least container, for the default.
func masterMemory(r *Reader, name string) int {
	const byDefault = 1536
	if mb := r.Int(name, byDefault); mb > 0 {
		return mb
	}
	r.RejectTyped(name, "1 or more")
	return byDefault
}

func readTimeout(r *Reader) time.Duration {
	ms := r.Int64("mapreduce.task.timeout", 600_000)
	if ms < 0 || ms > math.MaxInt64/int64(time.Millisecond) {
		return 0
	}
	return time.Duration(ms) * time.Millisecond
}

func readPhase(r *Reader, phase string) Phase {
	prefix := "mapreduce." + phase + "."
	return Phase{
		Debug:            r.String(prefix+"debug.script", ""),
		MemoryMB:         readMemory(r, prefix+"resource.", taskMemory(r, prefix)),
		Cores:            r.nearest(prefix+"resource.vcores", max(1, r.Int(prefix+"cpu.vcores", 1)), 1, math.MaxInt32),
		MaxAttempts:      max(1, r.Int(prefix+"maxattempts", 4)),
		MaxFailedPercent: r.nearest(prefix+"failures.maxpercent", 0, 0, 100),
		RunningLimit:     max(0, r.Int("mapreduce.job.running."+phase+".limit", 0)),
		Speculative:      r.Bool(prefix+"speculative", true),
		NodeLabel:        r.String(prefix+"node-label-expression", ""),
	}
}

// taskMemory follows JobConf: the stated size, or else the one that the last -Xmx implies.
func taskMemory(r *Reader, prefix string) int {
	if mb := r.Int(prefix+"memory.mb", -1); mb > 0 {
		return mb
	}
	mb := 1024
	for option := range strings.FieldsSeq(r.String(prefix+"java.opts", r.String("mapred.child.java.opts", ""))) {
		size, isHeap := strings.CutPrefix(option, "-Xmx")
		if bytes, ok := parseSize(size); isHeap && ok && bytes>>20 > 0 {
			ratio := float32(r.Float("mapreduce.job.heap.memory-mb.ratio", 0.8))
			if ratio <= 0 || ratio > 1 {
				ratio = 0.8
			}
			mb = int(min(math.Ceil(float64(float32(bytes>>20)/ratio)), math.MaxInt32))
		}
	}
	return mb
}

// megabytesPer holds YARN's units of memory. Those without an i are powers of ten.
var megabytesPer = map[string]float64{
	"": 1, "Ki": 1.0 / 1024, "Mi": 1, "Gi": 1024, "Ti": 1 << 20,
	"k": 1e3 / (1 << 20), "M": 1e6 / (1 << 20), "G": 1e9 / (1 << 20), "T": 1e12 / (1 << 20),
}

// readMemory reads memory given as a YARN resource type, which outranks the older property.
func readMemory(r *Reader, prefix string, def int) int {
	for _, name := range []string{prefix + "memory-mb", prefix + "memory"} {
		text := r.String(name, "")
		if text == "" || r.FromSite(name) && (text == "0" || text == "-1") {
			continue
		}
		unit := strings.TrimLeft(text, "0123456789")
		n, _ := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
		mb := n * megabytesPer[trim(unit)]
		if mb < 1 || mb > math.MaxInt32 {
			r.Reject(name, "an amount of memory, such as 2048 or 2Gi")
		}
		return int(mb)
	}
	return def
}

func readYARN(r *Reader) YARN {
	const master = "yarn.app.mapreduce.am.resource."
	return YARN{
		Queue:           r.String("mapreduce.job.queuename", "default"),
		Priority:        readPriority(r),
		Tags:            r.List("mapreduce.job.tags"),
		NodeLabel:       r.String("mapreduce.job.node-label-expression", ""),
		MasterNodeLabel: r.String("mapreduce.job.am.node-label-expression", ""),
		MasterMemoryMB:  readMemory(r, master, masterMemory(r, master+"mb")),
		MasterCores:     r.nearest(master+"vcores", max(1, r.Int(master+"cpu-vcores", 1)), 1, math.MaxInt32),
		MaxAttempts:     max(1, r.Int("mapreduce.am.max-attempts", 2)),
		// An ACL is "users groups", so a leading space matters.
		ViewACL:   r.Raw("mapreduce.job.acl-view-job", " "),
		ModifyACL: r.Raw("mapreduce.job.acl-modify-job", " "),
	}
}

func readPriority(r *Reader) int {
	const name = "mapreduce.job.priority"
	text := strings.ToUpper(r.String(name, "DEFAULT"))
	if n := slices.Index([]string{"DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"}, text); n >= 0 {
		return n
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil && text != "UNDEFINED_PRIORITY" {
		r.Reject(name, "a whole number, or VERY_LOW, LOW, NORMAL, HIGH, VERY_HIGH or DEFAULT")
	}
	return int(n)
}
