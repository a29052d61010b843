package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"bobbin/hdfsio"
	"bobbin/internal/format/codec"
)

// A sink is a buffered output file. Its first error sticks, so that callers
// check err once for each record.
type sink struct {
	fs    hdfsio.FS
	dir   string // exists
	name  string // may have folders, which may not
	codec *codec.Codec

	file    io.WriteCloser
	encoder io.WriteCloser
	buf     []byte // a pooled block; nil until the file is created
	written int64
	err     error
	closed  bool
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (s *sink) path() string { return hdfsio.Join(s.dir, s.name) }

// create creates the file unless that has been done.
func (s *sink) create() error {
	if s.buf != nil || s.err != nil {
		return s.err
	}
	// One level at a time, so that an attempt whose folder was removed cannot bring it back.
	for i, c := range s.name {
		if c != '/' {
			continue
		}
		if err := s.fs.Mkdir(hdfsio.Join(s.dir, s.name[:i]), 0); err != nil && !errors.Is(err, fs.ErrExist) {
			s.err = err
			return err
		}
	}
	if s.file, s.err = s.fs.Create(s.path(), 0); s.err != nil {
		return s.err
	}
	if s.codec != nil {
		s.encoder = s.codec.NewWriter(writerFunc(s.writeFile))
	}
	s.buf = blocks.Get().(*[blockSize]byte)[:0]
	return nil
}

func (s *sink) writeFile(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.written += int64(n)
	return n, err
}

func (s *sink) room() int { return cap(s.buf) - len(s.buf) }

// put buffers p, or writes it from where it lies if it is large.
func (s *sink) put(p []byte) {
	if len(p) > s.room() || len(p) >= blockSize/4 {
		if s.flush(); len(p) >= blockSize/4 {
			s.write(p)
			return
		}
	}
	s.buf = append(s.buf, p...)
}

func (s *sink) flush() {
	s.write(s.buf)
	s.buf = s.buf[:0]
}

func (s *sink) write(p []byte) {
	// In pieces, so that no layer below copies a long record whole.
	for len(p) > 0 && s.err == nil {
		piece := p[:min(len(p), 4*blockSize)]
		var err error
		if p = p[len(piece):]; s.encoder != nil {
			_, err = s.encoder.Write(piece)
		} else {
			_, err = s.writeFile(piece)
		}
		s.fail(err)
	}
}

func (s *sink) fail(err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("writing %s: %w", s.path(), err)
	}
}

func (s *sink) BytesWritten() int64 { return s.written }

func (s *sink) Close() error {
	if s.closed {
		return nil
	}
	if s.buf != nil {
		if s.flush(); s.encoder != nil && s.err == nil {
			s.fail(s.encoder.Close())
		}
		s.fail(s.file.Close())
		blocks.Put((*[blockSize]byte)(s.buf[:blockSize]))
	}
	err := s.err
	s.buf, s.closed, s.err = nil, true, cmp.Or(err, fs.ErrClosed)
	return err
}
