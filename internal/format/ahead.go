package format

import (
	"bobbin/hdfsio"
	"bobbin/internal/format/stream"
)

// To open a small file in a remote store takes longer than to read it, so a split's next few are opened meanwhile.
const filesAhead, smallFile = 4, 1 << 20

// An opener gives the parts of a split in order. It must be closed.
type opener struct {
	fs    hdfsio.FS
	parts []hdfsio.Part // not yet given
	ahead []chan opened // for the first of those
}

type opened struct {
	source stream.Source
	err    error
}

func (o *opener) next() (stream.Source, error) {
	for len(o.parts) > 1 && len(o.ahead) < min(len(o.parts), filesAhead+1) {
		part, done := o.parts[len(o.ahead)], make(chan opened, 1)
		if part.Offset > 0 || part.Length > smallFile {
			break
		}
		go func() { done <- o.open(part, true) }()
		o.ahead = append(o.ahead, done)
	}
	var first opened
	if len(o.ahead) == 0 {
		first = o.open(o.parts[0], false)
	} else {
		first, o.ahead = <-o.ahead[0], o.ahead[1:]
	}
	o.parts = o.parts[1:]
	return first.source, first.err
}

func (o *opener) open(part hdfsio.Part, begin bool) opened {
	source := stream.Source{Part: part, Start: stream.Unknown}
	err := source.Open(o.fs)
	if err == nil && begin {
		if err = source.ReadHead(); err != nil {
			_ = source.Close()
		}
	}
	return opened{source, err}
}

// close does not wait for a store that is slow to answer.
func (o *opener) close() {
	for _, done := range o.ahead {
		go func() {
			if unused := <-done; unused.err == nil {
				_ = unused.source.Close()
			}
		}()
	}
	o.ahead = nil
}
