package typedbytes

import (
	"errors"
	"fmt"
	"io"

	"bobbin/internal/sys/slab"
)

// Reader cuts a stream into pairs of values.
type Reader struct {
	src     io.Reader
	srcErr  error
	limit   int64
	buf     []byte
	large   slab.Slab // holds buf once a pair has outgrown the first buffer
	start   int       // of the unread part of buf
	offset  int64     // of that part in the stream
	scanner scanner
}

// NewReader returns a Reader that refuses a pair of more than limit bytes.
// It must be closed.
func NewReader(src io.Reader, limit int64) *Reader {
	return &Reader{src: src, limit: limit, buf: make([]byte, 0, 128<<10)}
}

// Next returns a key and a value, type codes included, which are valid until
// the next call. The error is io.EOF if the stream ends between pairs.
func (r *Reader) Next() (key, value []byte, err error) {
	r.scanner = scanner{pending: r.scanner.pending[:0]}
	if err := r.scanTo(1); err != nil {
		return nil, nil, err
	}
	keyEnd := r.scanner.end
	if err := r.scanTo(2); err != nil {
		return nil, nil, err
	}
	pair := r.buf[r.start:][:r.scanner.end]
	r.start += len(pair)
	r.offset += int64(len(pair))
	return pair[:keyEnd], pair[keyEnd:], nil
}

// Close frees the memory of the pairs.
func (r *Reader) Close() {
	r.buf = nil
	r.large.Free()
}

func (r *Reader) scanTo(values int) error {
	for {
		data := r.buf[r.start:]
		err := r.scanner.scan(data, values)
		switch {
		case r.scanner.end > r.limit:
			err = fmt.Errorf("a pair claims %d bytes, more than bobbin.record.max.bytes (%d)", r.scanner.end, r.limit)
		case err == nil:
			return nil
		case !errors.Is(err, ErrShort):
		case r.srcErr == nil:
			r.fill()
			continue
		case len(data) == 0 || !errors.Is(r.srcErr, io.EOF):
			return r.srcErr
		}
		return fmt.Errorf("expected a typed bytes key and value at byte %d, found %q: %w; other output belongs on stderr",
			r.offset, data[:min(len(data), 40)], err)
	}
}

// fill grows the buffer with the data that comes, never by a claimed length.
func (r *Reader) fill() {
	if r.start > 0 {
		r.buf, r.start = r.buf[:copy(r.buf, r.buf[r.start:])], 0
	}
	if len(r.buf) == cap(r.buf) {
		var larger slab.Slab
		if r.srcErr = larger.Grow(2*len(r.buf), 0); r.srcErr != nil {
			return
		}
		r.buf = append(larger.Bytes[:0], r.buf...)
		r.large.Free()
		r.large = larger
	}
	n, err := r.src.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf, r.srcErr = r.buf[:len(r.buf)+n], err
}
