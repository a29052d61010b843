package staging_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bobbin/staging"
)

func layoutOf(t *testing.T, shipped ...staging.Placed) *staging.Layout {
	t.Helper()
	layout, err := staging.NewLayout(shipped)
	if err != nil {
		t.Fatal(err)
	}
	return layout
}

func restore(t *testing.T, layout *staging.Layout, dir string) {
	t.Helper()
	if err := layout.Restore(dir); err != nil {
		t.Fatal(err)
	}
}

func here(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func wantShell(t *testing.T, dir, script, want string) {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
	shell.Dir = dir
	if got, err := shell.CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("%s: got %q and %v, want %q", script, got, err, want)
	}
}

func TestArchivesAreSpreadOverTheFolder(t *testing.T) {
	setUp(t, map[string]string{"a/x": "a", "a/y": "a", "a/lib/1": "a", "b/y": "b", "b/z": "b", "b/lib/2": "b", "named": "n"})
	restore(t, layoutOf(t,
		staging.Placed{Link: ".", Path: here(t, "a")}, staging.Placed{Link: ".", Path: here(t, "b")},
		staging.Placed{Link: "x", Path: here(t, "named")}, staging.Placed{Link: "lib/3", Path: here(t, "named")},
	), "task")
	wantShell(t, "task", "cat x y z lib/*; ls ../a/lib", "nababn1\n")
}

func TestATaskLeavesNothingForTheNext(t *testing.T) {
	setUp(t, map[string]string{"start/side": "s", "start/src/map": "m", "start/gone": "g", "start/in": "i", "start/.hidden": "h", "start/lib/own": "o", "shipped": "S"})
	layout := layoutOf(t, staging.Placed{Link: "lib/shipped", Path: here(t, "shipped")}, staging.Placed{Link: "gone", Path: here(t, "shipped")})
	mirror := staging.Mirror{Dir: here(t, "start"), Inputs: map[string]bool{here(t, "start/in"): true}}
	if !mirror.Show(layout) {
		t.Error("a small folder is not shown whole")
	}
	const look = "cat side src/* gone in .hidden lib/*; ls -A | wc -l | tr -d ' '; test -h in; test -h .hidden"
	for _, mischief := range []string{
		"echo more >>side; echo new >src/new; echo new >lib/new; echo >src/map",
		"rm -r gone src in; mkdir in; echo >src; ln -sf /dev/null side",
		"chmod +x side; mv lib moved",
	} {
		restore(t, layout, "task")
		wantShell(t, "task", look, "smSihoS6\n")
		wantShell(t, "task", mischief, "")
		wantShell(t, "start", "cat side src/* gone lib/*", "smgo")
	}
	restore(t, layout, "task")
	wantShell(t, "task", look, "smSihoS6\n")
}

func TestWhatTheJobNamesIsCopiedAndTheLargeRestIsLinked(t *testing.T) {
	large := strings.Repeat("x", 9<<20)
	files := map[string]string{
		"start/large": large, "start/scratch": large, "start/huge": strings.Repeat(large, 5), "start/.buf": "", "start/.other": "",
		"start/map.sh": "cat >scratch; cp scratch .buf; rm tmp/*; cat huge",
	}
	for i := range 300 {
		files[fmt.Sprint("start/many/", i)], files[fmt.Sprint("start/tmp/", i)], files[fmt.Sprint("start/few/", i/5)] = "", "", ""
	}
	setUp(t, files)
	layout, mirror := layoutOf(t), staging.Mirror{Dir: here(t, "start")}
	mirror.Name("sh ./map.sh", nil)
	mirror.Show(layout)
	restore(t, layout, "task")
	wantShell(t, "task", "find . -type l | LC_ALL=C sort; ls many/299", "./.other\n./huge\n./large\n./many\nmany/299\n")
	if !slices.Equal(mirror.Shared, []string{here(t, "start/huge")}) {
		t.Errorf("shared are %q", mirror.Shared)
	}
}

func TestPathsLeadUpFromTheFolder(t *testing.T) {
	setUp(t, map[string]string{"project/job/map": "m", "project/data/side": "s", "other": "o"})
	for i := range 1100 {
		if err := os.Symlink("nowhere", fmt.Sprint("project/", i)); err != nil {
			t.Fatal(err)
		}
	}
	mirror := staging.Mirror{Dir: here(t, "project/job")}
	mirror.Name("cat ../data/side ../job/absent", nil)
	above, parent := mirror.Above()
	top := filepath.Join(t.TempDir(), "top")
	restore(t, above, top)
	work := filepath.Join(top, parent, "task")
	restore(t, layoutOf(t), work)
	wantShell(t, work, "cat ../data/side ../job/map ../../other", "smo")
}
