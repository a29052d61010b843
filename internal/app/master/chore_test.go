package master

import (
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store"
	"bobbin/internal/store/memory"
	"bobbin/job/stat"
)

// Safe mode can keep a living master from both renaming and removing a draft.
func TestSettlingSweepsTheRecord(t *testing.T) {
	files := store.New(t.Context(), conf.New(), nil)
	files.Mount("memory:", memory.New())
	if err := files.MkdirAll("memory:/job", 0); err != nil {
		t.Fatal(err)
	}
	draft := "memory:/job/" + driver.DraftPrefix + "1"
	file, err := files.Create(draft, 0o600)
	if err != nil || file.Close() != nil {
		t.Fatal(err)
	}
	output := commit.Output{FS: files, Dir: "memory:/out", History: history.Folder{FS: files, Dir: "memory:/job"}}
	done := Settle{onRecord{Output: output}, history.Verdict{Status: stat.Status{State: stat.Failed}}}.Do()
	if left, _ := hdfsio.Exists(files, draft); done.Err != nil || left {
		t.Errorf("the draft is left: %v, after %v", left, done.Err)
	}
}
