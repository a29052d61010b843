// Package writable knows Hadoop's stock key and value classes.
//
// A datum is a payload whose Kind is known for its whole stream. For Text,
// Bytes, TypedBytes and UTF8 the payload is the content alone; for every other
// kind it is the serialized form. Numbers are big-endian.
//
//	Text               length:vint content
//	Bytes, TypedBytes  length:4 content
//	UTF8               length:2 content
//	Long, Double 8;  Int, Float 4;  Short 2;  Byte, Boolean 1;  MD5 16;  Null 0
//	VInt, VLong        vint
//	Map, SortedMap     see maps.go
package writable

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// Kind is a Writable class. The zero Kind is Text.
type Kind uint8

// The kinds.
const (
	Text Kind = iota
	Bytes
	TypedBytes
	Null
	Long
	Int
	Short
	Byte
	Boolean
	Float
	Double
	VLong
	VInt
	MD5
	UTF8
	Map
	SortedMap
)

const ioPackage = "org.apache.hadoop.io."

var classes = [...]string{
	Text:       ioPackage + "Text",
	Bytes:      ioPackage + "BytesWritable",
	TypedBytes: "org.apache.hadoop.typedbytes.TypedBytesWritable",
	Null:       ioPackage + "NullWritable",
	Long:       ioPackage + "LongWritable",
	Int:        ioPackage + "IntWritable",
	Short:      ioPackage + "ShortWritable",
	Byte:       ioPackage + "ByteWritable",
	Boolean:    ioPackage + "BooleanWritable",
	Float:      ioPackage + "FloatWritable",
	Double:     ioPackage + "DoubleWritable",
	VLong:      ioPackage + "VLongWritable",
	VInt:       ioPackage + "VIntWritable",
	MD5:        ioPackage + "MD5Hash",
	UTF8:       ioPackage + "UTF8",
	Map:        ioPackage + "MapWritable",
	SortedMap:  ioPackage + "SortedMapWritable",
}

var fixedSizes = [len(classes)]int{Long: 8, Double: 8, Int: 4, Float: 4, Short: 2, Byte: 1, Boolean: 1, MD5: 16}

// KindOf finds a class by its full or its short name.
func KindOf(class string) (Kind, bool) {
	for k, name := range classes {
		if class == name || class == Kind(k).String() {
			return Kind(k), true
		}
	}
	return 0, false
}

// Class returns the full name of the Java class.
func (k Kind) Class() string { return classes[k] }

// String returns the short name of the Java class.
func (k Kind) String() string { return classes[k][strings.LastIndexByte(classes[k], '.')+1:] }

// AppendPrefix appends what precedes a payload of the given size when it is serialized.
func (k Kind) AppendPrefix(dst []byte, size int) []byte {
	switch k {
	case Text:
		return AppendVInt(dst, int64(size))
	case Bytes, TypedBytes:
		return binary.BigEndian.AppendUint32(dst, uint32(size))
	case UTF8:
		return binary.BigEndian.AppendUint16(dst, uint16(size))
	}
	return dst
}

// AppendSerialized appends what the class's write method gives.
func (k Kind) AppendSerialized(dst, payload []byte) []byte {
	return append(k.AppendPrefix(dst, len(payload)), payload...)
}

// Payload checks one serialized datum and returns its payload, without copying.
func (k Kind) Payload(serialized []byte) ([]byte, error) {
	payload, rest, err := k.cut(serialized, 0)
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%d bytes are left over", len(rest))
	}
	if err != nil {
		return nil, fmt.Errorf("malformed %v: %w", k, err)
	}
	return payload, nil
}

var errShort = errors.New("its length does not fit its data")

// cut takes one serialized datum off the front of data.
func (k Kind) cut(data []byte, depth int) (payload, rest []byte, err error) {
	prefix, size := 0, int64(fixedSizes[k])
	switch k {
	case Text:
		if size, prefix = VIntAt(data); prefix == 0 {
			return nil, nil, errShort
		}
	case Bytes, TypedBytes:
		prefix, size = 4, int64(bigEndian(data[:min(4, len(data))]))
	case UTF8:
		prefix, size = 2, int64(bigEndian(data[:min(2, len(data))]))
	case VInt, VLong:
		if len(data) == 0 {
			return nil, nil, errShort
		}
		size = int64(VIntSize(data[0]))
	case Map, SortedMap:
		if rest, err = walkMap(data, depth, nil); err != nil {
			return nil, nil, err
		}
		size = int64(len(data) - len(rest))
	}
	if size < 0 || size > int64(len(data)-prefix) {
		return nil, nil, errShort
	}
	return data[prefix:][:size], data[prefix:][size:], nil
}
