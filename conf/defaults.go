package conf

import (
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

// withTaskDefaults returns a copy with what only a task's programs read: the rest of MapReduce's
// defaults, and what Hadoop's client notes in every streaming job.
func (c *Config) withTaskDefaults() *Config {
	all := c.Clone()
	add := func(name, value string) {
		if all.Source(name) == "" {
			all.Set(name, value, SourceDefault)
		}
	}
	for row := range rows(defaultedTable) {
		name, quoted, _ := strings.Cut(row, " ")
		if value, err := strconv.Unquote(quoted); err == nil {
			add(name, value)
		}
	}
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
