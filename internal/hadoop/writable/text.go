package writable

import (
	"encoding/hex"
	"math"
	"strconv"

	"bobbin/internal/hadoop/javafmt"
	"bobbin/internal/hadoop/typedbytes"
)

// AppendText appends the datum's toString, which is what TextOutputFormat
// writes. Text stays as it is, and Bytes become spaced hex.
func (k Kind) AppendText(dst, payload []byte) []byte {
	switch k {
	case Text, UTF8:
		return append(dst, payload...)
	case Bytes:
		for i := range payload {
			if i > 0 {
				dst = append(dst, ' ')
			}
			dst = hex.AppendEncode(dst, payload[i:i+1])
		}
		return dst
	case TypedBytes:
		return typedbytes.AppendText(dst, payload)
	case Null:
		return append(dst, "(null)"...)
	case Boolean:
		return strconv.AppendBool(dst, bigEndian(payload) != 0)
	case Float:
		return javafmt.AppendFloat(dst, math.Float32frombits(uint32(bigEndian(payload))))
	case Double:
		return javafmt.AppendDouble(dst, math.Float64frombits(bigEndian(payload)))
	case MD5:
		return hex.AppendEncode(dst, payload)
	case Map, SortedMap:
		return appendMapText(dst, payload)
	}
	return strconv.AppendInt(dst, k.Integer(payload), 10)
}

// PipesAsIs reports whether a command that reads text gets the payload itself.
// TextInputWriter does so for Text, and for BytesWritable and its subclass.
func (k Kind) PipesAsIs() bool { return k == Text || k == Bytes || k == TypedBytes }

// AppendPipeText appends the datum as a command that reads text gets it.
func (k Kind) AppendPipeText(dst, payload []byte) []byte {
	if k.PipesAsIs() {
		return append(dst, payload...)
	}
	return k.AppendText(dst, payload)
}
