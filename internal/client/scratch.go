package client

import (
	"os"
	"path/filepath"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/staging"
)

// localDirs is where a local job may spill, as a list of absolute paths: where Hadoop would if the
// user has said, and otherwise the system's temporary folder.
func localDirs(props *conf.Config) string {
	dirs := []string{os.TempDir()}
	for _, setting := range []string{"hadoop.tmp.dir", "stream.tmpdir", localDirsSetting} {
		if chosen := props.Read().List(setting); len(chosen) > 0 && props.Source(setting) != conf.SourceDefault {
			dirs = chosen
		}
	}
	for i, dir := range dirs {
		if hdfsio.IsLocal(dir) {
			dir = hdfsio.LocalPath(dir)
		}
		if absolute, err := filepath.Abs(dir); err == nil {
			dirs[i] = absolute
		}
	}
	return strings.Join(dirs, ",")
}

// scratchDirs are a local job's own folders. They follow from its spec, so that they can be removed
// after its process has died.
func scratchDirs(spec *staging.Spec) []string {
	dirs := spec.Props.Read().List(localDirsSetting)
	for i, dir := range dirs {
		dirs[i] = filepath.Join(dir, "bobbin-"+spec.JobID)
	}
	return dirs
}
