package fields

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCutAll(t *testing.T) {
	field := rapid.Map(rapid.SampledFrom([]int{0, 0, 1, 2, 7, 49, 55, 56, 57, 58, 63, 64, 200, stretch - 1, stretch}),
		func(size int) string { return strings.Repeat("x", size) })
	rapid.Check(t, func(t *rapid.T) {
		separator := rapid.SampledFrom([]string{"\t", "\x00", "::", ""}).Draw(t, "separator")
		keyFields := rapid.SampledFrom([]int{1, 2, 3, 60}).Draw(t, "keyFields")
		var block []byte
		var got, want [][2]string
		for _, parts := range rapid.SliceOf(rapid.SliceOfN(field, 1, 5)).Draw(t, "lines") {
			line := strings.Join(parts, separator)
			record := [2]string{line, ""}
			if len(parts) > keyFields && separator != "" {
				record = [2]string{strings.Join(parts[:keyFields], separator), strings.Join(parts[keyFields:], separator)}
			}
			for range min(rapid.SampledFrom([]int{1, 1, 3, 2 * MaxSpans}).Draw(t, "copies"), 1+2*stretch/(len(line)+1)) {
				block, want = append(append(block, line...), '\n'), append(want, record)
			}
		}
		err := CutAll(block, []byte(separator), keyFields, func(text []byte, lines []Span) error {
			for _, line := range lines {
				got = append(got, [2]string{string(line.Key(text)), string(line.Value(text))})
			}
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %.80q, %v; want %.80q", got, err, want)
		}
	})
}

func BenchmarkCutAll(b *testing.B) {
	for name, line := range map[string]string{"words": "w%x\n", "pairs": "key%d\t" + strings.Repeat("v", 88) + "\n"} {
		var block []byte
		for i := 0; len(block) < 128<<10; i++ {
			block = fmt.Appendf(block, line, i*i%50021)
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(block)))
			for b.Loop() {
				_ = CutAll(block, []byte{'\t'}, 1, func([]byte, []Span) error { return nil })
			}
		})
	}
}
