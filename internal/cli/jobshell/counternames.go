package jobshell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/outcome/jhist"
	"bobbin/job/counters"
)

// A counter is named as in a counters.Set.
type counter struct {
	group, name string
	javaOnly    bool   // only Hadoop's tasks count it
	scheme      string // of a file system's counter
	byHeading   bool   // it was asked for under the heading of one of the framework's groups
}

// renamedGroups are the old names that AbstractCounters and mapred.Counters take.
var renamedGroups = map[string]string{
	"org.apache.hadoop.mapred.Task$Counter":                           jhist.TaskGroup,
	"org.apache.hadoop.mapred.JobInProgress$Counter":                  jhist.JobGroup,
	"FileSystemCounters":                                              jhist.FileSystemGroup,
	"org.apache.hadoop.mapred.FileInputFormat$Counter":                jhist.InputGroup,
	"org.apache.hadoop.mapreduce.lib.input.FileInputFormat$Counter":   jhist.InputGroup,
	"org.apache.hadoop.mapred.FileOutputFormat$Counter":               jhist.OutputGroup,
	"org.apache.hadoop.mapreduce.lib.output.FileOutputFormat$Counter": jhist.OutputGroup,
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
	enum, isEnum := jhist.EnumGroups[group]
	scheme, ofScheme, _ := strings.Cut(name, "_")
	switch scheme = strings.ToUpper(scheme); {
	case name == "MAP_INPUT_BYTES", group == jhist.InputGroup && name == "BYTES_READ": // the first in any group
		return counter{group: counters.FileInput, name: counters.BytesRead}, nil
	case group == jhist.OutputGroup && name == "BYTES_WRITTEN":
		return counter{group: counters.FileOutput, name: counters.BytesWritten}, nil
	case enum.Shared[name] != "":
		return counter{group: enum.Heading, name: enum.Shared[name]}, nil
	case enum.JavaOnly[name] != "":
		return counter{group: enum.Heading, name: enum.JavaOnly[name], javaOnly: true}, nil
	case group == jhist.FileSystemGroup && fileSystemCounters[ofScheme] != "":
		return counter{group: counters.FileSystem, name: scheme + ": " + fileSystemCounters[ofScheme], javaOnly: true, scheme: scheme}, nil
	case isEnum || group == jhist.FileSystemGroup:
		return counter{}, fmt.Errorf("%s is not a recognized counter of %s", name, group)
	}
	isHeading := func(heading string) bool { return strings.TrimSpace(heading) == strings.TrimSpace(group) }
	return counter{group: group, name: name, byHeading: slices.ContainsFunc(headings, isHeading)}, nil
}
