package conf

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed deprecated.txt
	deprecatedTable string
	//go:embed names.txt
	nameTable string
)

// rows yields the lines of an embedded table that are not comments.
func rows(table string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(table) {
			if line = trim(line); line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

var currentNames = sync.OnceValue(func() map[string]string {
	current := make(map[string]string, 256)
	for row := range rows(deprecatedTable) {
		old, name, _ := strings.Cut(row, " ")
		current[old] = name
	}
	return current
})

var oldNames = sync.OnceValue(func() map[string][]string {
	olds := make(map[string][]string, 256)
	for row := range rows(deprecatedTable) {
		old, name, _ := strings.Cut(row, " ")
		olds[name] = append(olds[name], old)
	}
	return olds
})

// canonical returns the name under which a property is kept.
func canonical(name string) string {
	name = trim(name)
	if current, ok := currentNames()[name]; ok {
		return current
	}
	return name
}

// Aliases returns every name of a property: the current one, then the deprecated ones.
func Aliases(name string) []string {
	name = canonical(name)
	return append([]string{name}, oldNames()[name]...)
}

// misspelt returns the real property name that is one typo away from name, or "" if there is none
// or name is itself real.
func misspelt(name string) string {
	if strings.Contains(nameTable, "\n"+name+"\n") {
		return ""
	}
	known := slices.Collect(rows(nameTable))
	for row := range rows(deprecatedTable) {
		old, current, _ := strings.Cut(row, " ")
		known = append(known, current, old)
	}
	for _, d := range defaults {
		known = append(known, d.name)
	}
	if slices.Contains(known, name) {
		return ""
	}
	return nearest(name, known)
}

// nearest returns the first candidate that differs from word only by letter case and one typo.
func nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	for _, candidate := range candidates {
		if gap := len(word) - len(candidate); -1 <= gap && gap <= 1 && oneTypoApart(word, strings.ToLower(candidate)) {
			return candidate
		}
	}
	return ""
}

// oneTypoApart allows one character added, dropped or changed, or two neighbours swapped.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || len(a) <= 1 && len(b) <= 1
}

// IsFrameworks reports whether a property is Hadoop's or bobbin's rather than the job's own.
func IsFrameworks(name string) bool {
	first, _, _ := strings.Cut(name, ".")
	return slices.Contains([]string{
		"bobbin", "dfs", "fs", "hadoop", "io", "ipc", "mapred", "mapreduce", "stream", "user", "yarn", filesProperty, archivesProperty, jarsProperty,
	}, first)
}
