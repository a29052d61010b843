package text

import (
	"bytes"
	"unicode/utf16"

	"bobbin/conf"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

type keyValueInput struct {
	input
	separator byte
}

// NewKeyValueInput returns the format that cuts each line in two. As KeyValueLineRecordReader does, it
// keeps the low byte of the separator's first char.
func NewKeyValueInput(r *conf.Reader, s stream.Settings) stream.Input {
	const property = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
	in := keyValueInput{input: readLines(r, s)}
	if chars := utf16.Encode([]rune(r.Raw(property, "\t"))); len(chars) > 0 {
		in.separator = byte(chars[0])
	} else {
		r.Reject(property, "one character")
	}
	return in
}

func (keyValueInput) Traits() stream.Traits {
	return stream.Traits{Key: writable.Text, Value: writable.Text, Text: true}
}

// keyValueRecords matches KeyValueLineRecordReader.
type keyValueRecords struct {
	lines     stream.Records
	separator byte
}

func (in keyValueInput) Open(src *stream.Source) (stream.Records, error) {
	lines, err := in.input.Open(src)
	return keyValueRecords{lines, in.separator}, err
}

func (keyValueRecords) Kinds() (key, value writable.Kind) { return writable.Text, writable.Text }

func (r keyValueRecords) Next() (key, value []byte, err error) {
	_, line, err := r.lines.Next()
	if i := bytes.IndexByte(line, r.separator); i >= 0 {
		return line[:i:i], line[i+1:], err
	}
	return line, nil, err
}
