package typed

import (
	"bytes"

	"bobbin/internal/format/fields"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/typedbytes"
	"bobbin/internal/hadoop/writable"
)

// A writer makes one file of records. The sink keeps its first error.
type writer struct {
	sink       stream.Sink
	out        *Output
	key, value writable.Kind
	line       []byte
	parser     lineParser
	encoder    encoder // nil unless the file is open
	chunks     int     // of columns, that have been released
}

type sinkWriter struct{ *stream.Sink }

func (s sinkWriter) Write(p []byte) (int, error) {
	if s.Put(p); s.Err != nil {
		return 0, s.Err
	}
	return len(p), nil
}

func (w *writer) Create() error {
	if w.encoder == nil && w.sink.Create() == nil {
		var err error
		w.encoder, err = w.out.newEncoder(sinkWriter{&w.sink})
		w.sink.Fail(err)
	}
	return w.sink.Err
}

// Write makes the line as TextOutputFormat does, which leaves out a NullWritable and its tab.
func (w *writer) Write(key, value []byte) error {
	if w.key == writable.Null && w.value == writable.Null {
		return w.Create()
	}
	w.line = AppendText(w.line[:0], w.key, key)
	both := w.key != writable.Null && w.value != writable.Null
	if both {
		w.line = append(w.line, '\t')
	}
	beforeValue := len(w.line)
	w.line = AppendText(w.line, w.value, value)
	return w.writeLine(w.line, both && len(w.line) == beforeValue)
}

// WriteLines can tell what Write cannot: a line with no separator from one with nothing after it.
func (w *writer) WriteLines(block, separator []byte, keyFields int) error {
	for line := range bytes.Lines(block) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		var err error
		if key, value, cut := fields.Cut(line, separator, keyFields); cut {
			err = w.Write(key, value)
		} else {
			err = w.writeLine(line, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) writeLine(line []byte, spareTab bool) error {
	if w.Create() != nil {
		return w.sink.Err
	}
	if w.sink.Err = w.parser.parse(line, spareTab); w.sink.Err == nil {
		w.sink.Fail(w.encoder.encode(&w.parser.record))
	}
	return w.sink.Err
}

// AppendText appends a key or value as it stands in a line. Bytes stay as they are, where
// TextOutputFormat's hex would pass for a string or for base64.
func AppendText(dst []byte, kind writable.Kind, payload []byte) []byte {
	const typedHeader = 5 // a code and a length
	switch {
	case kind == writable.Null:
		return dst
	case kind == writable.Bytes:
		return append(dst, payload...)
	case kind == writable.TypedBytes && len(payload) >= typedHeader && (payload[0] == typedbytes.String || payload[0] == typedbytes.Bytes):
		return append(dst, payload[typedHeader:]...)
	}
	return kind.AppendText(dst, payload)
}

func (w *writer) Held() int64 {
	if w.encoder == nil || w.sink.Err != nil {
		return 0
	}
	return w.encoder.held()
}

func (w *writer) Release() (full bool, err error) {
	const maxChunks = 4096 // each takes about 1 KiB until the footer is written
	if w.Held() > 0 {
		w.sink.Fail(w.encoder.flush())
		w.chunks += w.out.schema.columns
	}
	return w.chunks >= maxChunks, w.sink.Err
}

func (w *writer) BytesWritten() int64 { return w.sink.BytesWritten() }

func (w *writer) Close() error {
	if w.encoder != nil && w.sink.Err == nil {
		w.sink.Fail(w.encoder.close())
	}
	w.encoder = nil
	return w.sink.Close()
}

// A Holder is a file that holds rows back in memory, as those of an [Output] do.
type Holder interface {
	Held() int64
	// Release writes what is held. A file that is full has done so too often, and should be closed.
	Release() (full bool, err error)
}
