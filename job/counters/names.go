package counters

// The framework's groups. Three of the names end in a blank, as in Hadoop.
const (
	FileSystem = "File System Counters"
	Job        = "Job Counters "
	Task       = "Map-Reduce Framework"
	FileInput  = "File Input Format Counters "
	FileOutput = "File Output Format Counters "
)

// Counters of the Job group.
const (
	FailedMaps        = "Failed map tasks"
	FailedReduces     = "Failed reduce tasks"
	KilledMaps        = "Killed map tasks"
	KilledReduces     = "Killed reduce tasks"
	LaunchedMaps      = "Launched map tasks"
	LaunchedReduces   = "Launched reduce tasks"
	OtherLocalMaps    = "Other local map tasks"
	DataLocalMaps     = "Data-local map tasks"
	RackLocalMaps     = "Rack-local map tasks"
	MapMillis         = "Total time spent by all map tasks (ms)"
	ReduceMillis      = "Total time spent by all reduce tasks (ms)"
	MapVcoreMillis    = "Total vcore-milliseconds taken by all map tasks"
	ReduceVcoreMillis = "Total vcore-milliseconds taken by all reduce tasks"
	MapMBMillis       = "Total megabyte-milliseconds taken by all map tasks"
	ReduceMBMillis    = "Total megabyte-milliseconds taken by all reduce tasks"
)

// Counters of the Task group.
const (
	MapInputRecords      = "Map input records"
	MapOutputRecords     = "Map output records"
	MapOutputBytes       = "Map output bytes"
	MapMaterializedBytes = "Map output materialized bytes"
	CombineInputRecords  = "Combine input records"
	CombineOutputRecords = "Combine output records"
	ReduceInputGroups    = "Reduce input groups"
	ReduceShuffleBytes   = "Reduce shuffle bytes"
	ReduceInputRecords   = "Reduce input records"
	ReduceOutputRecords  = "Reduce output records"
	SpilledRecords       = "Spilled Records"
	ShuffledMaps         = "Shuffled Maps "
	FailedShuffles       = "Failed Shuffles"
	MergedMapOutputs     = "Merged Map outputs"
	CPUMillis            = "CPU time spent (ms)"
	PeakMapMemory        = "Peak Map Physical memory (bytes)"
	PeakReduceMemory     = "Peak Reduce Physical memory (bytes)"
)

// The group and the counter of the records that bobbin.bad.records.max has set aside.
const (
	BadRecords      = "Bad Records"
	RejectedRecords = "Rejected records"
)

// The one counter of FileInput, and that of FileOutput.
const (
	BytesRead    = "Bytes Read"
	BytesWritten = "Bytes Written"
)

var frameworkGroups = []string{FileSystem, Job, Task}

// groupClasses are the names under which AbstractCounters sorts these groups among the user's.
var groupClasses = map[string]string{
	FileInput:  "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter",
	FileOutput: "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter",
}

var nameOrder = map[string][]string{
	Job: {
		FailedMaps, FailedReduces, KilledMaps, KilledReduces, LaunchedMaps, LaunchedReduces,
		OtherLocalMaps, DataLocalMaps, RackLocalMaps, MapMillis, ReduceMillis,
		MapVcoreMillis, ReduceVcoreMillis, MapMBMillis, ReduceMBMillis,
	},
	Task: {
		MapInputRecords, MapOutputRecords, MapOutputBytes, MapMaterializedBytes,
		CombineInputRecords, CombineOutputRecords, ReduceInputGroups, ReduceShuffleBytes,
		ReduceInputRecords, ReduceOutputRecords, SpilledRecords, ShuffledMaps, FailedShuffles,
		MergedMapOutputs, CPUMillis, PeakMapMemory, PeakReduceMemory,
	},
}
