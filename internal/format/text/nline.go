package text

import (
	"errors"
	"fmt"
	"io"
	"math"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

const linesPerMapProperty = "mapreduce.input.lineinputformat.linespermap"

type nLineInput struct {
	input
	linesPerMap int
}

// NewNLineInput returns the format that gives each map so many lines.
func NewNLineInput(r *conf.Reader, s stream.Settings) stream.Input {
	in := nLineInput{readLines(r, s), r.Int(linesPerMapProperty, 1)}
	if in.linesPerMap < 1 {
		in.linesPerMap = math.MaxInt // Hadoop never reaches the count, so a file is one split
	}
	return in
}

func (nLineInput) Traits() stream.Traits {
	return stream.Traits{Key: writable.Long, Value: writable.Text, Text: true}
}

func (in nLineInput) Rule() string {
	return fmt.Sprintf("one for every %d line(s) (%s)", in.linesPerMap, linesPerMapProperty)
}

// Cut matches NLineInputFormat. A compressed file, which Hadoop cuts as if it
// were text, is cut by the offsets of its plain lines.
func (in nLineInput) Cut(fsys hdfsio.FS, file hdfsio.Info, limit int) (parts []hdfsio.Part, err error) {
	src := stream.Source{Part: hdfsio.PartOf(file, 0, 0), PlainOffsets: true}
	if err := src.Open(fsys); err != nil {
		return nil, err
	}
	defer src.Close()
	if err := in.Identify(&src); err != nil {
		return nil, err
	}
	if err := src.SeekTo(0); err != nil {
		return nil, err
	}
	lines, never := lineCutter{Window: &src.Window}, int64(stream.Unknown)
	for err == nil {
		begin := src.Position()
		for n := 0; n < in.linesPerMap && err == nil; n++ {
			err = lines.discard(&never)
		}
		if end := src.Position(); end > begin {
			parts = append(parts, linePart(file, begin, end))
		}
		if len(parts) > limit {
			return nil, fmt.Errorf("its lines make too many splits; raise %s", linesPerMapProperty)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return parts, nil
}

// linePart starts on the last byte of the line before, which its reader skips.
func linePart(file hdfsio.Info, begin, end int64) hdfsio.Part {
	offset := max(begin-1, 0)
	return hdfsio.PartOf(file, offset, end-1-offset)
}

func (in nLineInput) Open(src *stream.Source) (_ stream.Records, err error) {
	if err := in.Identify(src); err != nil {
		return nil, err
	}
	t := in.newText(src)
	src.PlainOffsets = true
	if src.Codec != nil {
		err = src.SeekTo(0)
	} else {
		err = src.SeekTo(src.Part.Offset)
	}
	// After an empty first line, the second split of one line starts at offset 0
	// too. Hadoop then gives it both lines.
	if err == nil && t.atFirst && in.linesPerMap == 1 && src.Part.Length > 0 {
		length, size, _ := t.lines.measure(1) // an error comes again with the first record
		t.atFirst = length > 0 || size != 1
	}
	return t, t.skipToStart(err)
}
