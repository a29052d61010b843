package vector

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Texts have the bytes that are looked for, and those that differ from them in one bit.
var someByte = rapid.OneOf(rapid.SampledFrom([]byte{'\n', '\r', '\t', 0, 1, 0x8a, 0x8d, 0x0b, 0x80, 0xff}), rapid.Byte())

// drawText returns a stretch of a larger buffer, at any alignment.
func drawText(t *rapid.T, longest int) []byte {
	size := rapid.IntRange(0, longest).Draw(t, "size")
	buffer := rapid.SliceOfN(someByte, size, size).Draw(t, "buffer")
	from := rapid.IntRange(0, min(size, 9)).Draw(t, "from")
	return buffer[from:rapid.IntRange(max(from, size-40), size).Draw(t, "to")]
}

func TestMarkAgreesWithItsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, c := drawText(t, 5*Width), someByte.Draw(t, "c")
		size := (len(text) + Width - 1) / Width * 8
		want := append(make([]byte, size), 0xaa)
		for i, b := range text {
			if b == c {
				want[i/8] |= 1 << (i % 8)
			}
		}
		got, twin := bytes.Repeat([]byte{0xaa}, size+1), make([]byte, len(text)/Width*8)
		Mark(got, text, c)
		if portableMark(twin, text, c); !bytes.Equal(got, want) || !bytes.HasPrefix(want, twin) {
			t.Fatalf("got %x, and from the twin %x; want %x", got, twin, want)
		}
	})
}

func TestCountLinesAgreesWithItsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := bytes.ReplaceAll(drawText(t, 5*Width), []byte{'\r'}, []byte{'\n'})
		if at := rapid.IntRange(0, 2*len(text)).Draw(t, "CR"); at < len(text) {
			text[at] = '\r'
		}
		lines, hasCR := CountLines(text)
		if want, wantCR := portableCountLines(text); lines != want || hasCR != wantCR {
			t.Fatalf("got %d, %v; want %d, %v", lines, hasCR, want, wantCR)
		}
	})
}

func TestPrefetchAndItsTwinChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		memory, offsets := append(drawText(t, 3*Width), 0), rapid.SliceOf(rapid.Uint32()).Draw(t, "offsets")
		before, asked, reach := slices.Clone(memory), slices.Clone(offsets), rapid.IntRange(0, 2*Width).Draw(t, "reach")
		Prefetch(memory, offsets, reach)
		if portablePrefetch(memory, offsets, reach); !bytes.Equal(memory, before) || !slices.Equal(offsets, asked) {
			t.Fatal("memory has changed")
		}
	})
}

func TestShortFields(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		field, dst, c := drawText(t, 80), drawText(t, 80), someByte.Draw(t, "c")
		if got, want := IndexByte(field, c), bytes.IndexByte(field, c); got != want {
			t.Fatalf("found at %d, not %d", got, want)
		}
		if want := slices.Concat(dst, field); !bytes.Equal(Append(dst, field), want) {
			t.Fatalf("appending does not give %x", want)
		}
	})
}
