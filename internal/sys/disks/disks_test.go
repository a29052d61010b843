package disks

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withFree returns folders that claim so many free bytes.
func withFree(t *testing.T, bytes ...int64) (s Set) {
	free, real := map[string]int64{}, freeSpace
	for _, n := range bytes {
		s = append(s, t.TempDir())
		free[s[len(s)-1]] = n
	}
	freeSpace = func(dir string) (int64, error) {
		if n, ok := free[dir]; ok {
			return n, nil
		}
		return 0, fs.ErrNotExist
	}
	t.Cleanup(func() { freeSpace = real })
	return s
}

// breakDisk makes further writes fail, and leaves what was written readable.
func breakDisk(t *testing.T, f *File) {
	must(t, f.file.Close())
	var err error
	f.file, err = os.Open(f.Path())
	must(t, err)
}

func write(t *testing.T, f *File, text string) {
	t.Helper()
	_, err := f.Write([]byte(text))
	must(t, err)
}

func TestARealDiskHasFreeSpace(t *testing.T) {
	if free := freeNear(filepath.Join(t.TempDir(), "not", "yet")); free <= 0 {
		t.Errorf("%d bytes are free", free)
	}
}

func TestFoldersAreDrawnByFreeSpace(t *testing.T) {
	s, first := withFree(t, 1000, 0, 3000), map[string]int{}
	s[2] = filepath.Join(s[2], "not", "yet")
	for range 10_000 {
		must(t, s.Try(func(dir string) error { first[dir]++; return nil }))
		if roomy := s.draw(2000)[0].dir; roomy != s[2] {
			t.Fatalf("%s was drawn for a file that it cannot hold", roomy)
		}
	}
	if first[s[0]] < 2000 || first[s[0]] > 3000 || first[s[1]] > 0 { // 11 standard deviations
		t.Errorf("%q were drawn %v times", s, first)
	}
	if largest := s.draw(5000); len(largest) != 3 || largest[0].dir != s[2] {
		t.Errorf("a file that fits nowhere is tried on %v", largest)
	}
}

func TestAFolderThatCannotBeMadeIsPassedOver(t *testing.T) {
	s := withFree(t, 1<<40, 0)
	must(t, os.WriteFile(filepath.Join(s[0], "file"), nil, 0o600))
	s[0] = filepath.Join(s[0], "file", "folder")
	f, err := s.Create("x", 0)
	must(t, err)
	defer f.Remove()
	if f.Path() != filepath.Join(s[1], "x") {
		t.Errorf("the file is %s", f.Path())
	}
}

func TestAFileMovesUntilNoDiskIsLeft(t *testing.T) {
	s := withFree(t, 100, 100, 100)
	f, err := s.Create("x", 0)
	must(t, err)
	defer f.Remove()
	write(t, f, "one, dropped")
	must(t, f.Truncate(3))
	for _, text := range []string{" two", " three"} {
		old := f.Path()
		breakDisk(t, f)
		write(t, f, text)
		if _, err := os.Stat(old); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s was left behind: %v", old, err)
		}
	}
	if got, err := os.ReadFile(f.Path()); string(got) != "one two three" || f.Size() != int64(len(got)) {
		t.Errorf("got %q, a size of %d, and %v", got, f.Size(), err)
	}
	breakDisk(t, f)
	if _, err := f.Write([]byte("x")); err == nil || !strings.Contains(err.Error(), f.Path()) {
		t.Errorf("the last disk's failure gave %v", err)
	}
}

func TestAFileThatCannotBeReadBackIsAnError(t *testing.T) {
	s := withFree(t, 100, 100)
	f, err := s.Create("x", 0)
	must(t, err)
	write(t, f, "written")
	must(t, os.Truncate(f.Path(), 2))
	breakDisk(t, f)
	if _, err := f.Write([]byte("x")); err == nil {
		t.Error("part of the file was lost in silence")
	}
	f.Remove()
	for _, dir := range s {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s holds %v", dir, left)
		}
	}
}

func TestTheErrorHasEachDisksOwn(t *testing.T) {
	causes := map[string]error{"a": errors.New("full"), "b": errors.New("dead")}
	if err := (Set{"a", "b"}).Try(func(dir string) error { return causes[dir] }); !errors.Is(err, causes["a"]) || !errors.Is(err, causes["b"]) {
		t.Error(err)
	}
	if _, err := (Set{}).Create("x", 0); err == nil {
		t.Error("a file was made in no folder")
	}
}

func TestOnlyAFileAmongSeveralDisksHasAShare(t *testing.T) {
	s := withFree(t, 80, 80)
	for _, c := range []struct {
		disks int
		more  int64
		want  bool
	}{{2, 6, false}, {2, 7, true}, {1, 1 << 60, false}} {
		f, err := s[:c.disks].Create("x", 0)
		must(t, err)
		if write(t, f, "four"); f.Outgrows(c.more) != c.want {
			t.Errorf("%+v is wrong", c)
		}
		f.Remove()
	}
}
