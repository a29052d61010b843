package internal

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"testing"
)

// A lazy.Pattern that is mistyped would panic only at its first use.
func TestLazyPatternsCompile(t *testing.T) {
	positions, packages, texts := token.NewFileSet(), map[string][]*ast.File{}, map[string][]ast.Expr{}
	eachSource(t, func(_, path string) {
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		dir := filepath.Dir(path)
		packages[dir] = append(packages[dir], file)
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.CompositeLit); ok && literal.Type != nil && types.ExprString(literal.Type) == "lazy.Pattern" {
				texts[dir] = append(texts[dir], literal.Elts[0].(*ast.KeyValueExpr).Value)
			}
		}
	})
	if len(texts) == 0 {
		t.Fatal("none was found")
	}
	for dir, patterns := range texts {
		// A package's own constants need none of its imports.
		config := types.Config{IgnoreFuncBodies: true, Error: func(error) {}}
		own, _ := config.Check(dir, positions, packages[dir], nil)
		for _, pattern := range patterns {
			text, err := types.Eval(positions, own, token.NoPos, types.ExprString(pattern))
			if err != nil || text.Value == nil {
				t.Errorf("%s: its text is not a constant of the package: %v", positions.Position(pattern.Pos()), err)
			} else if _, err := regexp.Compile(constant.StringVal(text.Value)); err != nil {
				t.Errorf("%s: %v", positions.Position(pattern.Pos()), err)
			}
		}
	}
}
