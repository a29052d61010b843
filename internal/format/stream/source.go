package stream

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
	"bobbin/internal/format/codec"
	"bobbin/internal/store"
	"bobbin/internal/store/local"
	"bobbin/internal/sys/mapped"
)

// Unknown is a position that is yet to be found, and lies after every other.
const Unknown = math.MaxInt64

// A Source is an open part of a split, seen through a window.
//
// Positions count plain bytes. In a compressed file they count from wherever
// decompression began, and Start and End are unknown until the first block at
// or after each has been read. Since that is before its data reaches the
// window, they may be compared with any position that the window holds.
type Source struct {
	Window
	FS   hdfsio.FS
	Part hdfsio.Part
	File hdfsio.File

	Codec      *codec.Codec
	Start, End int64
	// PlainOffsets means that the part counts plain bytes even in a compressed file.
	PlainOffsets bool
	Head         []byte // the file's first bytes, once ReadHead has been called

	BytesRead int64
	Skipped   int64 // records
	Given     int64 // bytes of an unfinished line that have left the window

	inPlace     mapped.Range
	needsWindow bool // its lines cannot be had in place

	decoder     io.ReadCloser
	decoded     int64
	isText      bool  // Identify has taken it for text, so what it decompresses to must be too
	midLine     bool  // the last byte read from a plain text file is no LF
	seekOffset  int64 // where the file itself stands
	atFileStart bool  // reading began there
	fileOffset  int64 // of the next read
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// Open opens the part's file. Close follows unless it fails.
func (s *Source) Open(fsys hdfsio.FS) (err error) {
	s.FS = s.Part.Through(fsys)
	if s.File, err = s.FS.Open(s.Part.Path); err != nil {
		return err
	}
	if err = s.CheckVersion(); err != nil {
		_ = s.File.Close()
	}
	return err
}

// CheckVersion comes before and after reading, since a local file can be written in between.
func (s *Source) CheckVersion() error {
	now, known := store.Describe(s.File)
	switch {
	case !known || s.Part.Version == "" || s.Part.Copy != nil:
	case !now.HasVersion(s.Part.Version):
		return fmt.Errorf("%s has been written or replaced since the job was planned; run the job again once it is at rest, or on a copy", s.Part.Path)
	case now.Size == 0 && s.BytesRead > 0:
		return fmt.Errorf("%s holds data although its size is 0, as files in /proc do; run the job on a copy", s.Part.Path)
	case s.midLine && s.fileOffset == now.Size && local.HasWriter(s.File):
		return fmt.Errorf("%s is still open for writing, and ends in the middle of a line; wait for its writer to close it", s.Part.Path)
	}
	return nil
}

// ReadHead keeps what it reads, so that no byte is fetched twice.
func (s *Source) ReadHead() error {
	if s.Head != nil {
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
	s.Head = head
	return nil
}

func (s *Source) readAt(p []byte, offset int64) (int, error) {
	switch {
	case offset < int64(len(s.Head)):
		return copy(p, s.Head[offset:]), nil
	case s.Head != nil && len(s.Head) < headSize:
		return 0, io.EOF
	case offset != s.seekOffset:
		if _, err := s.File.Seek(offset, io.SeekStart); err != nil {
			return 0, err
		}
	}
	n, err := s.File.Read(p)
	s.seekOffset = offset + int64(n)
	return n, onlyBareEOF(err)
}

func onlyBareEOF(err error) error {
	if err != io.EOF && errors.Is(err, io.EOF) { //nolint:errorlint // a connection that broke must not pass for the end of the file
		return errors.New(err.Error())
	}
	return err
}

// fromStart reads the file beside the window.
func (s *Source) fromStart() io.Reader {
	var offset int64
	return readerFunc(func(p []byte) (int, error) {
		n, err := s.readAt(p, offset)
		offset += int64(n)
		return n, err
	})
}

// SeekTo begins reading at an offset of the file.
func (s *Source) SeekTo(offset int64) error {
	offset = max(offset, 0)
	s.closeDecoder()
	s.fileOffset, s.atFileStart, s.decoded = offset, offset == 0, 0
	if file, ok := s.File.(driver.Ranged); ok && s.Part.Length > 0 {
		file.ReadsUntil(s.Part.Offset + s.Part.Length)
	}
	switch {
	case s.Codec == nil:
		s.Start, s.End = s.Part.Offset, s.Part.Offset+s.Part.Length
		s.Reset(readerFunc(s.readFile), offset)
		return nil
	case s.PlainOffsets:
		s.Start, s.End = s.Part.Offset, s.Part.Offset+s.Part.Length
		s.decoder = s.Codec.NewReader(readerFunc(s.readFile))
	case s.Codec.Splittable():
		s.Start, s.End = Unknown, Unknown
		s.decoder = s.Codec.NewSplitReader(nil, readerFunc(s.readFile), offset, s.enterBlock)
	case s.Codec.Indexed(s.Part.Path):
		s.Start, s.End = Unknown, Unknown
		if err := s.enterIndexed(offset); err != nil {
			return err
		}
	case s.Part.Offset > 0: // it was cut before its codec was known, and its first part reads it all
		s.Start, s.End, s.atFileStart = Unknown, Unknown, false
		s.decoder = io.NopCloser(strings.NewReader(""))
	default:
		s.Start, s.End = 0, Unknown
		s.decoder = s.Codec.NewReader(readerFunc(s.readFile))
	}
	if s.Part.Offset == 0 {
		s.Start = 0
	}
	s.Reset(readerFunc(s.readDecoded), 0)
	if s.isText && s.Part.Offset == 0 {
		return s.checkDecoded()
	}
	return nil
}

// SeekBack begins further and further before the part, until the start of the
// file or until align finds a place, not after the part's start, from which
// records are certain to be cut as they are when the whole file is read.
func (s *Source) SeekBack(distance int64, align func() (bool, error)) error {
	for ; ; distance *= 4 {
		if err := s.SeekTo(s.Part.Offset - distance); err != nil || s.atFileStart {
			return err
		}
		found, err := align()
		switch {
		case errors.Is(err, io.EOF) && s.Start == Unknown:
			return io.EOF // no block starts in this part
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case found && s.Position() <= s.Start:
			return nil
		}
	}
}

func (s *Source) readFile(p []byte) (int, error) {
	end := s.Part.Offset + s.Part.Length
	// Little is needed beyond the end, as a rule.
	p = p[:min(int64(len(p)), max(end-s.fileOffset, s.fileOffset-end, 4<<10))]
	// A remote file comes a packet at a time, and each block that is passed on wakes the program.
	var n int
	var err error
	for got := 1; n < len(p) && got > 0 && err == nil; n += got {
		got, err = s.readAt(p[n:], s.fileOffset+int64(n))
	}
	s.fileOffset += int64(n)
	s.BytesRead += int64(n)
	if n > 0 {
		s.midLine = s.isText && s.Codec == nil && p[n-1] != '\n'
	}
	if errors.Is(err, io.EOF) && s.fileOffset < end && (s.Codec == nil || !s.PlainOffsets) {
		err = fmt.Errorf("the file ends at byte %d but had at least %d when the job began", s.fileOffset, end)
	}
	return n, err
}

func (s *Source) readDecoded(p []byte) (int, error) {
	n, err := s.decoder.Read(p)
	s.decoded += int64(n)
	return n, err
}

func (s *Source) enterBlock(offset int64) {
	if offset >= s.Part.Offset {
		s.Start = min(s.Start, s.decoded)
	}
	if offset >= s.Part.Offset+s.Part.Length {
		s.End = min(s.End, s.decoded)
	}
}

// Offset is the position as LineRecordReader reports it: the part's offset in
// the file plus the plain bytes since.
func (s *Source) Offset() int64 {
	if s.Start == Unknown {
		return s.Part.Offset
	}
	return s.Part.Offset + s.Position() - s.Given - s.Start
}

// Done returns how many of the part's bytes are behind the reader.
func (s *Source) Done() int64 {
	at := s.fileOffset
	if s.Codec == nil || s.PlainOffsets {
		at = s.Position()
	}
	return min(max(at-s.Part.Offset, 0), s.Part.Length)
}

func (s *Source) closeDecoder() {
	if s.decoder != nil {
		_ = s.decoder.Close() // only releases memory
		s.decoder = nil
	}
}

// Close releases the buffers and the file.
func (s *Source) Close() error {
	s.Release()
	s.inPlace.Close()
	s.closeDecoder()
	return s.File.Close()
}
