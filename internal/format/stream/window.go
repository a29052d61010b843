package stream

import (
	"io"
	"io/fs"
	"sync"
)

// BlockSize is the size of a pooled buffer, and the most that is read at once.
const BlockSize = 256 << 10

var blocks = sync.Pool{New: func() any { return new([BlockSize]byte) }}

// A Window is the unread part of a stream that is in memory. It moves from a
// pooled block to a large buffer for as long as one record needs that.
type Window struct {
	src     io.Reader
	err     error // from src, returned once the data before it is used up
	block   *[BlockSize]byte
	large   []byte
	buf     []byte // block or large
	from    int
	to      int   // always short of len(buf), so that a line end can be added
	dropped int64 // the position of buf[0]
}

// Reset starts on src, whose first byte has the given position.
func (w *Window) Reset(src io.Reader, position int64) {
	w.Release()
	w.block = blocks.Get().(*[BlockSize]byte)
	w.src, w.err, w.buf, w.dropped = src, nil, w.block[:], position
}

func (w *Window) Release() {
	if w.block != nil {
		blocks.Put(w.block)
	}
	freeLarge(w.large)
	*w = Window{err: fs.ErrClosed, dropped: w.Position()}
}

func (w *Window) Data() []byte    { return w.buf[w.from:w.to] }
func (w *Window) Position() int64 { return w.dropped + int64(w.from) }
func (w *Window) Skip(n int)      { w.from += n }

// Take consumes n bytes that are in the window.
func (w *Window) Take(n int) []byte {
	w.from += n
	return w.buf[w.from-n : w.from : w.from]
}

// More adds at least one byte to the data, which may move.
func (w *Window) More() error {
	if w.err != nil {
		return w.err
	}
	if w.err = w.makeRoom(); w.err != nil {
		return w.err
	}
	for w.err == nil {
		var n int
		n, w.err = w.src.Read(w.buf[w.to:min(len(w.buf)-1, w.to+BlockSize)])
		if w.to += n; n > 0 {
			return nil
		}
	}
	return w.err
}

// Need reads until there are n bytes. Memory grows only with the data that comes.
func (w *Window) Need(n int) error {
	for w.to-w.from < n {
		if err := w.More(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Window) makeRoom() (err error) {
	data := w.Data()
	if len(data) <= BlockSize/2 {
		w.buf = w.block[:]
	} else if w.large == nil {
		if w.large, err = growLarge(nil, 4*BlockSize); err != nil {
			return err
		}
		w.buf = w.large
	}
	if len(data) > 0 && &data[0] != &w.buf[0] {
		copy(w.buf, data)
	}
	w.dropped, w.from, w.to = w.Position(), 0, len(data)
	switch {
	case len(w.buf) == BlockSize:
		freeLarge(w.large)
		w.large = nil
	case len(w.large)-w.to < BlockSize:
		grown, err := growLarge(w.large, len(w.large)+len(w.large)/4)
		if err != nil {
			return err
		}
		w.large, w.buf = grown, grown
	}
	return nil
}
