// Package bzip2 decodes bzip2 as Hadoop needs it: from any block of a file, and
// with the "randomised" blocks that Hadoop writes for repetitive data. The
// standard library and dsnet/compress do neither.
//
// Fields are packed from the high bit down, and only streams start on a byte.
//
//	file    stream...
//	stream  "BZh" level:8 block... endMagic:48 combined-crc:32 padding
//	block   blockMagic:48 crc:32 randomised:1 origin:24 alphabet selectors tables symbols
package bzip2

import (
	"errors"
	"io"
	"math/bits"
)

const (
	blockMagic = 0x314159265359
	endMagic   = 0x177245385090
)

func corrupt(what string) error { return errors.New("corrupt: " + what) }

// Reader decodes a file from one of its blocks to its end. It checks a block
// before it gives any of the block's data. Call Reset first.
type Reader struct {
	in      bitReader
	onBlock func(offset int64)
	block   blockDecoder
	unread  []byte
	err     error

	searching   bool // for the first block
	inStream    bool
	wholeStream bool // every block was seen, so that the combined CRC can be checked
	combinedCRC uint32
}

// Reset starts on src, which stands at the given offset of its file. If onBlock
// is not nil, it is told the offset of each block before the block is read.
func (r *Reader) Reset(src io.Reader, offset int64, onBlock func(offset int64)) {
	r.in.reset(src, offset)
	r.onBlock, r.unread, r.err = onBlock, nil, nil
	r.searching, r.inStream, r.wholeStream = offset > 0, false, false
}

func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.nextBlock()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *Reader) nextBlock() error {
	if err := r.findBlock(); err != nil {
		return err
	}
	offset := (r.in.position() - 48) / 8
	crc := uint32(r.in.read(32))
	data, err := r.block.decode(&r.in)
	switch {
	case r.in.overrun():
		return r.in.failure()
	case err != nil:
		return err
	case checksum(data) != crc:
		return corrupt("a block's checksum is wrong")
	}
	if r.onBlock != nil {
		r.onBlock(offset)
	}
	r.unread, r.combinedCRC = data, bits.RotateLeft32(r.combinedCRC, 1)^crc
	return nil
}

// findBlock reads up to the end of the next block's magic number.
func (r *Reader) findBlock() error {
	if r.searching {
		r.searching, r.inStream = false, true
		for window := r.in.read(48); !r.in.overrun(); window = window<<1&(1<<48-1) | r.in.read(1) {
			if window == blockMagic {
				return nil
			}
		}
		return r.in.err // the reader of the last block checks how the file ends
	}
	for {
		if !r.inStream {
			if err := r.openStream(); err != nil {
				return err
			}
		}
		magic := r.in.read(48)
		if magic == blockMagic {
			return nil
		}
		crc := uint32(r.in.read(32))
		switch {
		case r.in.overrun():
			return r.in.failure()
		case magic != endMagic:
			return corrupt("a block has no magic number")
		case r.wholeStream && crc != r.combinedCRC:
			return corrupt("a stream's checksum is wrong")
		}
		r.in.read(uint(-r.in.position() & 7))
		r.inStream = false
	}
}

func (r *Reader) openStream() error {
	first := r.in.read(8)
	if r.in.overrun() {
		return r.in.err
	}
	header := first<<24 | r.in.read(24)
	if r.in.overrun() {
		return r.in.failure()
	}
	if level := byte(header); header>>8 != 'B'<<16|'Z'<<8|'h' || level < '1' || level > '9' {
		return corrupt("a stream does not start with BZh")
	}
	r.inStream, r.wholeStream, r.combinedCRC = true, true, 0
	return nil
}
