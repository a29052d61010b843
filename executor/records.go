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

// splitLines cuts each line as TextOutputReader does: the key ends at the
// keyFields-th separator, and without one the whole line is the key.
func (s *step) splitLines(block []byte, emit emitFunc) error {
	if s.output == keyOnlyText {
		return emitKeys(block, emit)
	}
	separator := s.outputSeparator
	for len(block) > 0 {
		// The search runs on past the line's end, to pass over at once the
		// lines that have no separator.
		first := bytes.IndexByte(block, separator[0])
		if first < 0 {
			return emitKeys(block, emit)
		}
		end := bytes.IndexByte(block, '\n')
		for ; end < first; end = bytes.IndexByte(block, '\n') {
			if err := emit(block[:end], nil); err != nil {
				return err
			}
			block, first = block[end+1:], first-end-1
		}
		key, value := block[:end], []byte(nil)
		if len(separator) > 1 || s.keyFields > 1 || first == end {
			first = nthSeparator(key, separator, s.keyFields)
		}
		if first >= 0 {
			key, value = block[:first], block[first+len(separator):end]
		}
		if err := emit(key, value); err != nil {
			return err
		}
		block = block[end+1:]
	}
	return nil
}

func emitKeys(block []byte, emit emitFunc) error {
	for len(block) > 0 {
		end := bytes.IndexByte(block, '\n')
		if err := emit(block[:end], nil); err != nil {
			return err
		}
		block = block[end+1:]
	}
	return nil
}

// nthSeparator returns where the nth separator starts, or -1.
func nthSeparator(line, separator []byte, n int) int {
	for from := 0; ; n-- {
		at := bytes.Index(line[from:], separator)
		if at < 0 {
			return -1
		}
		if n == 1 {
			return from + at
		}
		from += at + len(separator)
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
