package staging_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/store"
	"bobbin/staging"
)

func setUp(t *testing.T, files map[string]string) *store.FS {
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return store.New(t.Context(), conf.New(), nil)
}

func find(t *testing.T, files hdfsio.FS, job *conf.Job) []staging.Resource {
	t.Helper()
	found, _, err := staging.Find(files, job.Files, job.Archives)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestARelativePathIsRefusedInAFolderThatIsGone(t *testing.T) {
	files := setUp(t, nil)
	if err := os.Remove(here(t, ".")); err != nil {
		t.Fatal(err)
	}
	if found, _, err := staging.Find(files, []conf.Shipped{{Path: "bin", Link: "bin"}}, nil); err == nil {
		t.Errorf("it ships %v", found)
	}
}

func TestFindNamesTheMistake(t *testing.T) {
	files := setUp(t, map[string]string{"a/x": "1", "b/x": "2"})
	for want, shipped := range map[string][]conf.Shipped{
		"does not exist":      {{Path: "absent", Link: "absent"}},
		"would both be named": {{Path: "a/x", Link: "x"}, {Path: "b/x", Link: "x"}},
		"must lie inside":     {{Path: "a/x", Link: "../x"}},
		"only a folder, or":   {{Path: "a/x", Link: "./"}},
		"would lie inside":    {{Path: "a", Link: "a"}, {Path: "b/x", Link: "a/y"}},
	} {
		if _, _, err := staging.Find(files, shipped, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", shipped, err, want)
		}
	}
	found, warnings, err := staging.Find(files, nil, []conf.Shipped{{Path: "a/x", Link: "x"}, {Path: "a/*", Link: "*"}})
	if err != nil || len(found) != 1 || found[0].Unpack || len(warnings) == 0 {
		t.Errorf("an archive that YARN does not unpack, given twice: %v %v %v", found, warnings, err)
	}
}

func TestNoMemberLeavesItsArchivesFolder(t *testing.T) {
	outside := t.TempDir()
	for name, headers := range map[string][]tar.Header{
		"dots": {{Name: "../../../escaped"}},
		"link": {{Name: "door", Typeflag: tar.TypeSymlink, Linkname: outside}, {Name: "door/escaped"}},
	} {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		for _, header := range headers {
			if err := w.WriteHeader(&header); err != nil {
				t.Fatal(err)
			}
		}
		_ = w.Close()
		files := setUp(t, map[string]string{"a.TAR": archive.String()})
		_, err := staging.Localize(files, find(t, files, &conf.Job{Archives: []conf.Shipped{{Path: "a.TAR", Link: "a"}}}), filepath.Join(outside, name))
		if _, statErr := os.Stat(filepath.Join(outside, "escaped")); err == nil || statErr == nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheCacheUploadsEachContentOnce(t *testing.T) {
	files := setUp(t, map[string]string{"it's $a.py": "one", "dir/b": "two"})
	job := &conf.Job{Files: []conf.Shipped{{Path: "it's $a.py", Link: "it's $a.py"}, {Path: "dir", Link: "dir"}}}
	dir := "file:" + t.TempDir() + "/cache"
	stage := func() (staged []staging.Resource, uploaded bool) {
		var sent atomic.Bool
		cache := &staging.Cache{FS: files, Dir: dir, Progress: func(_, _ int64) { sent.Store(true) }}
		staged, err := cache.Stage(t.Context(), find(t, files, job))
		if err != nil {
			t.Error(err)
		}
		return staged, sent.Load()
	}
	var rivals sync.WaitGroup
	for range 4 {
		rivals.Go(func() { stage() })
	}
	rivals.Wait()
	first, uploaded := stage()
	if uploaded || hdfsio.Base(first[0].Path) != "it_s__a.py" || !first[1].Unpack {
		t.Fatalf("uploaded again: %v; staged as %+v", uploaded, first)
	}
	targets, err := staging.Localize(files, first, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	restore(t, layoutOf(t, targets...), "task")
	for name, want := range map[string]string{"task/it's $a.py": "one", "task/dir/b": "two"} {
		if got, err := os.ReadFile(name); string(got) != want {
			t.Errorf("%s holds %q: %v", name, got, err)
		}
	}

	// Everything ages; then one file changes and the folder is used again.
	for _, resource := range first {
		if err := files.SetTimes(hdfsio.Dir(resource.Path), time.Now().Add(-48*time.Hour), time.Time{}); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile("it's $a.py", []byte("new"), 0o644); err != nil {
		t.Fatal(err)
	}
	second, uploaded := stage()
	if !uploaded || second[0].Path == first[0].Path || second[1] != first[1] {
		t.Fatalf("after an edit: %+v", second)
	}
	if err := (&staging.Cache{FS: files, Dir: dir}).Prune(time.Now().Add(-24 * time.Hour)); err != nil {
		t.Fatal(err)
	}
	entries, _ := files.List(dir)
	if _, err := files.Stat(first[0].Path); err == nil || len(entries) != 2 {
		t.Errorf("after pruning: %+v", entries)
	}
}

func TestTheCacheMendsADamagedEntryAndKeepsAnUnsealedOne(t *testing.T) {
	files := setUp(t, map[string]string{"table": "whole"})
	cache := &staging.Cache{FS: files, Dir: "file:" + t.TempDir()}
	stage := func() (staging.Resource, string) {
		staged, err := cache.Stage(t.Context(), find(t, files, &conf.Job{Files: []conf.Shipped{{Path: "table", Link: "table"}}}))
		if err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(hdfsio.LocalPath(staged[0].Path))
		return staged[0], string(content)
	}
	first, _ := stage()
	for i, content := range []string{"who", "WHOLE", "whole"} {
		written := time.Unix(int64(i), 0)
		if err := errors.Join(os.WriteFile(hdfsio.LocalPath(first.Path), []byte(content), 0o600), files.SetTimes(first.Path, written, written)); err != nil {
			t.Fatal(err)
		}
		if staged, got := stage(); got != "whole" || staged.Size != 5 || staged.ModTime.Equal(written) != (content == "whole") {
			t.Errorf("an entry that held %q has %q, as %+v", content, got, staged)
		}
	}
}

func TestSpecVersions(t *testing.T) {
	for text, want := range map[string]string{`{"version":99,"splits":7}`: "upgrade bobbin", `{}`: "no version", `{"version":1,`: "cannot read"} {
		if _, err := staging.ReadSpec(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAFingerprintStandsForTheContent(t *testing.T) {
	files := setUp(t, nil)
	cache := &staging.Cache{FS: files, Dir: "file:" + t.TempDir() + "/cache"}
	for _, step := range []struct {
		content, fingerprint, want string
		thenDamage                 bool
	}{
		{"one", "a", "one", false},
		{"two", "a", "one", false}, // it is not read
		{"two", "b", "two", false},
		{"longer", "a", "longer", true},
		{"longer", "a", "longer", false},
	} {
		if err := os.WriteFile("build", []byte(step.content), 0o600); err != nil {
			t.Fatal(err)
		}
		resources := find(t, files, &conf.Job{Files: []conf.Shipped{{Path: "build", Link: "build"}}})
		resources[0].Fingerprint = step.fingerprint
		staged, err := cache.Stage(t.Context(), resources)
		if err != nil {
			t.Fatal(err)
		}
		path := hdfsio.LocalPath(staged[0].Path)
		if got, err := os.ReadFile(path); string(got) != step.want {
			t.Errorf("%+v: the cache has %q: %v", step, got, err)
		}
		if step.thenDamage {
			if err := os.Truncate(path, 1); err != nil {
				t.Fatal(err)
			}
		}
	}
}
