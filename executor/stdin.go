package executor

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"bobbin/internal/format/stream"
	"bobbin/internal/sys/slab"
)

const (
	stdinBufferSize = 128 << 10
	// maxUnread is how much of its input a program may leave unread. Hadoop
	// overlooks what fits in its buffer and the pipe, 192 KB; this is the size
	// of our pipe, unless that has grown.
	maxUnread = 256 << 10
	// enoughProperty lifts that bound for a mapper that has printed so many records.
	enoughProperty = "stream.minRecWrittenToEnableSkip_"
)

var (
	errStdinClosed = errors.New("the program closed its stdin")

	stdinBuffers = sync.Pool{New: func() any { return new([stdinBufferSize]byte) }}
)

// stdinWriter frames records for a program and writes them in blocks.
type stdinWriter struct {
	run     *run
	program *program
	intake  *intake
	storage *[stdinBufferSize]byte
	buffer  []byte
	scratch slab.Slab // for a large record that needs converting

	broken  bool
	unread  int64
	readsOn atomic.Bool // the input is read to its end, however much the program leaves
}

func newStdinWriter(r *run, p *program) *stdinWriter {
	storage := stdinBuffers.Get().(*[stdinBufferSize]byte)
	return &stdinWriter{run: r, program: p, intake: new(intake), storage: storage, buffer: storage[:0]}
}

// writeRecord writes count copies of a record.
func (w *stdinWriter) writeRecord(f *inputFraming, key, value []byte, count int64) error {
	if len(key)+len(value) > stdinBufferSize/4 {
		return w.writeLarge(f, key, value, count)
	}
	for count > 0 {
		if len(w.buffer) > stdinBufferSize/2 {
			if err := w.flush(); err != nil {
				return err
			}
		}
		start := len(w.buffer)
		w.buffer = f.appendRecord(w.buffer, key, value)
		if count--; count > 0 {
			size := len(w.buffer) - start
			copies := int(min(count, int64((cap(w.buffer)-len(w.buffer))/size)))
			w.buffer = w.buffer[:len(w.buffer)+copies*size]
			for filled := start + size; filled < len(w.buffer); {
				filled += copy(w.buffer[filled:], w.buffer[start:filled])
			}
			count -= int64(copies)
		}
	}
	return nil
}

// writeLarge does not copy a field that the program gets as it is.
func (w *stdinWriter) writeLarge(f *inputFraming, key, value []byte, count int64) error {
	pieces := [][]byte{key, f.separator, value, newline}
	switch {
	case !f.asIs:
		if err := w.scratch.Grow(len(key)+len(value)+stdinBufferSize, 0); err != nil {
			return err
		}
		pieces = [][]byte{f.appendRecord(w.scratch.Bytes[:0], key, value)}
	case f.framing == keyOnlyText:
		pieces = [][]byte{key, newline}
	case f.ignoreKey:
		pieces = pieces[2:]
	}
	for range count {
		for _, piece := range pieces {
			if err := w.writeBlock(piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeBlock writes bytes that are already framed.
func (w *stdinWriter) writeBlock(block []byte) error {
	if len(w.buffer)+len(block) <= stdinBufferSize/2 {
		w.buffer = append(w.buffer, block...)
		return nil
	}
	if err := w.sendBuffer(); err != nil {
		return err
	}
	w.intake.mark(len(block), false)
	return w.send(block)
}

// writeFrom is writeBlock for a block that also lies in a file, up to end.
func (w *stdinWriter) writeFrom(file *os.File, end int64, block []byte) error {
	if file == nil || len(block) < min(stdinBufferSize/2, stream.LeastInPlace) {
		return w.writeBlock(block)
	}
	if err := w.sendBuffer(); err != nil {
		return err
	}
	w.intake.mark(len(block), false)
	for len(block) > 0 && !w.broken {
		sent := w.program.Splice(file, end-int64(len(block)), len(block))
		if sent == 0 {
			break
		}
		block = block[sent:]
		w.intake.sent.Add(int64(sent))
		if err := w.run.alive(); err != nil {
			return err
		}
	}
	return w.send(block)
}

// offset returns how many bytes the program has been given, with those still in the buffer.
func (w *stdinWriter) offset() int64 { return w.intake.sent.Load() + int64(len(w.buffer)) }

func (w *stdinWriter) flush() error {
	w.intake.mark(len(w.buffer), false)
	return w.sendBuffer()
}

func (w *stdinWriter) sendBuffer() error {
	err := w.send(w.buffer)
	w.buffer = w.storage[:0]
	return err
}

// send counts what it cannot write, and goes on while that is little.
func (w *stdinWriter) send(data []byte) error {
	for len(data) > 0 && !w.broken {
		n, err := w.program.Stdin.Write(data[:min(len(data), stdinBufferSize)])
		w.intake.sent.Add(int64(n))
		if data = data[n:]; errors.Is(err, syscall.EFAULT) {
			return errors.New("the input file was cut short while it was being read; run the job again once it is at rest, or on a copy")
		} else if err != nil {
			w.broken, w.unread = true, int64(w.program.Unread())
		}
		if err := w.run.alive(); err != nil {
			return err
		}
	}
	if w.unread += int64(len(data)); w.leftTooMuch() && !w.readsOn.Load() {
		return errStdinClosed
	}
	return w.run.alive()
}

func (w *stdinWriter) leftTooMuch() bool { return w.unread > maxUnread }

// finish ends the input, unless feeding it failed: the program must not take
// a part of its input for the whole.
func (w *stdinWriter) finish(err error) error {
	defer stdinBuffers.Put(w.storage)
	w.scratch.Free()
	if errors.Is(err, errCut) {
		err = nil
	}
	if err == nil {
		w.intake.mark(len(w.buffer), true)
		err = w.sendBuffer()
	}
	if pacer := w.intake.pacer; err == nil && pacer != nil {
		err = pacer.end(w)
	}
	if err == nil {
		w.intake.ended.Store(!w.broken)
		w.program.EndStdin()
	}
	if errors.Is(err, errStdinClosed) {
		return nil // the program's own ending decides what is reported
	}
	return err
}
