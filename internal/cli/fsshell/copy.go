package fsshell

import (
	"cmp"
	"errors"
	"io"
	"io/fs"

	"bobbin/hdfsio"
)

func cp(s *shell, operands []string) error {
	sources, dst, err := s.destination(operands)
	if err != nil {
		return err
	}
	return s.transfer(s.expand(sources), dst, s.copyTree)
}

func get(s *shell, operands []string) error {
	last := "."
	if n := len(operands); n > 1 {
		operands, last = operands[:n-1], operands[n-1]
	}
	dst, err := s.lookUpLocal(last)
	if err != nil {
		return err
	}
	return s.transfer(s.expand(operands), dst, s.copyTree)
}

func put(s *shell, operands []string) error {
	names, dst, err := s.destination(operands)
	if err != nil {
		return err
	}
	if len(names) == 1 && names[0] == "-" {
		return s.putStdin(dst)
	}
	var sources []item
	for _, name := range names {
		src, err := s.lookUpLocal(name)
		if s.report(err); err == nil {
			sources = append(sources, src)
		}
	}
	return s.transfer(sources, dst, s.copyTree)
}

// putStdin makes missing parents, unlike the copy of a file. Luigi relies on it.
func (s *shell) putStdin(dst item) error {
	target, err := s.target(dst, "-")
	if err == nil && !target.exists {
		err = s.fs.MkdirAll(hdfsio.Dir(target.Path), 0)
	}
	if err != nil {
		return err
	}
	return s.write(target, s.has("f"), func(w io.Writer) error { return s.pour(w, s.stdin) })
}

func (s *shell) copyTree(src, target item) (err error) {
	if src.Dir {
		err = s.copyFolder(src, target)
	} else {
		err = s.read(src, func(file hdfsio.File) error {
			return s.write(target, s.has("f"), func(w io.Writer) error { return s.pour(w, file) })
		})
	}
	if err != nil || !s.has("p") {
		return err
	}
	return cmp.Or(
		s.fs.SetTimes(target.Path, src.ModTime, src.AccessTime),
		s.fs.Chown(target.Path, src.Owner, src.Group),
		s.fs.Chmod(target.Path, src.Mode))
}

func (s *shell) copyFolder(src, target item) error {
	if target.exists && !target.Dir {
		return problem(target.shown, isNotFolder)
	}
	children, err := s.children(src)
	if err != nil {
		return err
	}
	if err := s.fs.MkdirAll(target.Path, 0); err != nil {
		return err
	}
	target.Dir = true
	s.each(children, func(child item) error {
		inner, err := s.target(target, hdfsio.Base(child.Path))
		if err != nil {
			return err
		}
		return s.copyTree(child, inner)
	})
	return nil
}

// write fills a file under a temporary name, and gives it its own when it is whole.
func (s *shell) write(target item, overwrite bool, fill func(io.Writer) error) error {
	if target.exists && (target.Dir || !overwrite) {
		return problem(target.shown, exists)
	}
	temporary := target.Path + "._COPYING_"
	w, err := s.fs.Create(temporary, 0)
	if errors.Is(err, fs.ErrExist) && s.fs.Remove(temporary) == nil { // left by a copy that was killed
		w, err = s.fs.Create(temporary, 0)
	}
	if err != nil {
		return err
	}
	publish := s.fs.Rename
	if overwrite {
		publish = s.fs.Replace
	}
	if err = cmp.Or(fill(w), w.Close()); err == nil {
		err = publish(temporary, target.Path)
	}
	if err == nil {
		s.dropChecksumFile(target.Path)
		return nil
	}
	w.Abort()
	if errors.Is(err, fs.ErrExist) {
		return problem(target.shown, exists)
	}
	return err
}

func getmerge(s *shell, operands []string) error {
	dst, err := s.lookUpLocal(operands[len(operands)-1])
	if err != nil {
		return err
	} else if dst.Dir {
		return problem(dst.shown, isFolder)
	}
	var files []item
	s.each(s.expand(operands[:len(operands)-1]), func(it item) error {
		if !it.Dir {
			files = append(files, it)
			return nil
		}
		children, err := s.children(it)
		files = append(files, children...)
		return err
	})
	if s.failed {
		return nil
	}
	if err := s.fs.MkdirAll(hdfsio.Dir(dst.Path), 0); err != nil {
		return err
	}
	return s.write(dst, true, func(w io.Writer) error {
		for _, it := range files {
			if it.Dir || it.Size == 0 && s.has("skip-empty-file") {
				continue
			}
			err := s.read(it, func(file hdfsio.File) error { return s.pour(w, file) })
			if err == nil && s.has("nl") {
				_, err = io.WriteString(w, "\n")
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
