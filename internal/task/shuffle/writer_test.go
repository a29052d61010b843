package shuffle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDataAndIndexEndOnADiskThatTakesBoth(t *testing.T) {
	payload := strings.Repeat("x", 2*writeSize)
	for _, blocked := range []string{dataName, indexName} {
		for range 20 { // either disk may be drawn first
			bad, good := t.TempDir(), filepath.Join(t.TempDir(), "new")
			check(t, os.MkdirAll(filepath.Join(bad, blocked+unfinished, "in the way"), 0o700))
			w := Create([]string{bad, good}, 0, nil)
			for range 2 {
				w.Begin()
				_, err := w.Write([]byte(payload))
				check(t, err)
				check(t, w.End())
			}
			check(t, w.Commit())
			if left, _ := os.ReadDir(bad); w.Dir() != good || len(left) != 1 {
				t.Fatalf("the output is in %s, and the bad disk holds %v", w.Dir(), left)
			}
			newReducer(Location{Dir: good}).expectNoBlame(t, newTestFetcher(t), payload)
		}
	}
}
