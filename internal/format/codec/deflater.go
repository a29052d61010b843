package codec

import (
	"bytes"
	"hash"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/flate"
)

const (
	flateBlock  = 1<<16 - 1
	flateWindow = 32 << 10
	// pieceSize is how much is compressed in one go. A piece starts with the window of the last, and ends on a byte.
	pieceSize = 16 * flateBlock
	// fastLevel is tried on the first block of a piece. After a defeat it rests, for up to maxRest pieces.
	fastLevel, maxRest = 2, 16
	// maxHelpers bounds the pieces that one process compresses in the background.
	maxHelpers = 4
)

var (
	helpers    = make(chan struct{}, maxHelpers)
	plainRoom  = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	packedRoom = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	// flateWriters go by level, from flate.HuffmanOnly.
	flateWriters [flate.BestCompression - flate.HuffmanOnly + 1]sync.Pool
)

// A deflater writes one gzip or zlib stream, in pieces that idle cores can share. The bytes do not depend on who does.
//
// On text that is largely random, such as IDs and numbers, the default level's search for short matches takes
// most of the time and makes the file no smaller. So a piece of a long stream at that level gets a
// faster one if that does as well on a sample.
type deflater struct {
	level         int
	header        []byte
	sum           hash.Hash32
	appendTrailer func(dst []byte, sum, size uint32) []byte

	dst          io.Writer
	err          error
	size         int64
	plain        *bytes.Buffer // the window, and then the piece that is being filled
	window       int
	rest, rested int // pieces, of the fast level
	lead         int // what it has saved in the last samples, which evens out their luck
	pending      []chan *bytes.Buffer
}

func (d *deflater) Reset(dst io.Writer) {
	d.dst, d.err, d.size, d.window, d.pending = dst, nil, 0, 0, nil
	d.rest, d.rested, d.lead = 0, 0, 0
	d.plain = emptyBuffer(&plainRoom)
	d.sum.Reset()
}

func emptyBuffer(pool *sync.Pool) *bytes.Buffer {
	buffer := pool.Get().(*bytes.Buffer)
	buffer.Reset()
	return buffer
}

func (d *deflater) Write(p []byte) (int, error) {
	d.sum.Write(p)
	for rest := p; len(rest) > 0 && d.err == nil; {
		if d.plain.Len() == d.window+pieceSize {
			d.endPiece()
		}
		n := min(len(rest), d.window+pieceSize-d.plain.Len())
		d.plain.Write(rest[:n])
		rest = rest[n:]
	}
	if d.err != nil {
		return 0, d.err
	}
	return len(p), nil
}

func (d *deflater) endPiece() {
	plain, window, level, done := d.plain, d.window, d.beginPacking(false), make(chan *bytes.Buffer, 1)
	d.plain, d.window, d.pending = emptyBuffer(&plainRoom), flateWindow, append(d.pending, done)
	d.plain.Grow(flateWindow + pieceSize)
	d.plain.Write(plain.Bytes()[plain.Len()-flateWindow:])
	inBackgroundIfIdle(func() {
		done <- packWell(level, plain.Bytes(), window, false)
		plainRoom.Put(plain)
	})
	d.writePending(maxHelpers)
}

// beginPacking counts the piece in d.plain, and returns its level.
func (d *deflater) beginPacking(last bool) int {
	level := d.chooseLevel(last)
	if d.size == 0 {
		_, d.err = d.dst.Write(d.header)
	}
	d.size += int64(d.plain.Len() - d.window)
	return level
}

func inBackgroundIfIdle(work func()) {
	if len(helpers) < runtime.GOMAXPROCS(0)-1 {
		select {
		case helpers <- struct{}{}:
			go func() {
				work()
				<-helpers
			}()
			return
		default:
		}
	}
	work()
}

// writePending writes the pieces that are done, and waits for all but so many.
func (d *deflater) writePending(keep int) {
	for len(d.pending) > keep || len(d.pending) > 0 && len(d.pending[0]) > 0 {
		d.writePacked(<-d.pending[0])
		d.pending = d.pending[1:]
	}
}

func (d *deflater) writePacked(packed *bytes.Buffer) {
	if d.err == nil {
		_, d.err = d.dst.Write(packed.Bytes())
	}
	packedRoom.Put(packed)
}

// Close allocates nothing, since a SequenceFile may have a stream for each record.
func (d *deflater) Close() error {
	if d.err != nil {
		return d.err
	}
	packed := packWell(d.beginPacking(true), d.plain.Bytes(), d.window, true)
	packed.Write(d.appendTrailer(packed.AvailableBuffer(), d.sum.Sum32(), uint32(d.size)))
	plainRoom.Put(d.plain)
	d.plain = nil
	d.writePending(0)
	d.writePacked(packed)
	return d.err
}

func (d *deflater) chooseLevel(last bool) int {
	if d.rested++; d.level != flate.DefaultCompression || last && d.size == 0 || d.rested <= d.rest {
		return d.level
	}
	sample := d.plain.Bytes()[:min(d.plain.Len(), d.window+flateBlock)]
	fast, usual := pack(fastLevel, sample, d.window, false), pack(d.level, sample, d.window, false)
	defer packedRoom.Put(fast)
	defer packedRoom.Put(usual)
	if d.rested, d.lead = 0, min(d.lead+usual.Len()-fast.Len(), usual.Len()/32); d.lead < 0 {
		d.lead, d.rest = 0, min(2*d.rest+1, maxRest)
		return d.level
	}
	d.rest = 0
	return fastLevel
}

// packWell makes up for the fast levels, which store text as it is if it has no repeats, such as Base64.
func packWell(level int, plain []byte, window int, last bool) *bytes.Buffer {
	packed := pack(level, plain, window, last)
	if size := len(plain) - window; level == flate.NoCompression || size < flateBlock || packed.Len() < size-size/32 {
		return packed
	}
	other := pack(flate.HuffmanOnly, plain, window, last)
	if other.Len() < packed.Len() {
		packed, other = other, packed
	}
	packedRoom.Put(other)
	return packed
}

// pack has nothing to fail on: its levels are valid, and it writes to memory.
func pack(level int, plain []byte, window int, last bool) *bytes.Buffer {
	packed, pool := emptyBuffer(&packedRoom), &flateWriters[level-flate.HuffmanOnly]
	w, ok := pool.Get().(*flate.Writer)
	if !ok {
		w, _ = flate.NewWriter(nil, level)
	}
	defer pool.Put(w)
	w.ResetDict(packed, plain[:window])
	if _, _ = w.Write(plain[window:]); last {
		_ = w.Close()
	} else {
		_ = w.Flush()
	}
	return packed
}
