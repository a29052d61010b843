package format

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

func (m *memoryFS) listing() (files []string) {
	for _, name := range m.names() {
		files = append(files, name+"="+string(m.files[name]))
	}
	return files
}

func TestTextOutput(t *testing.T) {
	const lazy, multiple = outputFormat + "LazyOutputFormat", outputFormat + "MultipleTextOutputFormat"
	two := []record{{"a", "1"}, {"b", ""}}
	for name, c := range map[string]struct {
		records    []record
		key, value writable.Kind
		settings   []string
		want       []string
	}{
		"plain":          {records: two, want: []string{"/out/part-00007=a\t1\nb\t\n"}},
		"no trailing":    {records: two, settings: []string{trailingProperty + "=false"}, want: []string{"/out/part-00007=a\t1\nb\n"}},
		"null key":       {records: []record{{"", "\x01\xab"}}, key: writable.Null, value: writable.Bytes, want: []string{"/out/part-00007=01 ab\n"}},
		"null value":     {records: []record{atOffset(5, "")}, key: writable.Long, value: writable.Null, want: []string{"/out/part-00007=5\n"}},
		"empty":          {want: []string{"/out/part-00007="}},
		"empty and lazy": {settings: []string{lazy}},
		"null format":    {records: two, settings: []string{outputFormat + "NullOutputFormat"}},
		"named by input": {records: two[:1], settings: []string{multiple, inputLegsProperty + "=2"}, want: []string{"/out/day/a.txt=a\t1\n"}},
		"too many legs":  {records: two[:1], settings: []string{multiple, inputLegsProperty + "=9"}, want: []string{"/out/logs/day/a.txt=a\t1\n"}},
		"keys that print alike": {
			records: []record{{"\x01\x05", "a"}, {"\x03\x00\x00\x00\x05", "b"}}, key: writable.TypedBytes, settings: []string{byKeyProperty + "=true"},
			want: []string{"/out/5/part-00007=a\n", "/out/5/part-00007-1=b\n"}},
		"by key": {
			records: []record{{"y=1/m=2", "a"}, {"../x", "b"}, {"y=1/m=2", "c"}, {"", "d"}}, settings: []string{byKeyProperty + "=true"},
			want: []string{"/out/%2E./x/part-00007=b\n", "/out/%empty/part-00007=d\n", "/out/y=1/m=2/part-00007=a\nc\n"}},
	} {
		t.Run(name, func(t *testing.T) { same(t, writeAll(t, c.records, c.key, c.value, c.settings...).listing(), c.want) })
	}
}

func TestWriteLinesEqualsWritingEachRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawText(t, "a", "\t", "::", ":", "\n", strings.Repeat("x", stream.BlockSize/5)) + "\n"
		separators := rapid.SampledFrom([]string{"\t", "::"})
		separator, fields := separators.Draw(t, "in"), rapid.IntRange(1, 3).Draw(t, "fields")
		settings := []string{"mapreduce.output.textoutputformat.separator=" + separators.Draw(t, "out"),
			fmt.Sprint(trailingProperty, "=", rapid.Bool().Draw(t, "trailing"))}
		var records []record
		for line := range strings.Lines(text) {
			parts := strings.SplitN(line[:len(line)-1], separator, fields+1)
			n := min(fields, len(parts))
			records = append(records, record{strings.Join(parts[:n], separator), strings.Join(parts[n:], "")})
		}
		out, err := outputOf(newJob(settings...))
		must(t, err)
		m := emptyFS()
		w, err := out.Open(m, Target{Dir: "/out", Partition: 7})
		must(t, err)
		must(t, w.(stream.BlockWriter).WriteLines([]byte(text), []byte(separator), fields))
		must(t, w.Close())
		same(t, m.listing(), writeAll(t, records, writable.Text, writable.Text, settings...).listing())
	})
}

func TestEveryKeyGetsAVisibleFolderOfItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := []string{"/", "..", ".", "_SUCCESS", "part-00000", "%2E", "\\", "c:", "\x00", "\xff", "é", "*", "a"}
		key := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 8).Draw(t, "key"), "")
		folder, err := folderPath([]byte(key))
		must(t, err)
		unescaped, err := url.PathUnescape(folder)
		must(t, err)
		if unescaped != key || path.Join("/out", folder) != "/out/"+folder || strings.ContainsAny(folder, "\\:\x00*") {
			t.Fatalf("the key %q gives %q", key, folder)
		}
		for _, start := range []string{"/.", "/_", "/part-"} {
			if strings.Contains("/"+folder, start) {
				t.Fatalf("the key %q gives the reserved name %q", key, folder)
			}
		}
	})
	_, err := folderPath([]byte(strings.Repeat("k", 256)))
	wantError(t, err, "too long")
}

func TestManyKeysKeepFewFilesOpenAndLoseNothing(t *testing.T) {
	const keys, rounds = 100, 50
	out, err := outputOf(newJob(byKeyProperty + "=true"))
	must(t, err)
	m := emptyFS()
	w := newKeyedWriter(out, m, Target{Dir: "/out"}, "part-00000")
	w.budget = 10_000
	want := map[string]string{}
	for i := range keys * rounds {
		key, value := fmt.Sprint(i%keys), fmt.Sprint(i)
		must(t, w.Write([]byte(key), []byte(value)))
		want[key] += value + "\n"
	}
	must(t, w.Close())
	got := map[string]string{}
	for _, name := range m.names() {
		got[path.Base(path.Dir(name))] += string(m.files[name])
	}
	same(t, []string{fmt.Sprint(got)}, []string{fmt.Sprint(want)})
	if m.open != 0 || m.maxOpen != maxOpenFiles || len(m.files) > 6*keys {
		t.Errorf("%d files, %d open at once, %d left open", len(m.files), m.maxOpen, m.open)
	}
}

func TestAFailedWriterReportsAndClosesItsFile(t *testing.T) {
	full := errors.New("no space left")
	for _, settings := range [][]string{nil, {compressProperty + "=true"}, {byKeyProperty + "=true"}, sequenceSettings("BLOCK", "lz4")} {
		for _, size := range []int{1, 2 * stream.BlockSize} {
			out, err := outputOf(newJob(settings...))
			must(t, err)
			m := emptyFS()
			m.writeErr = full
			w, err := out.Open(m, Target{Dir: "/out"})
			must(t, err)
			_ = w.Write([]byte("k"), make([]byte, size)) // Close must report it in any case
			err = w.Close()
			if wantError(t, err, "part-00000"); !errors.Is(err, full) || m.open != 0 || w.Close() != nil || w.Write(nil, nil) == nil {
				t.Errorf("%v: got %v with %d files open", settings, err, m.open)
			}
		}
	}
}
