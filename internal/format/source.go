package format

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"bobbin/hdfsio"
	"bobbin/internal/format/codec"
	"bobbin/internal/store"
	"bobbin/internal/store/local"
)

const unknown = math.MaxInt64

// A source is an open part of a split, seen through a window.
//
// Positions count plain bytes. In a compressed file they count from wherever
// decompression began, and start and end are unknown until the first block at
// or after each has been read. Since that is before its data reaches the
// window, they may be compared with any position that the window holds.
type source struct {
	window
	fs   hdfsio.FS
	part hdfsio.Part
	file hdfsio.File

	codec      *codec.Codec
	decoder    io.ReadCloser
	decoded    int64
	start, end int64
	// plainOffsets means that the part counts plain bytes even in a compressed file.
	plainOffsets bool

	head       []byte // the file's first bytes, once readHead has been called
	isText     bool   // identify has taken it for text, so what it decompresses to must be too
	midLine    bool   // the last byte read from a plain text file is no LF
	seekOffset int64  // where the file itself stands

	atFileStart bool  // reading began there
	fileOffset  int64 // of the next read
	bytesRead   int64
	skipped     int64
	given       int64 // bytes of an unfinished line that have left the window
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// open opens the part's file. close follows unless it fails.
func (s *source) open(fsys hdfsio.FS) (err error) {
	s.fs = fsys
	if s.file, err = fsys.Open(s.part.Path); err != nil {
		return err
	}
	if err = s.checkVersion(); err != nil {
		_ = s.file.Close()
	}
	return err
}

// checkVersion comes before and after reading, since a local file can be written in between.
func (s *source) checkVersion() error {
	now, known := store.Describe(s.file)
	switch {
	case !known || s.part.Version == "":
	case now.Version() != s.part.Version:
		return fmt.Errorf("%s has been written or replaced since the job was planned; run the job again once it is at rest, or on a copy", s.part.Path)
	case now.Size == 0 && s.bytesRead > 0:
		return fmt.Errorf("%s holds data although its size is 0, as files in /proc do; run the job on a copy", s.part.Path)
	case s.midLine && s.fileOffset == now.Size && local.HasWriter(s.file):
		return fmt.Errorf("%s is still open for writing, and ends in the middle of a line; wait for its writer to close it", s.part.Path)
	}
	return nil
}

// readHead keeps what it reads, so that no byte is fetched twice.
func (s *source) readHead() error {
	if s.head != nil {
		return nil
	}
	head := make([]byte, 0, headSize)
	for len(head) < headSize {
		n, err := s.readAt(head[len(head):headSize], int64(len(head)))
		if head = head[:len(head)+n]; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	s.head = head
	return nil
}

func (s *source) readAt(p []byte, offset int64) (int, error) {
	switch {
	case offset < int64(len(s.head)):
		return copy(p, s.head[offset:]), nil
	case s.head != nil && len(s.head) < headSize:
		return 0, io.EOF
	case offset != s.seekOffset:
		if _, err := s.file.Seek(offset, io.SeekStart); err != nil {
			return 0, err
		}
	}
	n, err := s.file.Read(p)
	s.seekOffset = offset + int64(n)
	if err != io.EOF && errors.Is(err, io.EOF) { //nolint:errorlint // a connection that broke must not pass for the end of the file
		return n, errors.New(err.Error())
	}
	return n, err
}

// seek begins reading at an offset of the file.
func (s *source) seek(offset int64) error {
	offset = max(offset, 0)
	s.closeDecoder()
	s.fileOffset, s.atFileStart, s.decoded = offset, offset == 0, 0
	switch {
	case s.codec == nil:
		s.start, s.end = s.part.Offset, s.part.Offset+s.part.Length
		s.reset(readerFunc(s.readFile), offset)
		return nil
	case s.plainOffsets:
		s.start, s.end = s.part.Offset, s.part.Offset+s.part.Length
		s.decoder = s.codec.NewReader(readerFunc(s.readFile))
	case s.codec.Splittable():
		s.start, s.end = unknown, unknown
		s.decoder = s.codec.NewSplitReader(readerFunc(s.readFile), offset, s.enterBlock)
	case s.part.Offset > 0: // it was cut before its codec was known, and its first part reads it all
		s.start, s.end, s.atFileStart = unknown, unknown, false
		s.decoder = io.NopCloser(strings.NewReader(""))
	default:
		s.start, s.end = 0, unknown
		s.decoder = s.codec.NewReader(readerFunc(s.readFile))
	}
	if s.part.Offset == 0 {
		s.start = 0
	}
	s.reset(readerFunc(s.readDecoded), 0)
	if s.isText && s.part.Offset == 0 {
		return s.checkDecoded()
	}
	return nil
}

// seekBack begins further and further before the part, until the start of the
// file or until align finds a place, not after the part's start, from which
// records are certain to be cut as they are when the whole file is read.
func (s *source) seekBack(distance int64, align func() (bool, error)) error {
	for ; ; distance *= 4 {
		if err := s.seek(s.part.Offset - distance); err != nil || s.atFileStart {
			return err
		}
		found, err := align()
		switch {
		case errors.Is(err, io.EOF) && s.start == unknown:
			return io.EOF // no block starts in this part
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case found && s.position() <= s.start:
			return nil
		}
	}
}

func (s *source) readFile(p []byte) (int, error) {
	end := s.part.Offset + s.part.Length
	// Little is needed beyond the end, as a rule.
	n, err := s.readAt(p[:min(int64(len(p)), max(end-s.fileOffset, s.fileOffset-end, 4<<10))], s.fileOffset)
	s.fileOffset += int64(n)
	s.bytesRead += int64(n)
	if n > 0 {
		s.midLine = s.isText && s.codec == nil && p[n-1] != '\n'
	}
	if errors.Is(err, io.EOF) && s.fileOffset < end && (s.codec == nil || !s.plainOffsets) {
		err = fmt.Errorf("the file ends at byte %d but had at least %d when the job began", s.fileOffset, end)
	}
	return n, err
}

func (s *source) readDecoded(p []byte) (int, error) {
	n, err := s.decoder.Read(p)
	s.decoded += int64(n)
	return n, err
}

func (s *source) enterBlock(offset int64) {
	if offset >= s.part.Offset {
		s.start = min(s.start, s.decoded)
	}
	if offset >= s.part.Offset+s.part.Length {
		s.end = min(s.end, s.decoded)
	}
}

// offset is the position as LineRecordReader reports it: the part's offset in
// the file plus the plain bytes since.
func (s *source) offset() int64 {
	if s.start == unknown {
		return s.part.Offset
	}
	return s.part.Offset + s.position() - s.given - s.start
}

// done returns how many of the part's bytes are behind the reader.
func (s *source) done() int64 {
	at := s.fileOffset
	if s.codec == nil || s.plainOffsets {
		at = s.position()
	}
	return min(max(at-s.part.Offset, 0), s.part.Length)
}

func (s *source) closeDecoder() {
	if s.decoder != nil {
		_ = s.decoder.Close() // only releases memory
		s.decoder = nil
	}
}

func (s *source) close() error {
	s.release()
	s.closeDecoder()
	return s.file.Close()
}
