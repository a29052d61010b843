package format

import (
	"io"
	"io/fs"
	"sync"
)

// blockSize is the size of a pooled buffer, and the most that is read at once.
const blockSize = 256 << 10

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// A window is the unread part of a stream that is in memory. It moves from a
// pooled block to a large buffer for as long as one record needs that.
type window struct {
	src     io.Reader
	err     error // from src, returned once the data before it is used up
	block   *[blockSize]byte
	large   []byte
	buf     []byte // block or large
	from    int
	to      int   // always short of len(buf), so that a line end can be added
	dropped int64 // the position of buf[0]
}

// reset starts on src, whose first byte has the given position.
func (w *window) reset(src io.Reader, position int64) {
	w.release()
	w.block = blocks.Get().(*[blockSize]byte)
	w.src, w.err, w.buf, w.dropped = src, nil, w.block[:], position
}

func (w *window) release() {
	if w.block != nil {
		blocks.Put(w.block)
	}
	freeLarge(w.large)
	*w = window{err: fs.ErrClosed, dropped: w.position()}
}

func (w *window) data() []byte    { return w.buf[w.from:w.to] }
func (w *window) position() int64 { return w.dropped + int64(w.from) }
func (w *window) skip(n int)      { w.from += n }

// take consumes n bytes that are in the window.
func (w *window) take(n int) []byte {
	w.from += n
	return w.buf[w.from-n : w.from : w.from]
}

// more adds at least one byte to the data, which may move.
func (w *window) more() error {
	if w.err != nil {
		return w.err
	}
	if w.err = w.makeRoom(); w.err != nil {
		return w.err
	}
	for w.err == nil {
		var n int
		n, w.err = w.src.Read(w.buf[w.to:min(len(w.buf)-1, w.to+blockSize)])
		if w.to += n; n > 0 {
			return nil
		}
	}
	return w.err
}

// need reads until there are n bytes. Memory grows only with the data that comes.
func (w *window) need(n int) error {
	for w.to-w.from < n {
		if err := w.more(); err != nil {
			return err
		}
	}
	return nil
}

func (w *window) makeRoom() (err error) {
	data := w.data()
	if len(data) <= blockSize/2 {
		w.buf = w.block[:]
	} else if w.large == nil {
		if w.large, err = growLarge(nil, 4*blockSize); err != nil {
			return err
		}
		w.buf = w.large
	}
	if len(data) > 0 && &data[0] != &w.buf[0] {
		copy(w.buf, data)
	}
	w.dropped, w.from, w.to = w.position(), 0, len(data)
	switch {
	case len(w.buf) == blockSize:
		freeLarge(w.large)
		w.large = nil
	case len(w.large)-w.to < blockSize:
		grown, err := growLarge(w.large, len(w.large)+len(w.large)/4)
		if err != nil {
			return err
		}
		w.large, w.buf = grown, grown
	}
	return nil
}
