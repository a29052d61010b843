package hdfsio

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"bobbin/internal/hadoop/fspath"
)

// Glob returns what matches a Hadoop pattern, ordered by path. The syntax is
// * ? [a-z] [^a] [!a] {a,b/c} and \ to escape. No match is no error.
func Glob(fsys FS, pattern string) ([]Info, error) {
	matches, _, err := globber{fsys: fsys, list: fsys.List}.glob(pattern)
	return matches, err
}

type globber struct {
	fsys FS
	list func(dir string) ([]Info, error)
	// check is set for a job's input. It sees each folder in which names are wanted that may not all be there.
	check func(entries []Info, wanted func(name string) bool) error
}

// glob also reports whether the pattern is more than a plain path.
func (g globber) glob(pattern string) (matches []Info, wild bool, err error) {
	if pattern == "" {
		_, err := g.fsys.Qualify(pattern)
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
		start := parsed.Root() + "."
		if strings.HasPrefix(name, "/") {
			start = parsed.Root() + "/"
		}
		if start, err = g.fsys.Qualify(start); err != nil {
			return nil, false, err
		}
		found, err := g.descend(start, elements)
		if err != nil {
			return nil, false, err
		}
		matches = append(matches, found...)
	}
	slices.SortStableFunc(matches, func(a, b Info) int { return strings.Compare(a.Path, b.Path) })
	return matches, wild, nil
}

// descend matches elements below dir, asking only where there is a wildcard.
func (g globber) descend(dir string, elements []element) ([]Info, error) {
	for len(elements) > 0 && elements[0].wildcard == nil {
		dir, elements = Join(dir, elements[0].literal), elements[1:]
	}
	if len(elements) == 0 {
		info, err := g.fsys.Stat(dir)
		if err == nil {
			return []Info{info}, nil
		}
		if err = unlessAbsent(err); err == nil && g.check != nil {
			siblings, _ := g.list(Dir(dir)) // they can only explain the absence
			err = g.check(siblings, func(name string) bool { return name == Base(dir) })
		}
		return nil, err
	}
	entries, err := g.list(dir)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	if g.check != nil {
		if err := g.check(entries, elements[0].wildcard.MatchString); err != nil {
			return nil, err
		}
	}
	var matches []Info
	for _, entry := range entries {
		switch {
		case !elements[0].wildcard.MatchString(Base(entry.Path)):
		case len(elements) == 1:
			matches = append(matches, entry)
		case entry.Dir && (g.check == nil || !IsWorkingFolder(entry.Path)):
			found, err := g.descend(entry.Path, elements[1:])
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
