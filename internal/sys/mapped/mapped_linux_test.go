package mapped

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func cachedFile(t *testing.T, content []byte) (file *os.File, mappable bool) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	_, err = unix.Preadv2(int(file.Fd()), [][]byte{{0}}, 0, unix.RWF_NOWAIT)
	return file, err == nil
}

func TestLookGivesTheFilesBytes(t *testing.T) {
	content := bytes.Repeat([]byte("0123456789a"), windowSize/10)
	file, mappable := cachedFile(t, content)
	r := Range{File: file, End: int64(len(content) - 5)}
	defer r.Close()
	for at := int64(3); at < r.End; at += 700_001 {
		var same bool
		if ok := r.Look(at, WorthIt, func(b []byte) { same = bytes.Equal(b, content[at:min(at+WorthIt, r.End)]) }); ok != mappable || ok != same {
			t.Fatalf("at %d: worked %v, same %v", at, ok, same)
		}
	}
}

func TestAFileThatIsCutShortStopsALook(t *testing.T) {
	file, _ := cachedFile(t, make([]byte, WorthIt))
	r := Range{File: file, End: WorthIt}
	defer r.Close()
	if r.Look(0, WorthIt, func(b []byte) {
		_ = file.Truncate(1)
		t.Errorf("it counted %d", bytes.Count(b, []byte{0}))
	}) {
		t.Error("it worked")
	}
}
