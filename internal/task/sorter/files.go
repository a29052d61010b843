package sorter

import (
	"fmt"
	"os"
)

// maxOpenFiles is how many files one merge keeps open. It reopens the others
// for each block.
const maxOpenFiles = 32

// openFiles reads ranges of any number of files with few descriptors.
type openFiles map[string]*os.File

func (o openFiles) readAt(path string, p []byte, offset int64) error {
	f := o[path]
	if f == nil {
		var err error
		if f, err = os.Open(path); err != nil {
			return err
		}
		if len(o) < maxOpenFiles {
			o[path] = f
		} else {
			defer f.Close()
		}
	}
	_, err := f.ReadAt(p, offset)
	return err
}

func (o openFiles) close() {
	for _, f := range o {
		f.Close()
	}
	clear(o)
}

// spillFile is a scratch file that segments are appended to. It is made by
// the first write.
type spillFile struct {
	dir  string
	file *os.File
	size int64
}

func (s *spillFile) create() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "spill-"); err != nil {
			return fmt.Errorf("cannot spill: %w", err)
		}
	}
	return nil
}

func (s *spillFile) Write(p []byte) (int, error) {
	if err := s.create(); err != nil {
		return 0, err
	}
	n, err := s.file.Write(p)
	s.size += int64(n)
	return n, err
}

// segment describes a range that was written.
func (s *spillFile) segment(from, to int64) Segment {
	if from == to {
		return Segment{}
	}
	return Segment{Path: s.file.Name(), Offset: from, Length: to - from}
}

func (s *spillFile) remove() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
		s.file, s.size = nil, 0
	}
}
