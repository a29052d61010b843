package fspath

import "regexp"

var ignoredByRouter = regexp.MustCompile(`^(.+)(\.COPYING|\._COPYING_.*|\.tmp)$`)

// DraftName is for what will be renamed to name. An HDFS Router may choose a nameservice by a name, and
// a rename stays there, so this is one that it takes for the same (HashResolver.extractTempFileName).
func DraftName(name, tag string) string {
	return ignoredByRouter.ReplaceAllString(name, "$1") + "._COPYING_" + tag
}
