package jobshell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bobbin/job/counters"
)

// A counter is named as in a counters.Set.
type counter struct {
	group, name string
	javaOnly    bool   // only Hadoop's tasks count it
	scheme      string // of a file system's counter
	byHeading   bool   // it was asked for under the heading of one of the framework's groups
}

const (
	taskGroup       = "org.apache.hadoop.mapreduce.TaskCounter"
	jobGroup        = "org.apache.hadoop.mapreduce.JobCounter"
	fileSystemGroup = "org.apache.hadoop.mapreduce.FileSystemCounter"
	inputGroup      = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"
	outputGroup     = "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter"
)

// renamedGroups are the old names that AbstractCounters and mapred.Counters take.
var renamedGroups = map[string]string{
	"org.apache.hadoop.mapred.Task$Counter":                           taskGroup,
	"org.apache.hadoop.mapred.JobInProgress$Counter":                  jobGroup,
	"FileSystemCounters":                                              fileSystemGroup,
	"org.apache.hadoop.mapred.FileInputFormat$Counter":                inputGroup,
	"org.apache.hadoop.mapreduce.lib.input.FileInputFormat$Counter":   inputGroup,
	"org.apache.hadoop.mapred.FileOutputFormat$Counter":               outputGroup,
	"org.apache.hadoop.mapreduce.lib.output.FileOutputFormat$Counter": outputGroup,
}

// An enumGroup has a fixed list of counters. Its maps lead from a Java constant to the name that is shown.
type enumGroup struct {
	heading          string
	shared, javaOnly map[string]string
}

// bobbin skips no records and has no uber tasks or checkpoints, so those counters are truly 0.
var enumGroups = map[string]enumGroup{
	taskGroup: {counters.Task, map[string]string{
		"MAP_INPUT_RECORDS":                counters.MapInputRecords,
		"MAP_OUTPUT_RECORDS":               counters.MapOutputRecords,
		"MAP_OUTPUT_BYTES":                 counters.MapOutputBytes,
		"MAP_OUTPUT_MATERIALIZED_BYTES":    counters.MapMaterializedBytes,
		"COMBINE_INPUT_RECORDS":            counters.CombineInputRecords,
		"COMBINE_OUTPUT_RECORDS":           counters.CombineOutputRecords,
		"REDUCE_INPUT_GROUPS":              counters.ReduceInputGroups,
		"REDUCE_SHUFFLE_BYTES":             counters.ReduceShuffleBytes,
		"REDUCE_INPUT_RECORDS":             counters.ReduceInputRecords,
		"REDUCE_OUTPUT_RECORDS":            counters.ReduceOutputRecords,
		"SPILLED_RECORDS":                  counters.SpilledRecords,
		"SHUFFLED_MAPS":                    counters.ShuffledMaps,
		"FAILED_SHUFFLE":                   counters.FailedShuffles,
		"MERGED_MAP_OUTPUTS":               counters.MergedMapOutputs,
		"CPU_MILLISECONDS":                 counters.CPUMillis,
		"MAP_PHYSICAL_MEMORY_BYTES_MAX":    counters.PeakMapMemory,
		"REDUCE_PHYSICAL_MEMORY_BYTES_MAX": counters.PeakReduceMemory,
		"MAP_SKIPPED_RECORDS":              "Map skipped records",
		"REDUCE_SKIPPED_RECORDS":           "Reduce skipped records",
		"REDUCE_SKIPPED_GROUPS":            "Reduce skipped groups",
	}, map[string]string{
		"SPLIT_RAW_BYTES":                 "Input split bytes",
		"GC_TIME_MILLIS":                  "GC time elapsed (ms)",
		"COMMITTED_HEAP_BYTES":            "Total committed heap usage (bytes)",
		"PHYSICAL_MEMORY_BYTES":           "Physical memory (bytes) snapshot",
		"VIRTUAL_MEMORY_BYTES":            "Virtual memory (bytes) snapshot",
		"MAP_VIRTUAL_MEMORY_BYTES_MAX":    "Peak Map Virtual memory (bytes)",
		"REDUCE_VIRTUAL_MEMORY_BYTES_MAX": "Peak Reduce Virtual memory (bytes)",
	}},
	jobGroup: {counters.Job, map[string]string{
		"NUM_FAILED_MAPS":          counters.FailedMaps,
		"NUM_FAILED_REDUCES":       counters.FailedReduces,
		"NUM_KILLED_MAPS":          counters.KilledMaps,
		"NUM_KILLED_REDUCES":       counters.KilledReduces,
		"TOTAL_LAUNCHED_MAPS":      counters.LaunchedMaps,
		"TOTAL_LAUNCHED_REDUCES":   counters.LaunchedReduces,
		"OTHER_LOCAL_MAPS":         counters.OtherLocalMaps,
		"DATA_LOCAL_MAPS":          counters.DataLocalMaps,
		"MILLIS_MAPS":              counters.MapMillis,
		"MILLIS_REDUCES":           counters.ReduceMillis,
		"VCORES_MILLIS_MAPS":       counters.MapVcoreMillis,
		"VCORES_MILLIS_REDUCES":    counters.ReduceVcoreMillis,
		"MB_MILLIS_MAPS":           counters.MapMBMillis,
		"MB_MILLIS_REDUCES":        counters.ReduceMBMillis,
		"TOTAL_LAUNCHED_UBERTASKS": "TOTAL_LAUNCHED_UBERTASKS",
		"NUM_UBER_SUBMAPS":         "NUM_UBER_SUBMAPS",
		"NUM_UBER_SUBREDUCES":      "NUM_UBER_SUBREDUCES",
		"NUM_FAILED_UBERTASKS":     "NUM_FAILED_UBERTASKS",
		"CHECKPOINTS":              "Number of checkpoints reported",
		"CHECKPOINT_BYTES":         "Total amount of bytes in checkpoints",
		"CHECKPOINT_TIME":          "Total time spent checkpointing (ms)",
	}, map[string]string{
		"RACK_LOCAL_MAPS":             counters.RackLocalMaps,
		"SLOTS_MILLIS_MAPS":           "Total time spent by all maps in occupied slots (ms)",
		"SLOTS_MILLIS_REDUCES":        "Total time spent by all reduces in occupied slots (ms)",
		"FALLOW_SLOTS_MILLIS_MAPS":    "Total time spent by all maps waiting after reserving slots (ms)",
		"FALLOW_SLOTS_MILLIS_REDUCES": "Total time spent by all reduces waiting after reserving slots (ms)",
		"TASKS_REQ_PREEMPT":           "Tasks that have been asked to preempt",
	}},
}

