package format

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bobbin/hdfsio"
	"bobbin/internal/hadoop/writable"
)

// The property tests take the same course each time, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func drawText(t *rapid.T, words ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), rapid.IntRange(0, 40).Draw(t, "least"), 80).Draw(t, "text"), "")
}

// drawFile stores text plainly or in bzip2 blocks that end anywhere, and draws a buffer size and cuts.
func drawFile(t *rapid.T, text string, names ...string) (m *memoryFS, cuts []int) {
	var pieces [][]byte
	for rest := []byte(text); len(pieces) == 0 || len(rest) > 0; {
		n := min(len(rest), rapid.IntRange(0, 60).Draw(t, "block")+len(pieces))
		pieces, rest = append(pieces, rest[:n]), rest[n:]
	}
	name := rapid.SampledFrom(names).Draw(t, "name")
	m = packed(t, name, pieces...)
	return m, drawCuts(t, m)
}

func drawCuts(t *rapid.T, m *memoryFS) []int {
	m.readSize = rapid.OneOf(rapid.IntRange(1, 9), rapid.IntRange(1, 1<<20)).Draw(t, "readSize")
	size := len(m.files[m.names()[0]])
	cuts := rapid.SliceOfN(rapid.IntRange(0, size), 0, 12).Draw(t, "cuts")
	for cut, step := 0, 1+size/rapid.IntRange(1, 40).Draw(t, "parts"); cut < size; cut += step {
		cuts = append(cuts, cut)
	}
	return cuts
}

// modelLines is LineRecordReader on a whole file, written for clarity.
func modelLines(text, delimiter string, maxLength int) (records []record, skipped int64) {
	end := regexp.MustCompile("\r\n|\r|\n")
	if delimiter != "" {
		end = regexp.MustCompile(regexp.QuoteMeta(delimiter))
	}
	for key, rest := 0, strings.TrimPrefix(text, byteOrderMark); rest != ""; key = len(text) - len(rest) {
		at := end.FindStringIndex(rest)
		if at == nil {
			at = []int{len(rest), len(rest)}
		}
		if at[1] < maxLength {
			records = append(records, atOffset(key, rest[:at[0]]))
		} else {
			skipped++
		}
		rest = rest[at[1]:]
	}
	return records, skipped
}

func TestTextRecordsComeOnceAtAnyBoundary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawText(t, "a", "b", "ab", "\n", "\n\n", "\r", "\r\n", byteOrderMark)
		delimiter := rapid.SampledFrom([]string{"", "", "a", "ab", "\n\n", "aba", "aaa", "abab", "\r\n"}).Draw(t, "delimiter")
		maxLength := rapid.SampledFrom([]int{1<<31 - 1, 1<<31 - 1, 1, 3, 6}).Draw(t, "maxLength")
		m, cuts := drawFile(t, text, "/f", "/f", "/f.bz2")
		in := newInput(t, delimiterProperty+"="+delimiter, fmt.Sprint(maxLengthProperty, "=", maxLength))
		got, skipped, err := readSplits(in, m, m.cutAt(cuts...))
		must(t, err)
		want, wantSkipped := modelLines(text, delimiter, maxLength)
		same(t, values(got), values(want))
		same(t, []int64{skipped}, []int64{wantSkipped})
		if m.names()[0] == "/f" {
			same(t, got, want)
		}
	})
}

func TestBlocksHoldTheSameLinesAsRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, cuts := drawFile(t, drawText(t, "a", "bc", "\n", "\n", "\r", "\r\n", byteOrderMark), "/f", "/f", "/f.bz2")
		in := newInput(t)
		for _, split := range m.cutAt(cuts...) {
			want, _, err := readSplits(in, m, []hdfsio.Split{split})
			must(t, err)
			r, err := in.Open(m, split)
			must(t, err)
			tune(r.(blockReader).records, rapid.IntRange(1, 9).Draw(t, "pieceSize"), "pieceSize")
			same(t, drainBlocks(t, r.(BlockReader)), values(want))
			must(t, r.Close())
		}
	})
}

func drainBlocks(t tb, r blockSource) (lines []string) {
	var text []byte
	for {
		block, n, err := r.NextLines()
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		if len(block) == 0 || bytes.Count(block, newline) != n {
			t.Fatalf("the block %.99q is said to end %d lines", block, n)
		}
		text = append(text, block...)
	}
	lines = strings.Split(string(text), "\n")
	same(t, lines[len(lines)-1:], []string{""})
	return lines[:len(lines)-1]
}

func TestLineSplitsHoldTheirCountOfLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawText(t, "a", "\n", "\r", "\r\n")
		m, _ := drawFile(t, text, "/f", "/f", "/f.gz", "/f.bz2")
		n := rapid.IntRange(1, 4).Draw(t, "n")
		in := newInput(t, inputFormat+"NLineInputFormat", fmt.Sprint(linesPerMapProperty, "=", n))
		splits, _, err := in.cut(m, []hdfsio.Info{{Path: m.names()[0]}}, nil)
		must(t, err)
		want, _ := modelLines(text, "", len(text)+1)
		for _, split := range splits {
			got, _, err := readSplits(in, m, []hdfsio.Split{split})
			must(t, err)
			same(t, got, want[:min(n, len(want))])
			want = want[len(got):]
		}
		same(t, want, nil)
	})
}

