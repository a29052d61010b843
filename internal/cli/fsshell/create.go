package fsshell

import (
	"errors"
	"io/fs"
	"time"

	"bobbin/hdfsio"
)

func mkdir(s *shell, operands []string) error {
	for _, it := range s.expand(operands) {
		s.report(s.makeFolder(it))
	}
	return nil
}

func (s *shell) makeFolder(it item) error {
	switch {
	case it.exists && !it.Dir:
		return problem(it.shown, isNotFolder)
	case s.has("p"):
		return s.fs.MkdirAll(it.Path, 0)
	}
	switch err := s.fs.Mkdir(it.Path, 0); {
	case errors.Is(err, fs.ErrExist):
		return problem(it.shown, exists)
	case errors.Is(err, fs.ErrNotExist):
		return problem(hdfsio.Dir(it.Path), notFound)
	default:
		return err
	}
}

func touchz(s *shell, operands []string) error {
	for _, it := range s.expand(operands) {
		s.report(s.makeEmptyFile(it))
	}
	return nil
}

func (s *shell) makeEmptyFile(it item) error {
	switch {
	case it.Dir:
		return problem(it.shown, isFolder)
	case it.Size > 0:
		return problem(it.shown, "Not a zero-length file")
	case it.exists:
		return s.fs.SetTimes(it.Path, time.Now(), time.Time{})
	}
	if err := s.needParent(it); err != nil {
		return err
	}
	w, err := s.fs.Create(it.Path, 0)
	if err != nil {
		return err
	}
	return w.Close()
}
