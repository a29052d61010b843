package conf

import "bobbin/internal/hadoop/fspath"

const historyFolderProperty = "mapreduce.jobhistory.intermediate-done-dir"

// HistoryFolder is where finished jobs are left for the history server.
func (c *Config) HistoryFolder() string {
	r := c.Read()
	return r.String(historyFolderProperty, r.String("yarn.app.mapreduce.am.staging-dir", "")+"/history/done_intermediate")
}

// keepHistoryOn leaves that folder on the site's file system when a job on the site's cluster has another for its
// default, as JobHistoryUtils.ensurePathInDefaultFileSystem does.
func (c *Config) keepHistoryOn(site *Config) {
	same := func(name string) bool { return c.Get(name) == site.Get(name) }
	if !onYARN(c) || !c.Typed("fs.defaultFS") || !site.given("fs.defaultFS") || same("fs.defaultFS") || !same("yarn.resourcemanager.address") {
		return
	}
	if folder, root := fspath.Parse(c.HistoryFolder()), fspath.Parse(site.Get("fs.defaultFS")); folder.Scheme == "" && folder.Authority == "" && folder.IsAbs() {
		folder.Scheme, folder.Authority = root.Scheme, root.Authority
		c.Set(historyFolderProperty, folder.String(), SourceDefault)
	}
}
