package executor

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"bobbin/internal/task/sorter"
)

// shortLine is the length below which looking at eight bytes at a time beats
// a call to bytes.IndexByte for each line.
const shortLine = 32

// splitLines fills room with the first lines of block, each of which ends in
// LF, and returns them and the rest. It cuts a line as TextOutputReader does:
// the key ends at the keyFields-th separator, and without one it is the line.
func (s *step) splitLines(room []sorter.Pair, block []byte) (records []sorter.Pair, rest []byte) {
	n, end := cutLines(room, block)
	records, rest = room[:n], block[end:]
	if s.output == keyOnlyText || bytes.IndexByte(block[:end], s.outputSeparator[0]) < 0 {
		return records, rest
	}
	for i := range records {
		line := records[i].Key
		if at := nthSeparator(line, s.outputSeparator, s.keyFields); at >= 0 {
			records[i] = sorter.Pair{Key: line[:at], Value: line[at+len(s.outputSeparator):]}
		}
	}
	return records, rest
}

// cutLines stores whole lines as keys, and returns how many and where they end.
func cutLines(room []sorter.Pair, block []byte) (n, start int) {
	if bytes.Count(block[:min(len(block), 4*shortLine)], newline) > 4 {
		for at := 0; at+64 <= len(block) && at-start < 4*shortLine; at += 64 {
			for ends := lineEnds((*[64]byte)(block[at:])); ends != 0; ends &= ends - 1 {
				if n == len(room) {
					return n, start
				}
				end := at + bits.TrailingZeros64(ends)
				room[n] = sorter.Pair{Key: block[start:end]}
				n, start = n+1, end+1
			}
		}
	}
	for ; n < len(room) && start < len(block); n++ {
		end := start + bytes.IndexByte(block[start:], '\n')
		room[n], start = sorter.Pair{Key: block[start:end]}, end+1
	}
	return n, start
}

// lineEnds has bit i set if text[i] is an LF.
func lineEnds(text *[64]byte) (ends uint64) {
	const (
		lineFeeds = 0x0a0a0a0a0a0a0a0a
		low7      = 0x7f7f7f7f7f7f7f7f
		gather    = 0x0002040810204081 // moves the top bit of each byte into the top byte
	)
	for i := 0; i < 64; i += 8 {
		x := binary.LittleEndian.Uint64(text[i:]) ^ lineFeeds
		zeroBytes := ^((x&low7 + low7) | x | low7)
		ends = ends>>8 | zeroBytes*gather&(0xff<<56)
	}
	return ends
}

// nthSeparator returns where the nth separator starts, or -1.
func nthSeparator(line, separator []byte, n int) int {
	for from := 0; ; n-- {
		var at int
		if len(separator) == 1 {
			at = bytes.IndexByte(line[from:], separator[0])
		} else {
			at = bytes.Index(line[from:], separator)
		}
		if at < 0 {
			return -1
		}
		if n == 1 {
			return from + at
		}
		from += at + len(separator)
	}
}
