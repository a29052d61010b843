// Package vector has the few loops that need instructions which Go does not emit. Each has a portable twin,
// which other processors run.
package vector

import (
	"bytes"
	"encoding/binary"
	"runtime"
)

// Width is how many bytes are looked at in one step.
const Width = 64

// Mark sets bit i%8 of bits[i/8] if text[i] is c, and clears it if not. It fills whole words: eight bytes
// for every Width of text or part of that.
func Mark(bits, text []byte, c byte) {
	whole := len(text) &^ (Width - 1)
	if whole > 0 {
		mark(bits[:whole/8], text[:whole], c)
	}
	if rest := text[whole:]; len(rest) > 0 {
		var last [Width]byte
		copy(last[:], rest)
		word := bits[whole/8:][:8]
		mark(word, last[:], c)
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)&(1<<len(rest)-1))
	}
}

func portableMark(bits, text []byte, c byte) {
	const (
		low7   = 0x7f7f7f7f7f7f7f7f
		gather = 0x0002040810204081 // moves the top bit of each byte into the top byte
	)
	all := uint64(c) * 0x0101010101010101
	for i := range bits {
		x := binary.LittleEndian.Uint64(text[8*i:]) ^ all
		zeroBytes := ^((x&low7 + low7) | x | low7)
		bits[i] = byte(zeroBytes * gather >> 56)
	}
}

// CountLines returns the number of LFs in text, and whether it has a CR.
func CountLines(text []byte) (lines int, hasCR bool) {
	whole := len(text) &^ (Width - 1)
	if lines, hasCR = portableCountLines(text[whole:]); whole == 0 {
		return lines, hasCR
	}
	more, found := countLines(text[:whole])
	return lines + more, hasCR || found
}

func portableCountLines(text []byte) (lines int, hasCR bool) {
	return bytes.Count(text, []byte{'\n'}), bytes.IndexByte(text, '\r') >= 0
}

// Prefetch asks for the cache lines that hold memory from each offset to reach bytes beyond it, up to 2*Width.
// Offsets outside memory do no harm.
func Prefetch(memory []byte, offsets []uint32, reach int) {
	if len(offsets) > 0 && len(memory) > 0 {
		prefetch(memory, offsets, reach)
	}
}

// portablePrefetch makes loads that do not wait for each other, so that their cache misses overlap.
func portablePrefetch(memory []byte, offsets []uint32, reach int) {
	var sum byte
	last := len(memory) - 1
	for _, offset := range offsets {
		at := int(offset)
		sum += memory[min(at, last)] + memory[min(at+reach/2, last)] + memory[min(at+reach, last)]
	}
	runtime.KeepAlive(sum)
}
