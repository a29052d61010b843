package jhist

import "bobbin/job/counters"

// The classes that name the framework's groups of counters.
const (
	TaskGroup       = "org.apache.hadoop.mapreduce.TaskCounter"
	JobGroup        = "org.apache.hadoop.mapreduce.JobCounter"
	FileSystemGroup = "org.apache.hadoop.mapreduce.FileSystemCounter"
	InputGroup      = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"
	OutputGroup     = "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter"
)

// An EnumGroup has a fixed list of counters. Its maps lead from a Java constant to the name that is shown.
type EnumGroup struct {
	Heading          string
	Shared, JavaOnly map[string]string
}

// EnumGroups are by class. bobbin skips no records and has no uber tasks or checkpoints, so those counters are truly 0.
var EnumGroups = map[string]EnumGroup{
	TaskGroup: {counters.Task, map[string]string{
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
	JobGroup: {counters.Job, map[string]string{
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
