//go:build unix

package shuffle

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestTheNodeManagersGroupCanRead(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	dir := OutputDir(t.TempDir(), mapAttempt(0, 0))
	writeOutput(t, dir, "x")
	for name, want := range map[string]fs.FileMode{"..": 0o750, ".": 0o750, dataName: 0o640, indexName: 0o640} {
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode(), want)
		}
	}
}
