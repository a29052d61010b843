package client

import (
	"os"
	"path/filepath"

	"bobbin/conf"
	"bobbin/hdfsio"
)

// localDirs is where a local job may spill, as a list of absolute paths: where Hadoop would if the
// user has said, and otherwise the system's temporary folder.
func localDirs(props *conf.Config) []string {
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
	return dirs
}