func TestFixedRecordsComeOnceAtAnyBoundary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(1, 9).Draw(t, "length")
		text := drawText(t, "ab", "c\n", "d")
		text = text[:len(text)/length*length]
		var want []record
		for i := 0; i < len(text); i += length {
			want = append(want, atOffset(i, text[i:i+length]))
		}
		m, cuts := drawFile(t, text, "/f")
		same(t, readAll(t, newInput(t, inputFormat+"FixedLengthInputFormat", fmt.Sprint(recordLengthProperty, "=", length)), m, cuts...), want)
	})
}

// modelXML reads a whole file, written for clarity.
func modelXML(text string, begin, end *regexp.Regexp, cdata bool) (records []record, cutShort bool) {
	find := func(mark *regexp.Regexp, from int) []int {
		for {
			at, open := mark.FindStringIndex(text[from:]), strings.Index(text[from:], cdataOpen)
			if at == nil {
				return nil
			}
			if !cdata || open < 0 || open > at[0] {
				return []int{from + at[0], from + at[1]}
			}
			length := strings.Index(text[from+open:], cdataClose)
			if length < 0 {
				return nil
			}
			from += open + length + len(cdataClose)
		}
	}
	for at := find(begin, 0); at != nil; {
		last := find(end, at[0])
		if last == nil {
			return records, true
		}
		records, at = append(records, record{key: text[at[0]:last[1]]}), find(begin, last[1])
	}
	return records, false
}

func TestXMLRecordsComeOnceAtAnyBoundary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		marks := rapid.SampledFrom([][2]string{{"<r>", "</r>"}, {"<r", ">"}, {"<<", "<<"}, {"<r>", "r>"}, {"r><", "/r>"}}).Draw(t, "marks")
		slow := rapid.Bool().Draw(t, "slowmatch")
		text := drawText(t, "<r>", "</r>", "<r>x</r>", "<", "é", "\n", "<![CDATA[<r>]]>", "<![CDATA[</r>]]>", "]]>")
		m, cuts := drawFile(t, text, "/f", "/f", "/f.bz2")
		in := xmlInput(t, marks[0], marks[1], fmt.Sprint(xmlPrefix, "slowmatch=", slow))
		if slow { // small enough for readers to start in the middle of the file
			tune(in.format, 14, "maxCDATA")
			tune(in.format, 7, "begin", "reach")
			tune(in.format, 7, "end", "reach")
		}
		got, _, err := readSplits(in, m, m.cutAt(cuts...))
		want, cutShort := modelXML(text, regexp.MustCompile(marks[0]), regexp.MustCompile(marks[1]), slow)
		same(t, got, want)
		if cutShort {
			wantError(t, err, "/f", "ends inside")
		} else {
			must(t, err)
		}
	})
}

func TestSequenceRecordsComeOnceAtAnyBoundary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]string{"NONE", "RECORD", "BLOCK"}).Draw(t, "kind")
		out, err := outputOf(newJob(sequenceSettings(kind, rapid.SampledFrom([]string{"snappy", "lz4", "default"}).Draw(t, "codec"))...))
		must(t, err)
		m := emptyFS()
		w, err := out.Open(m, Target{Dir: "/", Value: writable.Bytes})
		must(t, err)
		var want []record
		for i := range rapid.IntRange(0, 40).Draw(t, "records") {
			if rapid.Bool().Draw(t, "sync") {
				tune(w, 1<<20, "sinceSync")
			}
			want = append(want, record{fmt.Sprint(i), strings.Repeat("\xff", rapid.IntRange(0, 150).Draw(t, "size"))})
			must(t, w.Write([]byte(want[i].key), []byte(want[i].value)))
		}
		must(t, w.Close())
		format := rapid.SampledFrom([]string{"SequenceFileInputFormat", "AutoInputFormat"}).Draw(t, "format")
		same(t, readAll(t, newInput(t, inputFormat+format), m, drawCuts(t, m)...), want)
	})
}

func TestBzip2BlocksThatStartInsideAByte(t *testing.T) {
	var text bytes.Buffer
	for i := range 60_000 {
		fmt.Fprintf(&text, "line %d\n", i*7919)
	}
	m := packed(t, "/f.bz2", text.Bytes())
	var cuts []int
	for cut := 0; cut < len(m.files["/f.bz2"]); cut += 20_011 {
		cuts = append(cuts, cut)
	}
	same(t, values(readAll(t, newInput(t), m, cuts...)), strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n"))
	first, _, err := readSplits(newInput(t), m, m.cutAt(cuts...)[:1])
	if must(t, err); len(first) > 10_000 {
		t.Errorf("the first split has %d lines, more than one block holds", len(first))
	}
}

// blockSource is a BlockReader or a LineScanner.
type blockSource interface {
	NextLines() (block []byte, records int, err error)
}
