package javafmt

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// AppendString appends text as it comes back out of a Java String: with U+FFFD
// for what is not UTF-8.
func AppendString(dst, text []byte) []byte {
	if utf8.Valid(text) {
		return append(dst, text...)
	}
	dst, _, _ = transform.Append(unicode.UTF8.NewDecoder(), dst, text) // this decoder never fails
	return dst
}