// fileSystemCounters each follow a scheme, as in HDFS_BYTES_READ.
var fileSystemCounters = map[string]string{
	"BYTES_READ":     "Number of bytes read",
	"BYTES_WRITTEN":  "Number of bytes written",
	"READ_OPS":       "Number of read operations",
	"LARGE_READ_OPS": "Number of large read operations",
	"WRITE_OPS":      "Number of write operations",
	"BYTES_READ_EC":  "Number of bytes read erasure-coded",
}

var headings = []string{counters.FileSystem, counters.Job, counters.Task, counters.FileInput, counters.FileOutput}

// findCounter follows mapred.Counters.findCounter. Only the groups with a fixed list refuse a name.
func findCounter(group, name string) (counter, error) {
	group = cmp.Or(renamedGroups[group], group)
	enum, isEnum := enumGroups[group]
	scheme, ofScheme, _ := strings.Cut(name, "_")
	switch scheme = strings.ToUpper(scheme); {
	case name == "MAP_INPUT_BYTES", group == inputGroup && name == "BYTES_READ": // the first in any group
		return counter{group: counters.FileInput, name: counters.BytesRead}, nil
	case group == outputGroup && name == "BYTES_WRITTEN":
		return counter{group: counters.FileOutput, name: counters.BytesWritten}, nil
	case enum.shared[name] != "":
		return counter{group: enum.heading, name: enum.shared[name]}, nil
	case enum.javaOnly[name] != "":
		return counter{group: enum.heading, name: enum.javaOnly[name], javaOnly: true}, nil
	case group == fileSystemGroup && fileSystemCounters[ofScheme] != "":
		return counter{group: counters.FileSystem, name: scheme + ": " + fileSystemCounters[ofScheme], javaOnly: true, scheme: scheme}, nil
	case isEnum || group == fileSystemGroup:
		return counter{}, fmt.Errorf("%s is not a recognized counter of %s", name, group)
	}
	isHeading := func(heading string) bool { return strings.TrimSpace(heading) == strings.TrimSpace(group) }
	return counter{group: group, name: name, byHeading: slices.ContainsFunc(headings, isHeading)}, nil
}
