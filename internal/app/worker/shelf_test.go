package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/internal/app/launch"
	"bobbin/internal/store"
	"bobbin/staging"
)

func TestAShelfKeepsTheLatestCopies(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	files, sources, disk := store.New(t.Context(), conf.New(), nil), t.TempDir(), t.TempDir()
	s := newShelf(&launch.Container{LocalDirs: []string{disk}})
	write := func(name, text string, at int64) staging.Resource {
		path := filepath.Join(sources, name)
		must(os.WriteFile(path, []byte(text), 0o600))
		must(os.Chtimes(path, time.Time{}, time.Unix(at, 0)))
		return staging.Resource{Path: "file:" + filepath.ToSlash(path), Size: int64(len(text)), ModTime: time.Unix(at, 0)}
	}
	take := func(resource staging.Resource, want string) (putBack func()) {
		t.Helper()
		path, putBack, err := s.take(t.Context(), files, resource)
		if got, _ := os.ReadFile(path); err != nil || string(got) != want {
			t.Fatalf("got %q, %v", got, err)
		}
		return putBack
	}
	old := write("script", "old", 1000)
	take(old, "old")()
	current := write("script", "new", 2000)
	take(old, "old")()
	take(current, "new") // and stays in use
	for i := range 2 * mostShelved {
		take(write(fmt.Sprint(i), "x", 1000), "x")()
	}
	if left, _ := os.ReadDir(disk); len(left) != mostShelved+1 {
		t.Errorf("it holds %d copies", len(left))
	}
	if _, _, err := s.take(t.Context(), files, old); err == nil || !strings.Contains(err.Error(), "has changed since the job was submitted") {
		t.Errorf("a file that has changed gives %v", err)
	}
	must(os.Remove(filepath.Join(sources, "script")))
	take(current, "new")
	s.clear()
	if left, _ := os.ReadDir(disk); len(left) > 0 {
		t.Errorf("it leaves %v", left)
	}
}
