package token

import (
	"bytes"
	"errors"

	"bobbin/internal/hadoop/writable"
)

var errDamaged = errors.New("the token data is damaged or cut short")

func appendCount(b []byte, n int) []byte { return writable.AppendVInt(b, int64(n)) }

func appendField(b, field []byte) []byte { return append(appendCount(b, len(field)), field...) }

// A decoder returns zero values after its first error.
type decoder struct {
	rest []byte
	err  error
}

// count reads a length or a number of entries, neither of which can exceed the bytes that are left.
func (d *decoder) count() int {
	n, size := writable.VIntAt(d.rest)
	if size == 0 || n < 0 || n > int64(len(d.rest)-size) {
		d.rest, d.err = nil, errDamaged
		return 0
	}
	d.rest = d.rest[size:]
	return int(n)
}

func (d *decoder) field() []byte {
	n := d.count()
	field := bytes.Clone(d.rest[:n])
	d.rest = d.rest[n:]
	return field
}

func (d *decoder) token() Token {
	return Token{Identifier: d.field(), Password: d.field(), Kind: string(d.field()), Service: string(d.field())}
}
