package format

import (
	"bobbin/conf"
	"bobbin/internal/format/sequence"
	"bobbin/internal/format/stream"
	"bobbin/internal/format/text"
	"bobbin/internal/hadoop/writable"
)

// autoInput matches AutoInputFormat, which reads each file as a SequenceFile or else as text.
type autoInput struct {
	skipper
	text, sequence stream.Input
}

func newAutoInput(r *conf.Reader, s stream.Settings) stream.Input {
	lines := text.NewInput(r, s)
	return autoInput{lines.(skipper), lines, sequence.NewInput(r, s)}
}

func (autoInput) Traits() stream.Traits {
	return stream.Traits{Key: writable.Text, Value: writable.Text, KindsVary: true, Text: true, Headed: true, Delimited: true}
}

func (in autoInput) Open(src *stream.Source) (stream.Records, error) {
	if err := src.ReadHead(); err != nil {
		return nil, err
	}
	if stream.IsSequenceHead(src.Head) {
		return in.sequence.Open(src)
	}
	return in.text.Open(src)
}
