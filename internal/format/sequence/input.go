package sequence

import (
	"bobbin/conf"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

type input struct {
	stream.Settings
	raw bool // any class will do, since nothing is deserialized
}

// NewInput returns the format whose records have the classes that the files name.
func NewInput(_ *conf.Reader, s stream.Settings) stream.Input { return input{Settings: s} }

// NewBinaryInput returns the format whose records are their serialized bytes.
func NewBinaryInput(_ *conf.Reader, s stream.Settings) stream.Input { return input{s, true} }

// Traits lets a MapFile folder stand for its data file, as SequenceFileInputFormat does.
func (input) Traits() stream.Traits {
	return stream.Traits{
		Key: writable.Text, Value: writable.Text, KindsVary: true, Cuts: stream.Always, MinSplit: syncInterval, Headed: true,
		DataFile: "data", Beside: []string{"index", "bloom"},
	}
}

type textualInput struct{ input }

// NewTextInput returns the format whose records are printed as Java prints them.
func NewTextInput(_ *conf.Reader, s stream.Settings) stream.Input {
	return textualInput{input{Settings: s}}
}

func (in textualInput) Traits() stream.Traits {
	traits := in.input.Traits()
	traits.KindsVary = false
	return traits
}
