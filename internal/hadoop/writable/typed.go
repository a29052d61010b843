package writable

import (
	"encoding/binary"

	"bobbin/internal/hadoop/javafmt"
	"bobbin/internal/hadoop/typedbytes"
)

// AppendTyped appends the datum as a command that reads typed bytes gets it,
// matching TypedBytesWritableOutput.
func (k Kind) AppendTyped(dst, payload []byte) []byte {
	switch k {
	case TypedBytes:
		return append(dst, payload...)
	case Byte:
		return append(append(dst, typedbytes.Byte), payload...)
	case Boolean:
		return append(append(dst, typedbytes.Bool), payload...)
	case Float:
		return binary.BigEndian.AppendUint32(append(dst, typedbytes.Float), uint32(k.floatBits(payload)))
	case Double:
		return binary.BigEndian.AppendUint64(append(dst, typedbytes.Double), k.floatBits(payload))
	case Int, VInt:
		return binary.BigEndian.AppendUint32(append(dst, typedbytes.Int), uint32(k.Integer(payload)))
	case Long, VLong:
		return AppendLong(append(dst, typedbytes.Long), k.Integer(payload))
	case Map, SortedMap:
		return appendMapTyped(dst, payload)
	}
	head := len(dst)
	dst = append(dst, 0, 0, 0, 0, 0)
	switch k {
	case Bytes:
		dst[head] = typedbytes.Bytes
		dst = append(dst, payload...)
	case Text:
		dst[head] = typedbytes.String
		dst = javafmt.AppendString(dst, payload)
	default:
		dst[head] = typedbytes.Writable
		dst = append(binary.BigEndian.AppendUint32(dst, uint32(len(k.Class()))), k.Class()...)
		dst = k.AppendSerialized(dst, payload)
	}
	binary.BigEndian.PutUint32(dst[head+1:], uint32(len(dst)-head-5))
	return dst
}
