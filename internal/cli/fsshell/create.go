package fsshell

import (
	"errors"
	"io"
	"io/fs"
	"strconv"
	"time"

	"bobbin/hdfsio"
	"bobbin/internal/sys/lazy"
)

func mkdir(s *shell, operands []string) error {
	s.eachEvenAbsent(s.expand(operands), s.makeFolder)
	return nil
}

func (s *shell) makeFolder(it item) error {
	switch {
	case it.exists && !it.Dir:
		return problem(it.shown, isNotFolder)
	case s.fs.IsBucket(it.Path):
		return s.markFolder(it)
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
	s.eachEvenAbsent(s.expand(operands), s.makeEmptyFile)
	return nil
}

func (s *shell) makeEmptyFile(it item) error {
	switch {
	case it.Dir:
		return problem(it.shown, isFolder)
	case it.Size > 0:
		return problem(it.shown, "Not a zero-length file")
	case it.exists && s.fs.IsBucket(it.Path):
		return s.write(it, true, func(io.Writer) error { return nil })
	case it.exists:
		return s.fs.SetTimes(it.Path, time.Now(), time.Time{})
	}
	if err := s.needParent(it); err != nil {
		return err
	}
	return s.createEmpty(it)
}

func (s *shell) createEmpty(it item) error {
	w, err := s.fs.Create(it.Path, 0)
	if err != nil {
		return err
	}
	return w.Close()
}

func touch(s *shell, operands []string) error {
	when := time.Now
	if s.has("t") {
		given, err := parseTimestamp(s.options["t"])
		if err != nil {
			return err
		}
		when = func() time.Time { return given }
	}
	s.eachEvenAbsent(s.expand(operands), func(it item) error {
		if !it.exists {
			if err := s.needParent(it); err != nil || s.has("c") {
				return err
			}
			if err := s.createEmpty(it); !errors.Is(err, fs.ErrExist) && (err != nil || !s.has("t")) {
				return err
			}
		}
		if s.keepsNo("times that can be set", it) {
			return nil
		}
		modified := when()
		accessed := modified
		if s.has("a") && !s.has("m") {
			modified = time.Time{}
		} else if s.has("m") && !s.has("a") {
			accessed = time.Time{}
		}
		return s.fs.SetTimes(it.Path, modified, accessed)
	})
	return nil
}

var timestamp = lazy.Pattern{Text: `^(\d{4})(\d\d)(\d\d?):(\d\d)(\d\d)(\d\d?)$`}

// parseTimestamp reads a local time. As in SimpleDateFormat, a field that is too large carries over.
func parseTimestamp(text string) (time.Time, error) {
	fields := timestamp.Get().FindStringSubmatch(text)
	if fields == nil {
		return time.Time{}, usageError("Unable to parse the specified timestamp " + text + ". The expected format is yyyyMMdd:HHmmss")
	}
	n := func(i int) int {
		value, _ := strconv.Atoi(fields[i])
		return value
	}
	return time.Date(n(1), time.Month(n(2)), n(3), n(4), n(5), n(6), 0, time.Local), nil
}
