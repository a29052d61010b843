package format

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"bobbin/hdfsio"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

// Open returns a Reader for one of the splits that Splits planned.
func (in *Input) Open(fsys hdfsio.FS, split hdfsio.Split) (Reader, error) {
	r, err := in.open(fsys, split.Parts)
	if err != nil {
		return nil, err
	}
	if lines, ok := r.records.(stream.Lines); ok && lines.Plain() {
		return blockReader{r}, nil
	}
	return r, nil
}

func (in *Input) open(fsys hdfsio.FS, parts []hdfsio.Part) (*splitReader, error) {
	if len(parts) == 0 {
		return nil, errors.New("the split names no file")
	}
	r := &splitReader{input: in, fs: fsys, parts: parts}
	for _, part := range parts {
		r.size += part.Length
	}
	if err := r.openPart(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.key, r.value = r.records.Kinds()
	return r, nil
}

// A splitReader reads the parts of a split one after the other.
type splitReader struct {
	input      *Input
	fs         hdfsio.FS
	parts      []hdfsio.Part // not yet opened
	source     stream.Source
	open       bool
	records    stream.Records
	key, value writable.Kind
	err        error

	size                     int64
	done, bytesRead, skipped int64 // of the parts before this one
}

func (r *splitReader) openPart() (err error) {
	r.done += r.source.Part.Length
	r.bytesRead += r.source.BytesRead
	r.skipped += r.source.Skipped
	r.source, r.parts = stream.Source{Part: r.parts[0], Start: stream.Unknown}, r.parts[1:]
	if err := r.source.Open(r.fs); err != nil {
		return err
	}
	r.open = true
	if r.records, err = r.input.openRecords(&r.source); err != nil {
		return r.describe(err)
	}
	return nil
}

func (r *splitReader) describe(err error) error {
	path, offset := r.Position()
	if _, refused := errors.AsType[*stream.NotTextError](err); refused {
		return fmt.Errorf("%s: %w", path, err)
	}
	if r.source.Codec != nil {
		return fmt.Errorf("reading %s at offset %d after decompression: %w", path, offset, err)
	}
	return fmt.Errorf("reading %s at offset %d: %w", path, offset, err)
}

// advance deals with the end or failure of a part, and returns what stops the reader, if anything.
func (r *splitReader) advance(err error) error {
	if err := r.source.CheckVersion(); err != nil {
		return err
	}
	if !errors.Is(err, io.EOF) {
		return r.describe(err)
	}
	if len(r.parts) == 0 {
		return io.EOF
	}
	if err := errors.Join(r.closePart(), r.openPart()); err != nil {
		return err
	}
	if key, value := r.records.Kinds(); key != r.key || value != r.value {
		return r.describe(fmt.Errorf("it holds %v and %v, but the files combined with it hold %v and %v", key, value, r.key, r.value))
	}
	return nil
}

func (r *splitReader) Next() (key, value []byte, err error) {
	for r.err == nil {
		if key, value, err = r.records.Next(); err == nil {
			return key, value, nil
		}
		r.err = r.advance(err)
	}
	return nil, nil, r.err
}

func (r *splitReader) Kinds() (key, value writable.Kind) { return r.key, r.value }
func (r *splitReader) BytesRead() int64                  { return r.bytesRead + r.source.BytesRead }
func (r *splitReader) Skipped() int64                    { return r.skipped + r.source.Skipped }
func (r *splitReader) Position() (string, int64)         { return r.source.Part.Path, r.source.Offset() }

func (r *splitReader) Progress() float64 {
	if errors.Is(r.err, io.EOF) || r.size == 0 {
		return 1
	}
	return float64(r.done+r.source.Done()) / float64(r.size)
}

func (r *splitReader) closePart() error {
	if !r.open {
		return nil
	}
	r.open = false
	return r.source.Close()
}

func (r *splitReader) Close() error {
	if r.err == nil {
		r.err = fs.ErrClosed
	}
	return r.closePart()
}

type blockReader struct{ *splitReader }

func (r blockReader) NextLines() (block []byte, records int, err error) {
	for r.err == nil {
		lines, can := r.records.(stream.Lines)
		if can && lines.Plain() {
			block, records, err = lines.NextLines()
		} else if _, block, err = r.records.Next(); err == nil { // it is combined with a file of another kind
			block, records = append(slices.Clip(block), '\n'), 1
		}
		if err == nil {
			return block, records, nil
		}
		r.err = r.advance(err)
	}
	return nil, 0, r.err
}

func (r blockReader) Origin() (file *os.File, end int64) {
	if lines, can := r.records.(stream.Lines); can && r.source.Codec == nil && lines.Verbatim() {
		file, _ = r.source.File.(*os.File)
	}
	return file, r.source.Position()
}
