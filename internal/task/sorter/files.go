package sorter

import (
	"crypto/rand"
	"fmt"
	"os"
	"sort"

	"bobbin/internal/sys/disks"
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

// spillFile is scratch space that segments are appended to. It is one file, made by the first
// write, or with several disks a row of files, each on a disk of its own choice.
type spillFile struct {
	disks  disks.Set
	parts  []spillPart
	size   int64
	open   *disks.File // the last part, while it takes more
	expect int64       // bytes that the next part should have room for
}

type spillPart struct {
	file  *disks.File
	start int64
}

// begin comes between segments, and has a guess at the size of the next, or 0.
func (s *spillFile) begin(size int64) error {
	s.expect = size
	if file := s.open; file != nil && file.Outgrows(size) {
		s.open = nil
		return file.Close()
	}
	return nil
}

func (s *spillFile) Write(p []byte) (int, error) {
	if s.open == nil {
		file, err := s.disks.Create("spill-"+rand.Text(), s.expect)
		if err != nil {
			return 0, fmt.Errorf("cannot spill: %w", err)
		}
		s.open, s.parts = file, append(s.parts, spillPart{file, s.size})
	}
	n, err := s.open.Write(p)
	s.size += int64(n)
	return n, err
}

// drop takes back the segment that was being written from an offset on.
func (s *spillFile) drop(from int64) error {
	if s.size == from {
		return nil
	}
	written := s.size - from
	s.size = from
	return s.open.Truncate(s.open.Size() - written)
}

// segment describes a range that was written with no begin in it.
func (s *spillFile) segment(from, to int64) Segment {
	if from == to {
		return Segment{}
	}
	part := s.parts[sort.Search(len(s.parts), func(i int) bool { return s.parts[i].start > from })-1]
	return Segment{spill: part.file, Offset: from - part.start, Length: to - from}
}

func (s *spillFile) remove() {
	for _, part := range s.parts {
		part.file.Remove()
	}
	*s = spillFile{disks: s.disks}
}
