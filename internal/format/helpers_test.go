package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format/codec"
	"bobbin/internal/format/stream"
	"bobbin/internal/format/text"
	"bobbin/internal/hadoop/writable"
)

// tb is what testing.T, testing.B and rapid.T share.
type tb interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t tb, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// memoryFS gives at most readSize bytes a read, which stands for any buffer size.
type memoryFS struct {
	hdfsio.FS
	files         map[string][]byte
	readSize      int
	writeErr      error
	open, maxOpen int
}

func newFS(name string, data []byte) *memoryFS {
	return &memoryFS{files: map[string][]byte{name: data}, readSize: 1 << 30}
}

func emptyFS() *memoryFS { return &memoryFS{files: map[string][]byte{}, readSize: 1 << 30} }

type memoryFile struct {
	*bytes.Reader
	fs   *memoryFS
	name string
}

func (m *memoryFS) Open(name string) (hdfsio.File, error) {
	data, ok := m.files[name]
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	m.open++
	m.maxOpen = max(m.maxOpen, m.open)
	return &memoryFile{bytes.NewReader(data), m, name}, nil
}

func (m *memoryFS) Create(name string, _ fs.FileMode) (hdfsio.Writer, error) {
	if _, exists := m.files[name]; exists {
		return nil, fs.ErrExist
	}
	m.files[name] = nil
	file, err := m.Open(name)
	return file.(*memoryFile), err
}

func (m *memoryFS) Stat(name string) (hdfsio.Info, error) {
	return hdfsio.Info{Path: name, Size: int64(len(m.files[name]))}, nil
}

func (m *memoryFS) Mkdir(string, fs.FileMode) error { return nil }

func (m *memoryFS) names() []string { return slices.Sorted(maps.Keys(m.files)) }

func (f *memoryFile) Read(p []byte) (int, error) {
	return f.Reader.Read(p[:min(len(p), f.fs.readSize)])
}

func (f *memoryFile) Write(p []byte) (int, error) {
	if f.fs.writeErr != nil {
		return 0, f.fs.writeErr
	}
	f.fs.files[f.name] = append(f.fs.files[f.name], p...)
	return len(p), nil
}

func (f *memoryFile) Close() error {
	f.fs.open--
	return nil
}

func (f *memoryFile) Abort() { delete(f.fs.files, f.name) }

const (
	inputFormat  = "mapred.input.format.class="
	outputFormat = "mapred.output.format.class="
	xmlPrefix    = "stream.recordreader."

	delimiterProperty    = text.DelimiterProperty
	trailingProperty     = text.TrailingProperty
	maxLengthProperty    = "mapreduce.input.linerecordreader.line.maxlength"
	linesPerMapProperty  = "mapreduce.input.lineinputformat.linespermap"
	recordLengthProperty = "fixedlengthinputformat.record.length"

	byteOrderMark         = "\xef\xbb\xbf"
	cdataOpen, cdataClose = "CDATA[", "]]>"
)

var (
	newline        = []byte{'\n'}
	newLineScanner = text.NewLineScanner
)

// tune sets a size inside a format, so that small inputs reach what only large ones would.
func tune(format any, size int, path ...string) {
	field := reflect.ValueOf(format).Elem()
	for _, name := range path {
		field = field.FieldByName(name)
	}
	reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().SetInt(int64(size))
}

func newJob(settings ...string) *conf.Job {
	job := &conf.Job{Props: conf.New()}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		job.Props.Set(name, value, "the test")
	}
	return job
}

func inputOf(job *conf.Job) (*Input, error) {
	r := job.Props.Read()
	return NewInput(r, stream.ReadSettings(r))
}

func outputOf(job *conf.Job) (*Output, error) {
	r := job.Props.Read()
	return NewOutput(r, stream.ReadSettings(r))
}

func newInput(t tb, settings ...string) *Input {
	t.Helper()
	in, err := inputOf(newJob(settings...))
	must(t, err)
	return in
}

