package format

import (
	"errors"
	"fmt"
	"io"

	"bobbin/hdfsio"
)

const (
	linesPerMapProperty = "mapreduce.input.lineinputformat.linespermap"
)

// splitByLines matches NLineInputFormat. A compressed file, which Hadoop cuts
// as if it were text, is cut by the offsets of its plain lines.
func (in *Input) splitByLines(fsys hdfsio.FS, files []hdfsio.Info) (splits []hdfsio.Split, why string, err error) {
	for _, file := range files {
		if splits, err = in.appendLineSplits(splits, fsys, file); err != nil {
			return nil, "", fmt.Errorf("counting the lines of %s: %w", file.Path, err)
		}
	}
	return splits, fmt.Sprintf("%d split(s) from %d file(s): one for every %d line(s) (%s)",
		len(splits), len(files), in.linesPerMap, linesPerMapProperty), nil
}

func (in *Input) appendLineSplits(splits []hdfsio.Split, fsys hdfsio.FS, file hdfsio.Info) (_ []hdfsio.Split, err error) {
	src := source{part: hdfsio.PartOf(file, 0, 0), plainOffsets: true}
	if err := src.open(fsys); err != nil {
		return nil, err
	}
	defer src.close()
	if err := in.identify(&src); err != nil {
		return nil, err
	}
	if err := src.seek(0); err != nil {
		return nil, err
	}
	lines, never := lineCutter{window: &src.window}, int64(unknown)
	for err == nil {
		begin := src.position()
		for n := 0; n < in.linesPerMap && err == nil; n++ {
			err = lines.discard(&never)
		}
		if end := src.position(); end > begin {
			splits = append(splits, hdfsio.Split{Parts: []hdfsio.Part{linePart(file, begin, end)}})
		}
		if len(splits) > maxSplits {
			return nil, fmt.Errorf("they make more than %d splits; raise %s", maxSplits, linesPerMapProperty)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return splits, nil
}

// linePart starts on the last byte of the line before, which its reader skips.
func linePart(file hdfsio.Info, begin, end int64) hdfsio.Part {
	offset := max(begin-1, 0)
	return hdfsio.PartOf(file, offset, end-1-offset)
}

func (in *Input) openLines(src *source) (_ records, err error) {
	if err := in.identify(src); err != nil {
		return nil, err
	}
	t := in.newText(src)
	src.plainOffsets = true
	if src.codec != nil {
		err = src.seek(0)
	} else {
		err = src.seek(src.part.Offset)
	}
	// After an empty first line, the second split of one line starts at offset 0
	// too. Hadoop then gives it both lines.
	if err == nil && t.atFirst && in.linesPerMap == 1 && src.part.Length > 0 {
		length, size, _ := t.lines.measure(1) // an error comes again with the first record
		t.atFirst = length > 0 || size != 1
	}
	return t, t.skipToStart(err)
}
