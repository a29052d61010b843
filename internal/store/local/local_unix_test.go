//go:build linux || darwin

package local

import (
	"errors"
	"io/fs"
	"os"
	"testing"
)

func TestRenameByClaim(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.MkdirAll("full/inner", 0o755), os.Mkdir("empty", 0o755), os.WriteFile("a", nil, 0o644), os.WriteFile("b", nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		from, to string
		want     error
	}{{"full", "empty", fs.ErrExist}, {"a", "b", fs.ErrExist}, {"full", "moved", nil}, {"a", "moved/inner/a", nil}, {"a", "c", fs.ErrNotExist}} {
		if err := renameByClaim(c.from, c.to); !errors.Is(err, c.want) {
			t.Errorf("%s to %s: got %v", c.from, c.to, err)
		}
	}
}