func xmlInput(t tb, begin, end string, settings ...string) *Input {
	return newInput(t, append(settings, inputFormat+"StreamInputFormat", "stream.recordreader.class=StreamXmlRecordReader",
		xmlPrefix+"begin="+begin, xmlPrefix+"end="+end)...)
}

type record struct{ key, value string }

func atOffset(offset int, value string) record {
	return record{string(binary.BigEndian.AppendUint64(nil, uint64(offset))), value}
}

func values(records []record) (all []string) {
	for _, r := range records {
		all = append(all, r.value)
	}
	return all
}

// cutAt splits the only file of m at the given offsets.
func (m *memoryFS) cutAt(cuts ...int) (splits []hdfsio.Split) {
	name := m.names()[0]
	size := len(m.files[name])
	cuts = slices.DeleteFunc(slices.Clone(cuts), func(cut int) bool { return cut <= 0 || cut >= size })
	slices.Sort(cuts)
	offset := 0
	for _, end := range append(slices.Compact(cuts), size) {
		splits = append(splits, hdfsio.Split{Parts: []hdfsio.Part{{Path: name, Offset: int64(offset), Length: int64(end - offset)}}})
		offset = end
	}
	return splits
}

func readSplits(in *Input, fsys hdfsio.FS, splits []hdfsio.Split) (all []record, skipped int64, err error) {
	for _, split := range splits {
		r, err := in.Open(fsys, split)
		if err != nil {
			return all, 0, err
		}
		for err == nil {
			var key, value []byte
			if key, value, err = r.Next(); err == nil {
				all = append(all, record{string(key), string(value)})
			}
		}
		skipped += r.Skipped()
		if closeErr := r.Close(); !errors.Is(err, io.EOF) || closeErr != nil {
			return all, 0, errors.Join(err, closeErr)
		}
	}
	return all, skipped, nil
}

func readAll(t tb, in *Input, m *memoryFS, cuts ...int) []record {
	t.Helper()
	all, _, err := readSplits(in, m, m.cutAt(cuts...))
	must(t, err)
	if m.open != 0 {
		t.Fatalf("%d files are left open", m.open)
	}
	return all
}

func same[T comparable](t tb, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %d: %.300q\nwant %d: %.300q", len(got), any(got[:min(len(got), 30)]), len(want), any(want[:min(len(want), 30)]))
	}
}

func wantError(t tb, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

var codecs = codec.NewSet(newJob("bzip2.compress.blocksize=1").Props.Read())

// packed compresses each piece as a stream of its own, by the name's suffix.
func packed(t tb, name string, pieces ...[]byte) *memoryFS {
	c, err := codecs.ForFile(path.Base(name))
	must(t, err)
	var data []byte
	for _, piece := range pieces {
		if c == nil {
			data = append(data, piece...)
			continue
		}
		data, err = c.AppendEncoded(data, piece)
		must(t, err)
	}
	return newFS(name, data)
}

func writeAll(t tb, records []record, key, value writable.Kind, settings ...string) *memoryFS {
	t.Helper()
	out, err := outputOf(newJob(settings...))
	must(t, err)
	m := emptyFS()
	w, err := out.Open(m, Target{Dir: "/out", Partition: 7, InputPath: "hdfs://nn/logs/day/a.txt", Key: key, Value: value})
	must(t, err)
	for _, r := range records {
		must(t, w.Write([]byte(r.key), []byte(r.value)))
	}
	must(t, w.Close())
	size := 0
	for _, data := range m.files {
		size += len(data)
	}
	if m.open != 0 || w.BytesWritten() != int64(size) {
		t.Fatalf("%d files are left open; %d bytes are counted of %d", m.open, w.BytesWritten(), size)
	}
	return m
}

func sequenceSettings(kind, class string) []string {
	return []string{outputFormat + "SequenceFileOutputFormat", compressProperty + "=true",
		compressProperty + ".type=" + kind, compressProperty + ".codec=" + class, "io.seqfile.compress.blocksize=200"}
}
