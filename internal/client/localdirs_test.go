package client

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestASitesLocalFoldersCountOnlyIfTheyCanBeWritten(t *testing.T) {
	dir := t.TempDir()
	file, closed, dangling, fresh := filepath.Join(dir, "file"), filepath.Join(dir, "closed"), filepath.Join(dir, "link"), filepath.Join(dir, "new", "local")
	if os.WriteFile(file, nil, 0o600) != nil || os.Mkdir(closed, 0o500) != nil || os.Symlink("unmounted", dangling) != nil {
		t.Fatal("cannot make the folders")
	}
	for _, c := range []struct{ name, value, want string }{
		{localDirsSetting, file + "/mapred," + closed + "/mapred," + dangling + "/mapred", os.TempDir()},
		{localDirsSetting, closed + ", file://" + fresh, fresh},
		{"hadoop.tmp.dir", closed, os.TempDir()},
	} {
		if got := readLocalDirs(siteWith(t, c.name, c.value).Read()); !slices.Equal(got, []string{filepath.Clean(c.want)}) {
			t.Errorf("%s=%s: got %q, want %s", c.name, c.value, got, c.want)
		}
	}
	if _, err := os.Stat(filepath.Dir(fresh)); err == nil {
		t.Error("reading the setting made a folder")
	}
	props := siteWith(t, localDirsSetting, fresh)
	props.Set(localDirsSetting, closed, "-D")
	if got := readLocalDirs(props.Read()); !slices.Equal(got, []string{closed}) {
		t.Errorf("the user's own folder was passed over for %q", got)
	}
}
