package conformance

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// files reads all under root, if it is a folder, except local checksum files.
func files(t testing.TB, root string) map[string][]byte {
	t.Helper()
	found, tree := map[string][]byte{}, os.DirFS(root)
	if info, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return found
	}
	must(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path.Ext(name) != ".crc" {
			found[name], err = fs.ReadFile(tree, name)
		}
		return err
	}))
	return found
}

// decoded uses the standard library's codecs, which share no code with bobbin's.
func decoded(t testing.TB, root string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for name, content := range files(t, root) {
		var reader io.Reader = bytes.NewReader(content)
		var err error
		switch path.Ext(name) {
		case ".gz":
			reader, err = gzip.NewReader(reader)
		case ".deflate":
			reader, err = zlib.NewReader(reader)
		case ".bz2":
			reader = bzip2.NewReader(reader)
		}
		if err == nil {
			content, err = io.ReadAll(reader)
		}
		if texts[name] = string(content); err != nil {
			t.Fatalf("%s in %s: %v", name, root, err)
		}
	}
	return texts
}

func sortedLines(texts ...string) (lines []string) {
	for _, text := range texts {
		lines = slices.AppendSeq(lines, strings.Lines(text))
	}
	slices.Sort(lines)
	return lines
}

func compare(t testing.TB, mode string, got, want map[string]string) {
	t.Helper()
	if mode == "all-lines" {
		_, gotMarker := got["_SUCCESS"]
		if _, wantMarker := want["_SUCCESS"]; gotMarker != wantMarker {
			t.Errorf("_SUCCESS is there: %v, want %v", gotMarker, wantMarker)
		}
		if !slices.Equal(sortedLines(slices.Collect(maps.Values(got))...), sortedLines(slices.Collect(maps.Values(want))...)) {
			t.Error("the output's lines differ")
		}
		return
	}
	if got, want := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(got, want) {
		t.Fatalf("the output's files are %q, want %q", got, want)
	}
	for name, text := range want {
		if mode == "lines" && !slices.Equal(sortedLines(got[name]), sortedLines(text)) {
			t.Errorf("%s has other lines", name)
		} else if mode != "lines" && got[name] != text {
			same := 0
			for same < min(len(got[name]), len(text)) && got[name][same] == text[same] {
				same++
			}
			from := max(same-20, 0)
			t.Errorf("%s from byte %d: %.70q, want %.70q", name, from, got[name][from:], text[from:])
		}
	}
}
