package internal

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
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
	"executor", "staging", "internal/task", "internal/outcome", "job/stat", "internal/format", "hdfsio", "internal/store",
	"hdfsio/driver", "internal/wire", "conf", "job/counters", "job/ids", "internal/hadoop", "internal/sys",
}

// wingOf is the last that holds path, since a wing that lies in another's folder comes after it.
func wingOf(path string) int {
	for i, wing := range slices.Backward(wings) {
		if strings.HasPrefix(path+"/", wing+"/") {
			return i
		}
	}
	return -1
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

// An outside program can name no type of an internal package, so none may show in a public one's API.
func TestPublicTypesAreNotMadeOfInternalOnes(t *testing.T) {
	eachSource(t, func(name, path string) {
		if strings.HasPrefix(name, "internal/") || strings.HasPrefix(name, "cmd/") || strings.HasPrefix(name, "integration/") {
			return
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		internal := map[string]bool{}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			internal[filepath.Base(imported)] = strings.HasPrefix(imported, "bobbin/internal/")
		}
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				return node.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"))
			case *ast.BlockStmt, *ast.ValueSpec:
				return false
			case *ast.SelectorExpr:
				if internal[types.ExprString(node.X)] {
					t.Errorf("%s exports something made of %s", name, types.ExprString(node))
				}
			}
			return true
		})
	})
}
