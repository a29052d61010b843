// Package typedbytes reads and prints the values of "-io typedbytes".
//
// A value is a type code and a body. Numbers are big-endian.
//
//	0, 50-200  bytes    length:4 bytes
//	1 byte, 2 bool      1 byte
//	3 int, 5 float      4 bytes
//	4 long, 6 double    8 bytes
//	7  string           length:4 UTF-8
//	8  vector           count:4 value...
//	9  list             value... 255
//	10 map              count:4 (key value)...
package typedbytes

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// The type codes.
const (
	Bytes    = 0
	Byte     = 1
	Bool     = 2
	Int      = 3
	Long     = 4
	Float    = 5
	Double   = 6
	String   = 7
	Vector   = 8
	List     = 9
	Map      = 10
	Writable = 50 // a class name and a serialized object; the first application code

	lastApplication = 200
	endOfList       = 255
)

// MaxDepth is how deeply vectors, lists and maps may nest.
const MaxDepth = 1000

// ErrShort means that the data ends inside a value.
var ErrShort = errors.New("typed bytes end in the middle of a value")

// Size checks the value at the start of data and returns its length.
func Size(data []byte) (int, error) {
	var s scanner
	if err := s.scan(data, 1); err != nil {
		return 0, err
	}
	return int(s.end), nil
}

// A scanner finds where values end. After ErrShort it resumes where it stopped,
// so a value that arrives in pieces is still scanned once.
type scanner struct {
	end     int64   // of what is checked so far; after ErrShort, perhaps beyond the data
	values  int     // finished at the top level
	pending []int64 // values left in each open container, or inList
}

const inList = -1

// scan goes on until the given number of top-level values are whole.
func (s *scanner) scan(data []byte, values int) error {
	for s.values < values && s.end < int64(len(data)) {
		if err := s.step(data[s.end:]); err != nil {
			return err
		}
	}
	if s.values < values || s.end > int64(len(data)) {
		return ErrShort
	}
	return nil
}

func (s *scanner) step(data []byte) error {
	switch code := data[0]; {
	case code == Byte || code == Bool:
		s.end += 2
	case code == Int || code == Float:
		s.end += 5
	case code == Long || code == Double:
		s.end += 9
	case code == List:
		s.end++
		return s.open(inList)
	case code == endOfList && len(s.pending) > 0 && s.pending[len(s.pending)-1] == inList:
		s.end++
		s.pending = s.pending[:len(s.pending)-1]
	case code <= Map || code >= Writable && code <= lastApplication:
		if len(data) < 5 {
			return ErrShort
		}
		n := int64(int32(binary.BigEndian.Uint32(data[1:])))
		if n < 0 {
			return fmt.Errorf("typed bytes of type %d have the negative length %d", code, n)
		}
		s.end += 5
		switch {
		case code == Vector && n > 0:
			return s.open(n)
		case code == Map && n > 0:
			return s.open(2 * n)
		}
		s.end += n
	default:
		return fmt.Errorf("%d is no typed bytes type code", code)
	}
	s.finishValue()
	return nil
}

func (s *scanner) open(values int64) error {
	if len(s.pending) == MaxDepth {
		return fmt.Errorf("typed bytes nest more than %d deep", MaxDepth)
	}
	s.pending = append(s.pending, values)
	return nil
}

func (s *scanner) finishValue() {
	for len(s.pending) > 0 {
		left := &s.pending[len(s.pending)-1]
		if *left == inList {
			return
		}
		if *left--; *left > 0 {
			return
		}
		s.pending = s.pending[:len(s.pending)-1]
	}
	s.values++
}
