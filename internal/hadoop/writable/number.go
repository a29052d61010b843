package writable

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
)

// AppendVInt appends v in WritableUtils' variable-length form: one byte for
// -112 to 127, else a byte that gives sign and size, then the magnitude (of ^v
// if v is negative) in big-endian order.
func AppendVInt(dst []byte, v int64) []byte {
	if v >= -112 && v <= 127 {
		return append(dst, byte(v))
	}
	first := -112
	if v < 0 {
		first, v = -120, ^v
	}
	size := (bits.Len64(uint64(v)) + 7) / 8
	dst = append(dst, byte(first-size))
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(v>>shift))
	}
	return dst
}

// VIntSize returns the whole size of the vint that starts with first.
func VIntSize(first byte) int {
	switch v := int(int8(first)); {
	case v >= -112:
		return 1
	case v >= -120:
		return -111 - v
	default:
		return -119 - v
	}
}

// VIntAt decodes the vint at the start of data. The size is 0 if data is too short.
func VIntAt(data []byte) (v int64, size int) {
	if len(data) == 0 {
		return 0, 0
	}
	switch size = VIntSize(data[0]); {
	case size == 1:
		return int64(int8(data[0])), 1
	case size > len(data):
		return 0, 0
	case int8(data[0]) < -120:
		return ^int64(bigEndian(data[1:size])), size
	}
	return int64(bigEndian(data[1:size])), size
}

// ReadVInt reads one vint. The error is io.EOF only if no byte was read.
func ReadVInt(r io.ByteReader) (int64, error) {
	var data [9]byte
	for i := 0; i == 0 || i < VIntSize(data[0]); i++ {
		var err error
		if data[i], err = r.ReadByte(); i > 0 && errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
	}
	v, _ := VIntAt(data[:])
	return v, nil
}

// AppendLong appends the payload of a LongWritable.
func AppendLong(dst []byte, v int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(v)) }

// Integer returns the value of a Long, Int, Short, Byte, VLong or VInt payload.
func (k Kind) Integer(payload []byte) int64 {
	if k == VLong || k == VInt {
		v, _ := VIntAt(payload)
		return v
	}
	unused := 64 - 8*min(len(payload), 8)
	return int64(bigEndian(payload)) << unused >> unused
}

func bigEndian(data []byte) (v uint64) {
	if len(data) == 8 {
		return binary.BigEndian.Uint64(data)
	}
	for _, b := range data {
		v = v<<8 | uint64(b)
	}
	return v
}
