package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// wings are the project's folders, in the order of docs/architecture.md.
var wings = []string{
	"integration", "internal/sim", "cmd", "internal/cli", "internal/pipeline", "job", "internal/client", "internal/app",
	"executor", "staging", "internal/task", "internal/outcome", "internal/format", "hdfsio", "internal/store",
	"internal/wire", "conf", "internal/hadoop", "internal/sys",
}

func wingOf(path string) int {
	return slices.IndexFunc(wings, func(wing string) bool { return strings.HasPrefix(path+"/", wing+"/") })
}

// eachSource visits the Go files other than tests, which may drive a package from above.
func eachSource(t *testing.T, visit func(name, path string)) {
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != ".." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			visit(strings.TrimPrefix(filepath.ToSlash(path), "../"), path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsPointDown(t *testing.T) {
	eachSource(t, func(name, path string) {
		own := wingOf(name)
		if own < 0 {
			t.Errorf("%s lies in no wing: move it, or add its folder here and to docs/architecture.md", name)
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if other, ours := strings.CutPrefix(imported, "bobbin/"); ours && wingOf(other) < own {
				t.Errorf("%s imports %s, which lies above it", name, other)
			}
		}
	})
}
