package format

import (
	"bytes"
	"regexp"
	"testing"
	"testing/iotest"

	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

func FuzzRecords(f *testing.F) {
	f.Add("a\r\nb\n\n\nc\r", "", uint8(2), uint8(1))
	f.Add(byteOrderMark+"a\n\n\n\n\nb", "\n\n", uint8(6), uint8(200))
	f.Fuzz(func(t *testing.T, text, delimiter string, cut, readSize uint8) {
		delimiter = regexp.MustCompile(`[^\n\ra-z]`).ReplaceAllString(delimiter, "a")
		m := newFS("/f", []byte(text))
		m.readSize = int(readSize) + 1
		want, _ := modelLines(text, delimiter, len(text)+1)
		same(t, readAll(t, newInput(t, delimiterProperty+"="+delimiter), m, int(cut), 2*int(cut)+1), want)

		want, _ = modelLines("\n"+text, "", len(text)+2)
		s := newLineScanner(iotest.HalfReader(bytes.NewReader([]byte("\n"+text))), stream.DefaultLimit)
		defer s.Close()
		same(t, drainBlocks(t, s), values(want))
	})
}

func FuzzXML(f *testing.F) {
	f.Add("<<r>1<</r><r><![CDATA[</r>]]></r><r>", true, uint8(12), uint8(3))
	f.Add("<r><r></r></r><r></r>", false, uint8(3), uint8(0))
	inputs := map[bool]*Input{false: xmlInput(f, "<r>", "</r>", stream.DetectProperty+"=false"), true: xmlInput(f, "<r>", "</r>", stream.DetectProperty+"=false", xmlPrefix+"slowmatch=true")}
	begin, end := regexp.MustCompile("<r>"), regexp.MustCompile("</r>")
	f.Fuzz(func(t *testing.T, text string, slow bool, cut, readSize uint8) {
		m := newFS("/f", []byte(text))
		m.readSize = int(readSize) + 1
		want, cutShort := modelXML(text, begin, end, slow)
		got, _, err := readSplits(inputs[slow], m, m.cutAt(int(cut), 2*int(cut)+1))
		same(t, got, want)
		same(t, []bool{err != nil}, []bool{cutShort})
	})
}

func FuzzSequenceFile(f *testing.F) {
	records, _ := numbered(3)
	for _, kind := range []string{"NONE", "RECORD", "BLOCK"} {
		f.Add(writeAll(f, records, writable.Text, writable.Bytes, sequenceSettings(kind, "lz4")...).files["/out/part-00007"], uint8(90))
	}
	nested := []record{{"\x09\x01\x05\xff", "\x00\x00\x00\x00\x01\x8c\x01k\x8e\x05"}}
	f.Add(writeAll(f, nested, writable.TypedBytes, writable.Map, sequenceSettings("NONE", "")...).files["/out/part-00007"], uint8(0))
	in := newInput(f, inputFormat+"SequenceFileAsTextInputFormat")
	f.Fuzz(func(t *testing.T, data []byte, cut uint8) {
		m := newFS("/f.seq", data)
		if _, _, err := readSplits(in, m, m.cutAt(int(cut))); err != nil {
			wantError(t, err, "/f.seq")
		}
		same(t, []int{m.open}, []int{0})
	})
}
