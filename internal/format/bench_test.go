package format

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"testing"

	"bobbin/hdfsio"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

type nullFS struct{ *memoryFS }

type nullFile struct{ io.Writer }

func (nullFile) Close() error { return nil }
func (nullFile) Abort()       {}

func (nullFS) Create(string, fs.FileMode) (hdfsio.Writer, error) { return nullFile{io.Discard}, nil }

// A hotPath handles one file of the given records.
type hotPath struct {
	name string
	run  func()
}

func hotPaths(t tb, count int) (paths []hotPath, size int) {
	records, text := numbered(count)
	read := func(name string, in *Input, m *memoryFS, inBlocks bool) {
		split := m.cutAt()[0]
		paths = append(paths, hotPath{"read/" + name, func() {
			r, err := in.Open(m, split)
			must(t, err)
			for err == nil && inBlocks {
				_, _, err = r.(BlockReader).NextLines()
			}
			for err == nil {
				_, _, err = r.Next()
			}
			if must(t, r.Close()); !errors.Is(err, io.EOF) {
				must(t, err)
			}
		}})
	}
	sequence := func(kind string) []string {
		return append(sequenceSettings(kind, "snappy"), "io.seqfile.compress.blocksize=1000000")
	}
	read("blocks", newInput(t), newFS("/f", text), true)
	read("crlf-blocks", newInput(t), newFS("/f", bytes.ReplaceAll(text, newline, []byte("\r\n"))), true)
	read("gzip-blocks", newInput(t), packed(t, "/f.gz", text), true)
	read("lines", newInput(t), newFS("/f", text), false)
	read("xml", xmlInput(t, "key", "\n"), newFS("/f", text), false)
	for _, kind := range []string{"NONE", "BLOCK"} {
		read("sequence-"+kind, newInput(t, inputFormat+"SequenceFileInputFormat"), writeAll(t, records, writable.Text, writable.Text, sequence(kind)...), false)
	}

	lines := bytes.Split(text, newline)[:count]
	write := func(name string, inBlocks bool, settings ...string) {
		out, err := outputOf(newJob(settings...))
		must(t, err)
		paths = append(paths, hotPath{"write/" + name, func() {
			w, err := out.Open(nullFS{}, Target{Dir: "/"})
			must(t, err)
			if inBlocks {
				err = w.(stream.BlockWriter).WriteLines(text, []byte{'\t'}, 1)
			}
			for i := 0; i < count && !inBlocks && err == nil; i++ {
				err = w.Write(lines[i][:4], lines[i][5:])
			}
			must(t, err)
			must(t, w.Close())
		}})
	}
	write("blocks", true)
	write("gzip-blocks", true, compressProperty+"=true", compressProperty+".codec=gzip")
	write("lines", false)
	write("sequence-NONE", false, sequence("NONE")...)
	write("sequence-BLOCK", false, sequence("BLOCK")...)
	return paths, len(text)
}

func TestNoAllocationPerRecord(t *testing.T) {
	const count = 50_000
	paths, _ := hotPaths(t, count)
	for _, p := range paths {
		if allocations := testing.AllocsPerRun(1, p.run); allocations > count/100 {
			t.Errorf("%s: %v allocations for %d records", p.name, allocations, count)
		}
	}
}

func benchmark(b *testing.B, count int) {
	paths, size := hotPaths(b, count)
	for _, p := range paths {
		b.Run(p.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(size))
			for b.Loop() {
				p.run()
			}
		})
	}
}

func BenchmarkLargeFile(b *testing.B) { benchmark(b, 200_000) }
func BenchmarkSmallFile(b *testing.B) { benchmark(b, 20) }
