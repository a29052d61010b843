//go:build !amd64

package vector

func mark(bits, text []byte, c byte)                      { portableMark(bits, text, c) }
func countLines(text []byte) (int, bool)                  { return portableCountLines(text) }
func prefetch(memory []byte, offsets []uint32, reach int) { portablePrefetch(memory, offsets, reach) }
