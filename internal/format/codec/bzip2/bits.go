package bzip2

import (
	"errors"
	"io"
)

// A bitReader gives zeros once its source has ended, so that the inner loops
// need no error checks. Callers ask overrun afterwards.
type bitReader struct {
	src     io.Reader
	err     error
	storage []byte
	unread  []byte
	bits    uint64 // the next bit is the highest
	count   uint
	loaded  int64 // offset in the file of the next byte to enter bits
	padding uint  // zero bits loaded beyond the end
}

func (b *bitReader) reset(src io.Reader, offset int64) {
	if b.storage == nil {
		b.storage = make([]byte, 64<<10)
	}
	*b = bitReader{src: src, storage: b.storage, loaded: offset}
}

func (b *bitReader) refill() {
	for b.count <= 56 {
		for len(b.unread) == 0 && b.err == nil {
			var n int
			n, b.err = b.src.Read(b.storage)
			b.unread = b.storage[:n]
		}
		if len(b.unread) > 0 {
			b.bits |= uint64(b.unread[0]) << (56 - b.count)
			b.unread = b.unread[1:]
		} else {
			b.padding += 8
		}
		b.count += 8
		b.loaded++
	}
}

// read takes up to 56 bits.
func (b *bitReader) read(n uint) uint64 {
	if b.count < n {
		b.refill()
	}
	v := b.bits >> (64 - n)
	b.bits <<= n
	b.count -= n
	return v
}

func (b *bitReader) position() int64 { return 8*b.loaded - int64(b.count) }

func (b *bitReader) overrun() bool { return b.padding > b.count }

// failure explains an overrun at a place where the data may not end.
func (b *bitReader) failure() error {
	if errors.Is(b.err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return b.err
}
