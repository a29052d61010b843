package text

import (
	"bytes"

	"bobbin/conf"
	"bobbin/internal/format/codec"
	"bobbin/internal/format/fields"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

var newline = []byte{'\n'}

// TrailingProperty, if false, leaves out the separator before an empty value.
const TrailingProperty = "bobbin.output.trailing.separator"

type output struct {
	separator []byte
	trailing  bool
	codec     *codec.Codec
}

// NewOutput returns the format that writes a key, a separator and a value on each line.
func NewOutput(r *conf.Reader, compression stream.Compression) (stream.Output, error) {
	c, err := compression()
	return output{[]byte(r.Raw("mapreduce.output.textoutputformat.separator", "\t")), r.Bool(TrailingProperty, true), c}, err
}

func (output) Check(_, _ writable.Kind) error { return nil }

func (out output) Open(file stream.Sink, key, value writable.Kind) stream.FileWriter {
	file.Compress(out.codec)
	w := &textWriter{Sink: file, separator: out.separator, trailing: out.trailing, key: key, value: value}
	if key == writable.Text && value == writable.Text {
		return lineWriter{w}
	}
	return w
}

// textWriter matches TextOutputFormat, which leaves out a NullWritable and its separator.
type textWriter struct {
	stream.Sink
	separator          []byte
	trailing           bool
	key, value         writable.Kind
	keyText, valueText []byte
}

func (w *textWriter) Write(key, value []byte) error {
	if w.Buf == nil && w.Create() != nil || w.key == writable.Null && w.value == writable.Null {
		return w.Err
	}
	if w.key != writable.Text {
		key = printed(&w.keyText, w.key, key)
	}
	if w.value != writable.Text {
		value = printed(&w.valueText, w.value, value)
	}
	w.putLine(key, value)
	return w.Err
}

func printed(scratch *[]byte, kind writable.Kind, payload []byte) []byte {
	if kind == writable.Null {
		return nil
	}
	*scratch = kind.AppendText((*scratch)[:0], payload)
	return *scratch
}

func (w *textWriter) putLine(key, value []byte) {
	separator := w.separator
	if w.key == writable.Null || w.value == writable.Null || len(value) == 0 && !w.trailing {
		separator = nil
	}
	if len(key)+len(separator)+len(value) >= w.Room() {
		for _, p := range [...][]byte{key, separator, value, newline} {
			w.Put(p)
		}
		return
	}
	buf := append(w.Buf, key...)
	if len(separator) == 1 {
		buf = append(buf, separator[0])
	} else {
		buf = append(buf, separator...)
	}
	w.Buf = append(append(buf, value...), '\n')
}

// A lineWriter is a textWriter of Text keys and values.
type lineWriter struct{ *textWriter }

// WriteLines passes on whole stretches of lines that already are as they would be written.
func (w lineWriter) WriteLines(block, separator []byte, keyFields int) error {
	if len(block) == 0 || w.Create() != nil {
		return w.Err
	}
	same := bytes.Equal(separator, w.separator)
	return fields.CutAll(block, separator, keyFields, func(text []byte, lines []fields.Span) error {
		var unwritten uint32
		for _, line := range lines {
			cut := line.KeyEnd < line.End
			if unchanged := cut && same && (w.trailing || line.ValueStart < line.End) || !cut && !w.trailing; !unchanged || int(line.End) == len(text) {
				if unwritten < line.Start {
					w.Put(text[unwritten:line.Start])
				}
				w.putLine(line.Key(text), line.Value(text))
				unwritten = line.End + 1
			}
		}
		if end := lines[len(lines)-1].End + 1; unwritten < end {
			w.Put(text[unwritten:end])
		}
		return w.Err
	})
}
