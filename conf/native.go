package conf

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	groupingProperty         = "mapreduce.job.output.group.comparator.class"
	combinerGroupingProperty = "mapreduce.job.combiner.group.comparator.class"
	committerProperty        = "mapred.output.committer.class"
	resolverProperty         = "stream.io.identifier.resolver.class"
)

// wholeKeyComparators group by the whole key. KeyFieldBasedComparator is one of them: it overrides
// only the comparison of serialized keys, and Hadoop groups by comparing objects.
var wholeKeyComparators = []string{
	ioPackage + "Text$Comparator",
	libPackage + "KeyFieldBasedComparator",
	"org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator",
}

// fileCommitters leave the same files as FileOutputCommitter. Vendors set theirs for a whole site, to
// spare an object store the renames. bobbin's own commit stands in for them: on S3 and GCS it copies
// nothing either, and output on a store that bobbin lacks is handed over for its scheme.
var fileCommitters = []string{
	mapredPackage + "FileOutputCommitter",
	mapredPackage + "DirectFileOutputCommitter",
	mapredPackage + "DirectOutputCommitter",
	"com.aliyun.emr.fs.oss.commit.JindoOssCommitter",
	"com.databricks.backend.daemon.data.client.DirectOutputCommitter",
	"org.apache.hadoop.fs.tosfs.Committer",
	"org.apache.hadoop.fs.tosfs.commit.mapred.Committer",
}

// pluggable lists the properties that name a Java class to run, each with the classes whose work
// bobbin does itself.
var pluggable = []struct {
	property string
	native   []string
}{
	{groupingProperty, wholeKeyComparators},
	{combinerGroupingProperty, wholeKeyComparators},
	{committerProperty, fileCommitters},
	{mapRunnerProperty, []string{mapredPackage + "MapRunner", streamingPackage + "PipeMapRunner"}},
	{resolverProperty, []string{streamingPackage + "io.IdentifierResolver"}},
	{"mapreduce.input.pathFilter.class", nil},
	{"mapreduce.job.map.class", nil},
	{"mapreduce.job.combine.class", nil},
	{"mapreduce.job.reduce.class", nil},
	{"mapreduce.job.partitioner.class", nil},
	{"mapreduce.job.inputformat.class", nil},
	{"mapreduce.job.outputformat.class", nil},
}

// CheckNative returns a *[NeedsJavaError] if the job has a setting that would change its result, or
// that demands protection, and that bobbin cannot honour. Formats, codecs and the classes of the
// map and reduce are checked where they are compiled.
func (j *Job) CheckNative() error {
	r := j.Props.Read()
	needs := func(name, what string) error {
		return &NeedsJavaError{Reason: fmt.Sprintf("%s=%s (from %s) asks for %s", name, j.Props.Get(name), j.Props.Source(name), what)}
	}
	for _, p := range pluggable {
		if class := r.String(p.property, ""); class != "" && !slices.Contains(p.native, class) {
			what := "a class that bobbin does not have"
			if p.property == committerProperty {
				what += " (-D " + committerProperty + "=FileOutputCommitter does without it)"
			}
			return needs(p.property, what)
		}
	}
	for _, s := range []struct {
		name, what string
		applies    bool
	}{
		{"mapred.mapper.new-api", "the mapreduce API", true},
		{"mapred.reducer.new-api", "the mapreduce API", j.Reduces > 0},
	} {
		if s.applies && r.Bool(s.name, false) {
			return needs(s.name, s.what)
		}
	}
	if name := "mapreduce.map.skip.maxrecords"; r.Int64(name, 0) > 0 {
		return needs(name, "bad records to be skipped in Hadoop's way (bobbin sets them aside with -D bobbin.bad.records.max=N instead)")
	}
	if name := "mapreduce.reduce.skip.maxgroups"; r.Int64(name, 0) > 0 {
		return needs(name, "bad records to be skipped")
	}
	if j.OnYARN {
		for _, name := range slices.Sorted(maps.Keys(j.Props.props)) {
			if asksForResource(name, j.Props.props[name].Value) {
				return needs(name, "a resource other than memory and cores")
			}
		}
		if name := j.runtimeDemand(); name != "" {
			return needs(name, "a container runtime")
		}
	}
	return r.Err()
}

func asksForResource(name, value string) bool {
	for _, owner := range []string{"mapreduce.map.", "mapreduce.reduce.", "yarn.app.mapreduce.am."} {
		if resource, ok := strings.CutPrefix(name, owner+"resource."); ok {
			return trim(value) != "0" && !slices.Contains([]string{"mb", "memory", "memory-mb", "vcores", "cpu-vcores"}, resource)
		}
	}
	return false
}

// RuntimeVariables starts the names of those by which a NodeManager chooses and sets up a container's runtime.
const RuntimeVariables = "YARN_CONTAINER_RUNTIME_"

// runtimeDemand names a property that would put one of MapReduce's containers in another runtime, or
// another image, than bobbin's get by asking for none. The nodes apply their default to both alike.
func (j *Job) runtimeDemand() string {
	isPlain := func(kind string) bool { return kind == "" || kind == "default" }
	plainByDefault := isPlain(j.Props.Get("yarn.nodemanager.runtime.linux.type"))
	lists := []variableList{masterAdminList, masterList, adminList, phaseList("map")}
	if j.Reduces > 0 {
		lists = append(lists, phaseList("reduce"))
	}
	for _, list := range lists {
		for _, v := range list.read(j.Props) {
			if v.name == RuntimeVariables+"TYPE" && !isPlain(trim(v.value)) || !plainByDefault && strings.HasPrefix(v.name, RuntimeVariables) {
				return v.property
			}
		}
	}
	return ""
}

// inertSettings warns of settings that do not do what they say.
func (j *Job) inertSettings() (warnings []warning) {
	c, r := j.Props, j.Props.Read()
	if name := strings.ToLower(c.Get("mapreduce.framework.name")); name != "yarn" && name != "local" && name != "" {
		warnings = append(warnings, warning{fmt.Sprintf("mapreduce.framework.name is %q, not yarn, so the job runs on this machine", name), true})
	}
	for _, name := range []string{groupingProperty, combinerGroupingProperty} {
		if strings.HasSuffix(c.Get(name), ".KeyFieldBasedComparator") {
			warnings = append(warnings, warning{name + " has no effect, as in Hadoop: KeyFieldBasedComparator groups by the whole key", false})
		}
	}
	for _, s := range []struct {
		name string
		on   bool
	}{
		{"mapreduce.job.reservation.id", c.Get("mapreduce.job.reservation.id") != ""},
		{"mapreduce.task.profile", r.Bool("mapreduce.task.profile", false)},
		{"mapreduce.task.local-fs.write-limit.bytes", r.Int64("mapreduce.task.local-fs.write-limit.bytes", -1) >= 0},
		{"mapreduce.job.local-fs.single-disk-limit.bytes", r.Int64("mapreduce.job.local-fs.single-disk-limit.bytes", -1) >= 0},
	} {
		if s.on {
			warnings = append(warnings, warning{s.name + " has no effect in bobbin; -D bobbin.engine=java runs the job with Hadoop's jar", true})
		}
	}
	return warnings
}
