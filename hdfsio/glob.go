package hdfsio

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"bobbin/internal/fspath"
)

// Glob returns what matches a Hadoop pattern, ordered by path. The syntax is
// * ? [a-z] [^a] [!a] {a,b/c} and \ to escape. No match is no error.
func Glob(fsys FS, pattern string) ([]Info, error) {
	matches, _, err := glob(fsys, pattern, fsys.List)
	return matches, err
}

// glob reads the folders that hold the matches with listLast, and also reports
// whether the pattern is more than a plain path.
func glob(fsys FS, pattern string, listLast func(string) ([]Info, error)) (matches []Info, wild bool, err error) {
	if pattern == "" {
		_, err := fsys.Qualify(pattern)
		return nil, false, err
	}
	illegal := func(err error) error {
		return fmt.Errorf("illegal file pattern %s: %w (a backslash makes the next character plain)", pattern, err)
	}
	parsed := fspath.Parse(pattern)
	alternatives, err := expandBraces(parsed.Name)
	if err != nil {
		return nil, false, illegal(err)
	}
	wild = len(alternatives) > 1
	for _, name := range alternatives {
		var elements []element
		for part := range strings.SplitSeq(name, "/") {
			e, err := compileElement(part)
			if err != nil {
				return nil, false, illegal(err)
			}
			wild = wild || e.wildcard != nil
			elements = append(elements, e)
		}
		start := "."
		if strings.HasPrefix(name, "/") {
			start = parsed.Root() + "/"
		}
		if start, err = fsys.Qualify(start); err != nil {
			return nil, false, err
		}
		found, err := descend(fsys, start, elements, listLast)
		if err != nil {
			return nil, false, err
		}
		matches = append(matches, found...)
	}
	slices.SortStableFunc(matches, func(a, b Info) int { return strings.Compare(a.Path, b.Path) })
	return matches, wild, nil
}

// descend matches elements below dir, asking only where there is a wildcard.
func descend(fsys FS, dir string, elements []element, listLast func(string) ([]Info, error)) ([]Info, error) {
	for len(elements) > 0 && elements[0].wildcard == nil {
		dir, elements = Join(dir, elements[0].literal), elements[1:]
	}
	if len(elements) == 0 {
		info, err := fsys.Stat(dir)
		if err != nil {
			return nil, unlessAbsent(err)
		}
		return []Info{info}, nil
	}
	last, list := len(elements) == 1, fsys.List
	if last {
		list = listLast
	}
	entries, err := list(dir)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	var matches []Info
	for _, entry := range entries {
		switch {
		case !elements[0].wildcard.MatchString(Base(entry.Path)):
		case last:
			matches = append(matches, entry)
		case entry.Dir:
			found, err := descend(fsys, entry.Path, elements[1:], listLast)
			if err != nil {
				return nil, err
			}
			matches = append(matches, found...)
		}
	}
	return matches, nil
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}
