package client

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/store/local"
)

// readLocalDirs gives Hadoop's folders if any are named, and otherwise the system's temporary one. A
// site's files name the nodes' disks, so of theirs only those count that this user can write here.
func readLocalDirs(r *conf.Reader) []string {
	for _, setting := range []string{localDirsSetting, "stream.tmpdir", "hadoop.tmp.dir"} {
		var dirs []string
		for _, dir := range r.List(setting) {
			if dir = absolute(dir); r.Given(setting) && (!r.FromSite(setting) || canMakeFoldersIn(dir)) {
				dirs = append(dirs, dir)
			}
		}
		if len(dirs) > 0 {
			return dirs
		}
	}
	return []string{absolute(os.TempDir())}
}

func absolute(dir string) string {
	if hdfsio.IsLocal(dir) {
		dir = hdfsio.LocalPath(dir)
	}
	if full, err := filepath.Abs(dir); err == nil {
		return full
	}
	return dir
}

// canMakeFoldersIn makes none, so a folder that is not there is judged by the nearest above it.
func canMakeFoldersIn(dir string) bool {
	const writeAndEnter = 0o3
	info, err := os.Stat(dir)
	if _, linkErr := os.Lstat(dir); errors.Is(linkErr, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return canMakeFoldersIn(filepath.Dir(dir))
	}
	// Root has access even to /proc, whose mode tells the truth.
	return err == nil && info.IsDir() && info.Mode()&0o222 != 0 && local.Driver{}.Access(context.Background(), dir, writeAndEnter) == nil
}
