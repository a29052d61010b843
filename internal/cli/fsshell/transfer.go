package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
	"bobbin/internal/hadoop/fspath"
)

// destination splits off the last of several operands, which may be a pattern
// with one match. A lone operand goes to the working folder.
func (s *shell) destination(operands []string) (sources []string, dst item, err error) {
	if len(operands) == 1 {
		dst, err = s.lookUp(".", ".")
		return operands, dst, err
	}
	sources, last := operands[:len(operands)-1], operands[len(operands)-1]
	matches, err := s.glob(last)
	switch {
	case err != nil:
		return nil, dst, err
	case len(matches) == 0:
		return nil, dst, problem(last, notFound)
	case len(matches) > 1:
		return nil, dst, problem(last, "Too many matches")
	}
	return sources, matches[0], nil
}

// meantAsFolder reports whether the path is written as only a folder can be.
func (it item) meantAsFolder() bool {
	name := path.Base(it.shown)
	return strings.HasSuffix(it.shown, "/") || name == "." || name == ".."
}

// needParent refuses an absent path that has no folder to go in.
func (s *shell) needParent(it item) error {
	if !it.meantAsFolder() {
		if parent, err := s.lookUp(hdfsio.Dir(it.Path), ""); err != nil || parent.exists {
			return err
		}
	}
	full := fspath.Parse(it.Path)
	return problem(it.shown, fmt.Sprintf("%s: `%s://%s%s'", notFound, full.Scheme, full.Authority, full.Name))
}

// transfer applies the rules of CommandWithDestination, and gives move each
// source with the name that it is to have.
func (s *shell) transfer(sources []item, dst item, move func(src, target item) error) error {
	switch several := len(sources) > 1; {
	case several && !dst.exists:
		return problem(dst.shown, notFound)
	case several && !dst.Dir:
		return problem(dst.shown, isNotFolder)
	case dst.exists && !dst.Dir && !s.has("f"):
		return problem(dst.shown, exists)
	case !dst.exists:
		if err := s.needParent(dst); err != nil {
			return err
		}
	}
	s.each(sources, func(src item) error {
		target, err := s.target(dst, hdfsio.Base(src.Path))
		if err != nil {
			return err
		}
		switch rest, inside := fspath.Below(src.Path, target.Path); {
		case src.Dir && inside && rest == "":
			return fmt.Errorf("`%s' to `%s': are identical", src.shown, target.Path)
		case src.Dir && inside:
			return fmt.Errorf("`%s' to `%s': is a subdirectory of itself", src.shown, target.shown)
		}
		return move(src, target)
	})
	return nil
}

// target is name inside dst if that is a folder, and otherwise dst itself.
func (s *shell) target(dst item, name string) (item, error) {
	switch {
	case dst.Dir:
		return s.lookUp(hdfsio.Join(dst.Path, name), dst.showChild(name))
	case !dst.exists && dst.meantAsFolder():
		return dst, problem(dst.shown, notFound)
	}
	return dst, nil
}

func mv(s *shell, operands []string) error {
	sources, dst, err := s.destination(operands)
	if err != nil {
		return err
	}
	return s.transfer(s.expand(sources), dst, func(src, target item) error {
		switch err := s.fs.Rename(src.Path, target.Path); {
		case errors.Is(err, driver.ErrCrossFS):
			return problem(src.shown, "Does not match target filesystem")
		case errors.Is(err, fs.ErrExist):
			return problem(target.shown, exists)
		case err != nil:
			return err
		}
		s.dropChecksumFile(src.Path)
		s.dropChecksumFile(target.Path)
		return nil
	})
}
