package staging_test

import (
	"os"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/staging"
)

func TestEachFurtherNameGetsACopyOfItsOwn(t *testing.T) {
	files := setUp(t, map[string]string{"a": "same", "other/a": "same"})
	cache := &staging.Cache{FS: files, Dir: "file:" + t.TempDir()}
	job := &conf.Job{Files: []conf.Shipped{{Path: "a", Link: "x"}, {Path: "a", Link: "y"}, {Path: "other/a", Link: "z"}}}
	staged, err := cache.Stage(t.Context(), find(t, files, job))
	if err == nil {
		twice := find(t, files, &conf.Job{Files: []conf.Shipped{{Path: "a", Link: "p"}, {Path: "a", Link: "q"}}})
		staged, err = cache.Separate(t.Context(), append(staged, twice...))
	}
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"a", "2-a", "3-a", "a", "5-a"} {
		content, _ := os.ReadFile(hdfsio.LocalPath(staged[i].Path))
		if hdfsio.Base(staged[i].Path) != want || staged[i].Link != "xyzpq"[i:i+1] || string(content) != "same" {
			t.Errorf("%+v holds %q", staged[i], content)
		}
	}
}
