package fspath

import "bobbin/internal/sys/lazy"

var ignoredByRouter = lazy.Pattern{Text: `^(.+)(\.COPYING|\._COPYING_.*|\.tmp)$`}

// DraftName is for what will be renamed to name. An HDFS Router may choose a nameservice by a name, and
// a rename stays there, so this is one that it takes for the same (HashResolver.extractTempFileName).
func DraftName(name, tag string) string {
	return ignoredByRouter.Get().ReplaceAllString(name, "$1") + "._COPYING_" + tag
}
