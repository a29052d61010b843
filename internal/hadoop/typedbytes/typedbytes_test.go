package typedbytes

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	one      = "\x03\x00\x00\x00\x01"
	minusOne = "\x03\xff\xff\xff\xff"
	word     = "\x07\x00\x00\x00\x02hi"
)

var printed = map[string]string{
	"\x00\x00\x00\x00\x02\x0a\xff":         "0aff",
	"\x64\x00\x00\x00\x01\x01":             "01",
	"\x01\xfe":                             "-2",
	"\x02\x01":                             "true",
	"\x04\x00\x00\x00\x01\x00\x00\x00\x00": "4294967296",
	"\x05\x3f\xc0\x00\x00":                 "1.5",
	"\x06\x40\x59\x00\x00\x00\x00\x00\x00": "100.0",
	"\x08\x00\x00\x00\x00":                 "[]",
	"\x08\x00\x00\x00\x02" + one + word:    "[1, hi]",
	"\x09\x09\xff" + one + "\xff":          "[[], 1]",
	"\x0a\x00\x00\x00\x03" + one + one + minusOne + one + one + word: "{-1=1, 1=hi}",
}

func TestValuesPrintAsInJava(t *testing.T) {
	for value, want := range printed {
		if got := string(AppendText(nil, []byte(value))); got != want {
			t.Errorf("%q: got %s, want %s", value, got, want)
		}
	}
}

func TestPairsArriveWholeOrFail(t *testing.T) {
	for value := range printed {
		stream := word + value
		r := NewReader(iotest.OneByteReader(strings.NewReader(stream+stream)), 100)
		for range 2 {
			if k, v, err := r.Next(); err != nil || string(k) != word || string(v) != value {
				t.Fatalf("%q: got %q, %q, %v", value, k, v, err)
			}
		}
		if _, _, err := r.Next(); !errors.Is(err, io.EOF) {
			t.Errorf("%q: got %v at the end", value, err)
		}
		for size := 1; size < len(stream); size++ {
			if _, _, err := NewReader(strings.NewReader(stream[:size]), 100).Next(); err == nil || !strings.Contains(err.Error(), "middle of a value") {
				t.Errorf("%q cut at %d: got %v", stream, size, err)
			}
		}
	}
}

func TestALongValueBetweenShortOnes(t *testing.T) {
	long := "\x00\x00\x10\x00\x00" + strings.Repeat("x", 1<<20)
	r := NewReader(strings.NewReader(word+one+word+long+word+one), 2<<20)
	defer r.Close()
	for _, want := range []string{one, long, one} {
		if key, value, err := r.Next(); err != nil || string(key) != word || string(value) != want {
			t.Fatalf("got %q and %d bytes, %v; want %d bytes", key, len(value), err, len(want))
		}
	}
}

func TestBadStreamsAreRefusedAtOnce(t *testing.T) {
	for stream, want := range map[string]string{
		"debug message":                    `found "debug message"`,
		"\x0b":                             "11 is no typed bytes type code",
		"\xff":                             "255 is no typed bytes type code",
		"\x07\xff\xff\xff\xff":             "negative length",
		strings.Repeat("\x09", MaxDepth+1): "nest more than",
	} {
		if _, _, err := NewReader(strings.NewReader(stream), 1<<29).Next(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", stream, err, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	for value := range printed {
		f.Add([]byte(value + value))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := NewReader(iotest.HalfReader(bytes.NewReader(data)), 1<<20)
		defer r.Close()
		for {
			key, value, err := r.Next()
			if err != nil {
				if errors.Is(err, io.EOF) && len(data) > 0 {
					t.Fatalf("%d bytes were dropped", len(data))
				}
				return
			}
			for _, datum := range [][]byte{key, value} {
				if size, err := Size(data); err != nil || !bytes.Equal(datum, data[:size]) {
					t.Fatalf("the reader gave %q where Size gives %d, %v", datum, size, err)
				}
				AppendText(nil, datum)
				data = data[len(datum):]
			}
		}
	})
}

func BenchmarkReader(b *testing.B) {
	stream := bytes.Repeat([]byte(word+one), 100_000)
	b.SetBytes(int64(len(stream)))
	b.ReportAllocs()
	for b.Loop() {
		r := NewReader(bytes.NewReader(stream), 100)
		for err := error(nil); err == nil; {
			_, _, err = r.Next()
		}
		r.Close()
	}
}
