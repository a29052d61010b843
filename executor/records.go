package executor

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	textformat "bobbin/internal/format/text"
	"bobbin/internal/sys/slab"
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
	scanner := textformat.NewLineScanner(stdout, limit)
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

const rawBufferSize = 64 << 10

// rawReader reads the pairs of -io rawbytes.
//
//	length:4 key  length:4 value      big-endian
type rawReader struct {
	src    *bufio.Reader
	limit  int64
	pair   slab.Slab
	length [4]byte
}

func (r *rawReader) next() (key, value []byte, err error) {
	keyEnd, err := r.readField(0)
	if err != nil {
		return nil, nil, err
	}
	end, err := r.readField(keyEnd)
	if errors.Is(err, io.EOF) {
		err = errors.New("it ends after a key")
	}
	if err != nil {
		return nil, nil, err
	}
	return r.pair.Bytes[:keyEnd], r.pair.Bytes[keyEnd:end], nil
}

func (r *rawReader) readField(start int) (end int, err error) {
	if _, err := io.ReadFull(r.src, r.length[:]); err != nil {
		return 0, err
	}
	size := int64(binary.BigEndian.Uint32(r.length[:]))
	if int64(start)+size > r.limit {
		return 0, fmt.Errorf("%q would be a length of %d, more than bobbin.record.max.bytes (%d)", r.length[:], size, r.limit)
	}
	// The buffer grows with the data that comes, not with the length claimed.
	for end = start; end < start+int(size); {
		if end == len(r.pair.Bytes) {
			if err := r.pair.Grow(max(2*end, rawBufferSize), end); err != nil {
				return 0, err
			}
		}
		n, err := r.src.Read(r.pair.Bytes[end:min(len(r.pair.Bytes), start+int(size))])
		if end += n; errors.Is(err, io.EOF) {
			return 0, fmt.Errorf("it ends after %d of a field's %d bytes", end-start, size)
		} else if err != nil {
			return 0, err
		}
	}
	return end, nil
}
