package conf

import (
	_ "embed"
	"iter"
	"strconv"
	"strings"
)

// defaults holds Hadoop's default for each property that bobbin reads, or that site files and
// streaming scripts commonly refer to. Settings that only tune a JVM are left out.
var defaults = []struct{ name, value string }{
	{"dfs.blocksize", "134217728"},
	{"dfs.replication", "3"},
	{"fs.defaultFS", "file:///"},
	{"fs.permissions.umask-mode", "022"},
	{"fs.trash.interval", "0"},
	{"hadoop.security.authentication", "simple"},
	{"hadoop.tmp.dir", "/tmp/hadoop-${user.name}"},
	{"io.file.buffer.size", "4096"},
	{"io.seqfile.compress.blocksize", "1000000"},
	{"mapreduce.am.max-attempts", "2"},
	{"mapreduce.client.submit.file.replication", "10"},
	{"mapreduce.cluster.acls.enabled", "false"},
	{"mapreduce.cluster.local.dir", "${hadoop.tmp.dir}/mapred/local"},
	{"mapreduce.framework.name", "local"},
	{"mapreduce.input.fileinputformat.split.minsize", "0"},
	{"mapreduce.input.lineinputformat.linespermap", "1"},
	{"mapreduce.job.counters.max", "120"},
	{"mapreduce.job.hdfs-servers", "${fs.defaultFS}"},
	{"mapreduce.job.heap.memory-mb.ratio", "0.8"},
	{"mapreduce.job.maps", "2"},
	{"mapreduce.job.maxtaskfailures.per.tracker", "3"},
	{"mapreduce.job.queuename", "default"},
	{"mapreduce.job.reduce.slowstart.completedmaps", "0.05"},
	{"mapreduce.job.reduces", "1"},
	{"mapreduce.job.running.map.limit", "0"},
	{"mapreduce.job.running.reduce.limit", "0"},
	{"mapreduce.map.cpu.vcores", "1"},
	{"mapreduce.map.log.level", "INFO"},
	{"mapreduce.map.maxattempts", "4"},
	{"mapreduce.map.memory.mb", "-1"},
	{"mapreduce.map.output.compress", "false"},
	{"mapreduce.map.output.compress.codec", "org.apache.hadoop.io.compress.DefaultCodec"},
	{"mapreduce.map.sort.spill.percent", "0.80"},
	{"mapreduce.map.speculative", "true"},
	{"mapreduce.output.fileoutputformat.compress", "false"},
	{"mapreduce.output.fileoutputformat.compress.codec", "org.apache.hadoop.io.compress.DefaultCodec"},
	{"mapreduce.output.fileoutputformat.compress.type", "RECORD"},
	{"mapreduce.reduce.cpu.vcores", "1"},
	{"mapreduce.reduce.log.level", "INFO"},
	{"mapreduce.reduce.maxattempts", "4"},
	{"mapreduce.reduce.memory.mb", "-1"},
	{"mapreduce.reduce.shuffle.parallelcopies", "5"},
	{"mapreduce.reduce.speculative", "true"},
	{"mapreduce.shuffle.port", "13562"},
	{"mapreduce.task.io.sort.factor", "10"},
	{"mapreduce.task.io.sort.mb", "100"},
	{"mapreduce.task.timeout", "600000"},
	{"yarn.app.mapreduce.am.resource.cpu-vcores", "1"},
	{"yarn.app.mapreduce.am.resource.mb", "1536"},
	{"yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging"},
	{"yarn.nodemanager.hostname", "0.0.0.0"},
	{"yarn.resourcemanager.address", "${yarn.resourcemanager.hostname}:8032"},
	{"yarn.resourcemanager.hostname", "0.0.0.0"},
	{"yarn.resourcemanager.scheduler.address", "${yarn.resourcemanager.hostname}:8030"},
	{"yarn.resourcemanager.webapp.address", "${yarn.resourcemanager.hostname}:8088"},
}

//go:embed defaulted.txt
var defaultedTable string

// defaultsIn yields each name in one of Hadoop's files of defaults, with its value in quotes.
func defaultsIn(file string) iter.Seq2[string, string] {
	_, section, _ := strings.Cut(defaultedTable, "["+file+"]")
	section, _, _ = strings.Cut(section, "\n\n")
	return func(yield func(string, string) bool) {
		for row := range rows(section) {
			if name, quoted, _ := strings.Cut(row, " "); !yield(name, quoted) {
				return
			}
		}
	}
}

func (c *Config) addDefault(name, value string) {
	if c.Source(name) == "" {
		c.Set(name, value, SourceDefault)
	}
}

func (c *Config) withDefaultsIn(files ...string) *Config {
	all := c.Clone()
	for _, file := range files {
		for name, quoted := range defaultsIn(file) {
			value, _ := strconv.Unquote(quoted)
			all.addDefault(name, value)
		}
	}
	return all
}

// WithAllDefaults returns a copy that also has those of Hadoop's defaults which bobbin has no use for.
func (c *Config) WithAllDefaults() *Config {
	return c.withDefaultsIn("hdfs-default.xml", "yarn-default.xml", "mapred-default.xml", "core-default.xml")
}

// withTaskDefaults returns a copy with what only a task's programs read: the rest of MapReduce's
// defaults, and what Hadoop's client notes in every streaming job. The daemons' defaults would double
// the time that a shell takes to start.
func (c *Config) withTaskDefaults() *Config {
	all := c.withDefaultsIn("mapred-default.xml")
	add := all.addDefault
	add("yarn.nodemanager.recovery.enabled", "false") // one of them refers to it
	add("mapred.mapper.new-api", "false")
	add("mapred.reducer.new-api", "false")
	add("mapreduce.client.genericoptionsparser.used", "true")
	administrators := " "
	if onYARN(c) {
		administrators = "*"
	}
	add("mapred.queue."+c.Get("mapreduce.job.queuename")+".acl-administer-jobs", administrators)
	return all
}
