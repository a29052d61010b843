package executor

import (
	"encoding/binary"

	"bobbin/internal/hadoop/writable"
	"bobbin/internal/sys/vector"
)

var newline = []byte{'\n'}

// inputFraming is how records of known kinds are written to a program.
type inputFraming struct {
	framing   framing
	kinds     kinds
	separator []byte
	ignoreKey bool
	asIs      bool // it is text, and the fields that are written need no conversion
}

func (s *step) inputFraming(k kinds) *inputFraming {
	f := &inputFraming{framing: s.input, kinds: k, separator: s.inputSeparator, ignoreKey: s.ignoreKey}
	switch s.input {
	case text:
		f.asIs = (s.ignoreKey || k.key.PipesAsIs()) && k.value.PipesAsIs()
	case keyOnlyText:
		f.asIs = k.key.PipesAsIs()
	}
	return f
}

func (f *inputFraming) appendRecord(dst, key, value []byte) []byte {
	switch f.framing {
	case keyOnlyText:
		return append(f.kinds.key.AppendPipeText(dst, key), '\n')
	case rawBytes:
		return appendRaw(appendRaw(dst, f.kinds.key, key), f.kinds.value, value)
	case typedBytes:
		return f.kinds.value.AppendTyped(f.kinds.key.AppendTyped(dst, key), value)
	}
	if f.asIs && !f.ignoreKey && len(f.separator) == 1 {
		return append(vector.Append(append(vector.Append(dst, key), f.separator[0]), value), '\n')
	}
	if !f.ignoreKey {
		dst = append(f.kinds.key.AppendPipeText(dst, key), f.separator...)
	}
	return append(f.kinds.value.AppendPipeText(dst, value), '\n')
}

// RawBytesInputWriter gives a BytesWritable's content, and any other class as
// it is serialized, after a length.
func appendRaw(dst []byte, kind writable.Kind, payload []byte) []byte {
	if kind == writable.Bytes || kind == writable.TypedBytes {
		return append(binary.BigEndian.AppendUint32(dst, uint32(len(payload))), payload...)
	}
	start := len(dst)
	dst = kind.AppendSerialized(append(dst, 0, 0, 0, 0), payload)
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}
