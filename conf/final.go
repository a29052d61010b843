package conf

import (
	"maps"
	"slices"
	"strings"
)

// siteFinal is a property as a site file has fixed it. It has no Source if it is fixed as unset.
type siteFinal struct {
	property
	markedAt string
}

// holdSiteFinals undoes what the user has set against the site. In Hadoop that happens on the nodes,
// where MRAppMaster and YarnChild lay job.xml over the site's files, so it spares what only the client reads.
func (c *Config) holdSiteFinals() {
	for _, name := range slices.Sorted(maps.Keys(c.siteFinals)) {
		final, now := c.siteFinals[name], c.props[name]
		if now.Source == final.Source || onlyClientReads(name) {
			continue
		}
		if now.Source != SourceDefault && now.Source != "" && trim(now.Value) != trim(final.Value) {
			c.warn("%s (from %s) is ignored, as in Hadoop, because %s marks it final", name, now.Source, final.markedAt)
		}
		if c.props[name] = final.property; final.Source == "" {
			delete(c.props, name)
		}
	}
}

// clientProperties are those that take effect in JobSubmitter, YARNRunner or an input format's getSplits.
// One that ends in a dot stands for all that start so.
var clientProperties = []string{
	"fs.defaultFS", "fs.local.block.size", "mapreduce.framework.name", "yarn.resourcemanager.address", "mapreduce.client.",
	filesProperty, archivesProperty, jarsProperty,

	"mapreduce.job.maps", "mapreduce.job.max.map", "mapreduce.input.fileinputformat.",
	"mapreduce.input.lineinputformat.linespermap", "mapreduce.input.pathFilter.class",

	"mapreduce.job.name", "mapreduce.job.queuename", "mapreduce.job.priority", "mapreduce.job.tags", "mapreduce.job.reservation.id",
	"mapreduce.job.node-label-expression", "mapreduce.job.am.node-label-expression", "mapreduce.am.max-attempts",
	"yarn.app.mapreduce.am.resource.", "yarn.app.mapreduce.am.command-opts", "yarn.app.mapreduce.am.env", "yarn.app.mapreduce.am.env.",

	"mapreduce.job.credentials.", "mapreduce.job.hdfs-servers", "mapreduce.job.hdfs-servers.", "mapreduce.job.send-token-conf",
	"mapreduce.job.complete.cancel.delegation.tokens",
}

func onlyClientReads(name string) bool {
	return slices.ContainsFunc(clientProperties, func(listed string) bool {
		return name == listed || strings.HasSuffix(listed, ".") && strings.HasPrefix(name, listed)
	})
}
