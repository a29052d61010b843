package executor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"bobbin/internal/format"
)

// emitFunc takes one record, which is valid only during the call.
type emitFunc = func(key, value []byte) error

func (s *step) readPairs(next func() (key, value []byte, err error), what string, emit emitFunc) error {
	for {
		key, value, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the output of the %s `%s` is not the %s that the job asks for: %w", s.role, s.name, what, err)
		}
		if err := emit(key, value); err != nil {
			return err
		}
	}
}

// readLines hands on blocks of whole lines, each ending in one LF.
func (s *step) readLines(stdout io.Reader, limit int64, take func(block []byte, lines int) error) error {
	scanner := format.NewLineScanner(stdout, limit)
	defer scanner.Close()
	for {
		block, lines, err := scanner.NextLines()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the output of the %s `%s`: %w", s.role, s.name, err)
		}
		if err := take(block, lines); err != nil {
			return err
		}
	}
}

// rawReader reads the pairs of -io rawbytes.
//
//	length:4 key  length:4 value      big-endian
type rawReader struct {
	src    io.Reader
	limit  int64
	pair   bytes.Buffer
	field  io.LimitedReader
	length [4]byte
}

func (r *rawReader) next() (key, value []byte, err error) {
	r.pair.Reset()
	if err := r.readField(); err != nil {
		return nil, nil, err
	}
	keyLen := r.pair.Len()
	if err = r.readField(); errors.Is(err, io.EOF) {
		err = errors.New("it ends after a key")
	}
	return r.pair.Bytes()[:keyLen], r.pair.Bytes()[keyLen:], err
}

func (r *rawReader) readField() error {
	if _, err := io.ReadFull(r.src, r.length[:]); err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(r.length[:]))
	if int64(r.pair.Len())+size > r.limit {
		return fmt.Errorf("%q would be a length of %d, and a record may have %d bytes", r.length[:], size, r.limit)
	}
	// The buffer grows with the data that comes, not with the length claimed.
	r.field = io.LimitedReader{R: r.src, N: size}
	n, err := r.pair.ReadFrom(&r.field)
	if err == nil && n < size {
		err = fmt.Errorf("it ends after %d of a field's %d bytes", n, size)
	}
	return err
}
