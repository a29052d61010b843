package executor

import (
	"bytes"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"bobbin/job/counters"
)

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestReporterLinesCutAnywhere(t *testing.T) {
	const stderr = "plain\nreporter:counter:G,a,1\r\nrep\rreporter:status: busy \n reporter:counter:G,b,1\n" +
		"reporter:counter:G,a, 1\nreporter:counter:G,a,+2,,\rtext\r\nreporter:counter:G,a,4"
	for cut := range len(stderr) {
		var passed strings.Builder
		r := &run{
			Attempt: Attempt{Progress: new(Progress), Stderr: &passed},
			plan:    &Plan{counterLimits: counters.Limits{Counters: 9, Groups: 9, NameLength: 9, GroupName: 9}},
		}
		s := &stderrReader{run: r, prefix: []byte("reporter:")}
		used, _ := s.scan([]byte(stderr[:cut]), false)
		_, _ = s.scan([]byte(stderr[used:]), true)
		got := []any{passed.String(), r.counters, s.malformed, r.Progress.Snapshot().Status}
		want := []any{"plain\nrep\r reporter:counter:G,b,1\ntext\r\n", counters.Set{"G": {"a": 7}}, int64(1), "busy"}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("cut at %d: got %#v", cut, got)
		}
	}
}

// FuzzStdout compares the cutting of text with a plain statement of the rules,
// and gives the same bytes to the binary framings.
func FuzzStdout(f *testing.F) {
	f.Add([]byte("a\tb\tc\n\n\tx\r\nno tab\rlast\t"), "\t", uint8(0))
	f.Add([]byte("a:::b::c\nd\n:\n"), "::", uint8(1))
	f.Add([]byte("a\nb\n"), "\n", uint8(0))
	f.Add([]byte(strings.Repeat("a\n\x8a\x0b\n\nb\tc\n", 99)+strings.Repeat("long", 99)+"\nx"), "\t", uint8(0))
	f.Add([]byte("\x00\x00\x00\x01k\x00\x00\x00\x00\x7f\xff\xff\xff"), "\x00", uint8(2))
	lineEnd := regexp.MustCompile("\r\n|\r|\n")
	f.Fuzz(func(t *testing.T, data []byte, separator string, moreFields uint8) {
		s := &step{outputSeparator: []byte(separator), keyFields: 1 + int(moreFields%4)}
		if separator == "" {
			s.outputSeparator, separator = []byte("\t"), "\t"
		}
		lines := lineEnd.Split(string(data), -1)
		if lines[len(lines)-1] == "" {
			lines = lines[:len(lines)-1]
		}
		var want [][2]string
		for _, line := range lines {
			if fields := strings.SplitN(line, separator, s.keyFields+1); len(fields) > s.keyFields {
				want = append(want, [2]string{strings.Join(fields[:s.keyFields], separator), fields[s.keyFields]})
			} else {
				want = append(want, [2]string{line, ""})
			}
		}
		for _, stdout := range []io.Reader{bytes.NewReader(data), iotest.OneByteReader(bytes.NewReader(data))} {
			var got [][2]string
			out := &sink{write: func(key, value []byte) error {
				got = append(got, [2]string{string(key), string(value)})
				return nil
			}}
			if err := out.drain(s, 1<<30)(stdout); err != nil || !slices.Equal(got, want) || out.records != int64(len(want)) {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
		for _, s.output = range []framing{rawBytes, typedBytes} {
			size := 0
			out := &sink{write: func(key, value []byte) error {
				size += len(key) + len(value)
				return nil
			}}
			if _ = out.drain(s, 1<<20)(bytes.NewReader(data)); size > len(data) {
				t.Fatalf("%d bytes of records from %d bytes", size, len(data))
			}
		}
	})
}
