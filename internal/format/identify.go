package format

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"bobbin/hdfsio"
	"bobbin/internal/format/codec"
)

const detectProperty = "bobbin.input.detect"

// A notTextError refuses a file that a text format would cut into nonsense.
type notTextError struct{ what, remedy string }

func (e *notTextError) Error() string {
	return fmt.Sprintf("it is %s, which cannot be read as lines of text: %s. With -D %s=false the mapper gets its bytes, as in Hadoop",
		e.what, e.remedy, detectProperty)
}

// identify chooses the codec of a file that is to be read as text, or refuses the file. Its content
// outranks its suffix, which is all that CompressionCodecFactory looks at.
func (in *Input) identify(src *source) error {
	bySuffix, err := in.codecs.ForFile(src.part.Path)
	if src.codec = bySuffix; err != nil || !in.detect || in.codecs.Passes(src.part.Path) {
		return err
	}
	if err := src.readHead(); err != nil {
		return err
	}
	src.isText = true
	if bySuffix != nil && slices.ContainsFunc(marks, func(m contentMark) bool { return m.suffix == bySuffix.Suffix && m.has(src.head) }) {
		return nil
	}
	for _, m := range marks {
		if !m.has(src.head) {
			continue
		}
		c, _ := in.codecs.ForFile(m.suffix) // none of these needs Java
		if c == nil {
			return &notTextError{m.what, m.remedy}
		}
		if !m.unsure || src.decodes(c) {
			src.codec = c
			return nil
		}
	}
	if classes := in.codecs.Suspects(src.part.Path); classes != "" && hasNUL(src.head) {
		return &notTextError{"binary", "if " + classes + " from io.compression.codecs decompresses it, add -D bobbin.engine=java -D " + detectProperty + "=false"}
	}
	return nil
}

// decodes tries a codec on the file's start. Data that breaks off after a good beginning is that
// codec's all the same, and is reported as truncated when it is read.
func (s *source) decodes(c *codec.Codec) bool {
	const trial, goodBeginning = 16 * headSize, 256
	var offset int64
	decoder := c.NewReader(readerFunc(func(p []byte) (int, error) {
		n, err := s.readAt(p, offset)
		offset += int64(n)
		return n, err
	}))
	defer decoder.Close()
	n, err := io.CopyN(io.Discard, decoder, trial)
	return err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) && n >= goodBeginning
}

// checkDecoded refuses what is not text inside a compressed file, such as a .tar.gz.
func (s *source) checkDecoded() error {
	_ = s.need(headSize) // an error comes again with the records
	head := s.data()[:min(len(s.data()), headSize)]
	for _, m := range marks {
		switch {
		case m.unsure || !m.has(head):
		case m.suffix != "":
			return &notTextError{m.what + " that was compressed again", "decompress it once"}
		default:
			return &notTextError{m.what + ", compressed", m.remedy}
		}
	}
	return nil
}

// maxProbes is how many files the client looks into. Each task looks at its own.
const maxProbes = 8

// probe returns the codec that a task will find for a file. Its only error is a refusal: other
// faults are for the task to report, as a job may tolerate some.
func (in *Input) probe(fsys hdfsio.FS, path string) (*codec.Codec, error) {
	src := source{part: hdfsio.Part{Path: path}}
	if src.open(fsys) != nil {
		return nil, nil
	}
	defer src.close()
	if stockName(in.class) == "AutoInputFormat" && src.readHead() == nil && isSequenceHead(src.head) {
		return nil, nil
	}
	err := in.identify(&src)
	if err == nil && src.codec != nil {
		err = src.seek(0)
	}
	if _, refused := errors.AsType[*notTextError](err); refused {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return src.codec, nil
}

// probeCut looks into some of the files that were cut, and returns those that have to stay whole. Of
// any other such file the first split reads everything, and the rest read nothing.
func (in *Input) probeCut(fsys hdfsio.FS, splits []hdfsio.Split) (whole map[string]bool, err error) {
	whole = map[string]bool{}
	probed := map[string]bool{}
	for _, split := range splits {
		for _, part := range split.Parts {
			if part.Offset == 0 || probed[part.Path] || len(probed) == maxProbes {
				continue
			}
			probed[part.Path] = true
			c, err := in.probe(fsys, part.Path)
			if err != nil {
				return nil, err
			}
			if c != nil && !c.Splittable() {
				whole[part.Path] = true
			}
		}
	}
	return whole, nil
}

// CheckForJava looks into some of the files of a job that Hadoop's own text formats are to read.
func (in *Input) CheckForJava(fsys hdfsio.FS, plan Plan) error {
	if !in.readsText() {
		return nil
	}
	for i := range min(len(plan.Splits), maxProbes) {
		path := plan.Splits[i*len(plan.Splits)/min(len(plan.Splits), maxProbes)].Parts[0].Path
		found, err := in.probe(fsys, path)
		if err != nil {
			return err
		}
		if found != nil && !strings.HasSuffix(path, found.Suffix) {
			return fmt.Errorf("%s is compressed, and Hadoop's streaming jar knows that only by a suffix: give it the suffix %s", path, found.Suffix)
		}
	}
	return nil
}
