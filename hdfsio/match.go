package hdfsio

import (
	"slices"
	"strings"

	"bobbin/internal/hadoop/fspath"
)

// WouldRead reports whether a file, which need not exist, is among what one of a job's inputs stands
// for. Both are qualified. It goes by their names alone, and so knows nothing of links.
func WouldRead(settings Settings, input, file string) bool {
	for path := file; path != Dir(path); path = Dir(path) {
		isHidden := hidden(Info{Path: path})
		if !isHidden && matches(fspath.Parse(input), fspath.Parse(path)) {
			return true
		}
		if !settings.takes(Info{Path: path, Dir: path != file}) {
			return false
		}
	}
	return false
}

// Reaches is WouldRead for whatever a folder may come to hold.
func Reaches(settings Settings, input, dir string) bool {
	pattern, path := fspath.Parse(input), fspath.Parse(dir)
	alternatives, _ := expandBraces(pattern.Name)
	depth := strings.Count(path.Name, "/") + 1
	return WouldRead(settings, input, Join(dir, "part-00000")) || slices.ContainsFunc(alternatives, func(alternative string) bool {
		parts := strings.Split(alternative, "/")
		pattern.Name = strings.Join(parts[:min(depth, len(parts))], "/")
		return matches(pattern, path)
	})
}

// Stem returns the folder above a pattern's first wildcard, or the pattern if it has none.
func Stem(pattern string) string {
	if i := strings.IndexAny(pattern, `*?[{\`); i >= 0 {
		return Dir(pattern[:i] + "x")
	}
	return pattern
}

// WorkingFolderPrefix and an output's name make that of its working folder.
const WorkingFolderPrefix = "_bobbin_"

// IsWorkingFolder reports whether a folder is one that `bobbin run` keeps beside an output. No wildcard
// of an input leads through it, or else OUTPUTS/*/* would read results that are not yet in place.
func IsWorkingFolder(dir string) bool { return strings.HasPrefix(Base(dir), WorkingFolderPrefix) }

// matches is false for a bad pattern, which is reported when it is listed.
func matches(pattern, path fspath.Path) bool {
	alternatives, _ := expandBraces(pattern.Name)
	return pattern.Root() == path.Root() && slices.ContainsFunc(alternatives, func(alternative string) bool {
		return slices.EqualFunc(strings.Split(alternative, "/"), strings.Split(path.Name, "/"), func(part, name string) bool {
			e, err := compileElement(part)
			return err == nil && e.matches(name)
		})
	})
}

// NameMatcher returns a test of whether one name, without its folder, matches a pattern of [Glob].
func NameMatcher(pattern string) (func(name string) bool, error) {
	e, err := compileElement(pattern)
	return e.matches, err
}
