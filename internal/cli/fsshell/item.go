package fsshell

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/hdfsio"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/sys/lazy"
)

// An item is a path that a command works on. Only Path is set if it is absent.
type item struct {
	hdfsio.Info
	shown  string // in the manner that the user wrote it
	exists bool
	parent *item // in whose listing it was
}

// lookUp describes a path, without taking it for a pattern.
func (s *shell) lookUp(path, shown string) (item, error) {
	qualified, err := s.fs.Qualify(path)
	if err != nil {
		return item{}, err
	}
	info, err := s.fs.Stat(qualified)
	if errors.Is(err, fs.ErrNotExist) && s.isOwnTaskFolder(qualified) {
		info, err = hdfsio.Info{Path: qualified, Dir: true, Mode: 0o777}, nil
	} else if errors.Is(err, fs.ErrNotExist) {
		return item{Info: hdfsio.Info{Path: qualified}, shown: shown}, nil
	}
	return item{Info: dated(info), shown: shown, exists: err == nil}, err
}

// lookUpLocal is lookUp for a path that is local unless it has a scheme.
func (s *shell) lookUpLocal(arg string) (item, error) {
	if fspath.Parse(arg).Scheme != "" {
		return s.lookUp(arg, arg)
	}
	abs, err := filepath.Abs(arg)
	if err != nil {
		return item{}, err
	}
	return s.lookUp("file:"+fspath.Parse(abs).Name, arg)
}

// expandWildcards does for local operands what no shell does on Windows. Names there cannot hold * or ?.
func expandWildcards(operands []string) (names []string) {
	for _, operand := range operands {
		var matches []string
		if fspath.OnWindows && strings.ContainsAny(operand, "*?") {
			matches, _ = filepath.Glob(strings.ReplaceAll(operand, "[", "[[]")) // a bad pattern is a missing file
		}
		if names = append(names, matches...); matches == nil {
			names = append(names, operand)
		}
	}
	return names
}

var escaped = lazy.Pattern{Text: `\\(.)`}

// glob is PathData.expandAsGlob: a plain path gives one item even if it is absent.
func (s *shell) glob(arg string) ([]item, error) {
	if fspath.OnWindows && strings.Contains(arg, `\`) {
		arg = fspath.Parse(arg).String()
	}
	if !strings.ContainsAny(escaped.Get().ReplaceAllString(arg, ""), "*?[{") {
		plain := escaped.Get().ReplaceAllString(arg, "$1")
		it, err := s.lookUp(plain, plain)
		if it.exists {
			it.shown, err = s.respell(arg, it.Path)
		}
		return []item{it}, err
	}
	matches, err := hdfsio.Glob(s.fs, arg)
	if err != nil {
		return nil, err
	}
	var items []item
	for _, match := range slices.DeleteFunc(matches, hdfsio.IsChecksumFile) {
		shown, err := s.respell(arg, match.Path)
		if err != nil {
			return nil, err
		}
		items = append(items, item{Info: dated(match), shown: shown, exists: true})
	}
	return items, nil
}

// respell writes a qualified path with as much of a prefix as arg has.
func (s *shell) respell(arg, qualified string) (string, error) {
	typed, name := fspath.Parse(arg), fspath.Parse(qualified).Name
	switch {
	case typed.Scheme != "":
		return typed.Scheme + "://" + typed.Authority + name, nil
	case typed.IsAbs():
		return name, nil
	}
	dir, err := s.fs.Qualify(".")
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(fspath.Parse(dir).Name, name)
	return filepath.ToSlash(relative), err
}

// expand globs every operand before any is worked on, as Hadoop does.
func (s *shell) expand(operands []string) []item {
	var all []item
	for _, arg := range operands {
		items, err := s.glob(arg)
		if s.report(err); err != nil {
			continue
		}
		if len(items) == 0 {
			s.report(problem(arg, notFound))
		}
		all = append(all, items...)
	}
	return all
}

// each visits the items that exist, and reports the others and visit's errors.
func (s *shell) each(items []item, visit func(item) error) {
	for _, it := range items {
		switch {
		case s.stopped():
			return
		case it.exists:
			s.report(visit(it))
		default:
			s.report(problem(it.shown, notFound))
		}
	}
}

// eachEvenAbsent is each for the commands that make their operands.
func (s *shell) eachEvenAbsent(items []item, visit func(item) error) {
	for _, it := range items {
		if !s.stopped() {
			s.report(visit(it))
		}
	}
}

// walk is each over the operands and, if recursive, over everything below them.
func (s *shell) walk(operands []string, recursive bool, visit func(item) error) {
	if recursive {
		s.readsTrees()
	}
	var descend func(item) error
	descend = func(it item) error {
		if err := visit(it); err != nil || !it.Dir || !recursive {
			return err
		}
		children, err := s.children(it)
		s.each(children, descend)
		return err
	}
	s.each(s.expand(operands), descend)
}

func (s *shell) children(dir item) ([]item, error) {
	for above := dir.parent; dir.Link && above != nil; above = above.parent {
		if sameFile(dir, *above) {
			return nil, problem(dir.shown, "Is a link to a folder that holds it")
		}
	}
	entries, err := s.fs.List(dir.Path)
	var items []item
	for _, entry := range slices.DeleteFunc(entries, hdfsio.IsChecksumFile) {
		items = append(items, item{dated(entry), dir.showChild(hdfsio.Base(entry.Path)), true, &dir})
	}
	return items, err
}

func (it item) showChild(name string) string {
	if it.shown == "." {
		return name
	}
	return strings.TrimSuffix(it.shown, "/") + "/" + name
}

// dropChecksumFile keeps Hadoop from checking a local file against what was there before.
func (s *shell) dropChecksumFile(path string) {
	if hdfsio.IsLocal(path) {
		_ = s.fs.Remove(checksumFileOf(path)) // there is seldom one
	}
}

func checksumFileOf(path string) string {
	return hdfsio.Join(hdfsio.Dir(path), "."+hdfsio.Base(path)+".crc")
}

func orWorkingFolder(operands []string) []string {
	if len(operands) == 0 {
		return []string{"."}
	}
	return operands
}
