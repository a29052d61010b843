package writable

import (
	"encoding/binary"
	"fmt"

	"bobbin/internal/hadoop/typedbytes"
)

// A MapWritable or SortedMapWritable is
//
//	classes:1 (id:1 name:UTF8)...  entries:4 (id:1 key id:1 value)...
//
// where negative ids are the classes that AbstractMapWritable predefines.
var predefined = map[int8]Kind{
	-126: Boolean, -125: Bytes, -124: Float, -123: Int, -122: Long, -121: Map, -120: MD5,
	-119: Null, -117: SortedMap, -116: Text, -114: VInt, -113: VLong,
}

const maxMapDepth = 100

// walkMap checks the map at the start of data, and shows visit, if there is
// one, its keys (at even places) and values in turn.
func walkMap(data []byte, depth int, visit func(place int, k Kind, payload []byte)) (rest []byte, err error) {
	if depth == maxMapDepth {
		return nil, fmt.Errorf("maps nest more than %d deep", maxMapDepth)
	}
	var added [256][]byte
	if len(data) == 0 {
		return nil, errShort
	}
	count, data := data[0], data[1:]
	for range count {
		if len(data) == 0 {
			return nil, errShort
		}
		id := data[0]
		if added[id], data, err = UTF8.cut(data[1:], depth); err != nil {
			return nil, err
		}
	}
	entries, data, err := Int.cut(data, depth)
	if err != nil {
		return nil, err
	}
	for place := range 2 * int(bigEndian(entries)) {
		if len(data) == 0 {
			return nil, errShort
		}
		k, known := predefined[int8(data[0])]
		if !known {
			if k, known = KindOf(string(added[data[0]])); !known {
				return nil, fmt.Errorf("it holds class %d %q, which only Java can read", int8(data[0]), string(added[data[0]]))
			}
		}
		var payload []byte
		if payload, data, err = k.cut(data[1:], depth+1); err != nil {
			return nil, err
		}
		if visit != nil {
			visit(place, k, payload)
		}
	}
	return data, nil
}

// visitMap walks a map that Payload has already checked.
func visitMap(payload []byte, visit func(place int, k Kind, payload []byte)) {
	_, _ = walkMap(payload, 0, visit)
}

func appendMapText(dst, payload []byte) []byte {
	dst = append(dst, '{')
	visitMap(payload, func(place int, k Kind, item []byte) {
		if place%2 == 1 {
			dst = append(dst, '=')
		} else if place > 0 {
			dst = append(dst, ", "...)
		}
		dst = k.AppendText(dst, item)
	})
	return append(dst, '}')
}

func appendMapTyped(dst, payload []byte) []byte {
	head := len(dst)
	dst = append(dst, typedbytes.Map, 0, 0, 0, 0)
	visitMap(payload, func(place int, k Kind, item []byte) {
		dst = k.AppendTyped(dst, item)
		binary.BigEndian.PutUint32(dst[head+1:], uint32(place/2+1))
	})
	return dst
}

func (k Kind) hashMap(payload []byte) (sum int32) {
	var key int32
	visitMap(payload, func(place int, k Kind, item []byte) {
		if place%2 == 0 {
			key = k.Hash(item)
		} else {
			sum += key ^ k.Hash(item)
		}
	})
	if k == Map {
		sum++
	}
	return sum
}
