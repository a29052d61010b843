package vector

import "golang.org/x/sys/cpu"

func mark(bits, text []byte, c byte) {
	if cpu.X86.HasAVX2 {
		markAVX2(bits, text, c)
	} else {
		portableMark(bits, text, c)
	}
}

func countLines(text []byte) (int, bool) {
	if cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT {
		return countLinesAVX2(text)
	}
	return portableCountLines(text)
}

// These take a text of whole Widths, and at least one.

//go:noescape
func markAVX2(bits, text []byte, c byte)

//go:noescape
func countLinesAVX2(text []byte) (lines int, hasCR bool)

//go:noescape
func prefetch(memory []byte, offsets []uint32, reach int)
