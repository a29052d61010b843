package builtin

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"bobbin/conf"
)

// maxListedFields bounds the fields that one list of FieldSelectionMapReduce may spell out.
const maxListedFields = 100_000

// fieldList is one side of a spec such as "3,1-2:0-". Fields count from 0.
type fieldList struct {
	listed []int
	rest   int // the start of the open range that follows the listed fields, or -1
}

func (l fieldList) empty() bool { return len(l.listed) == 0 && l.rest < 0 }

func readFieldSpec(r *conf.Reader, property string) (key, value fieldList) {
	sides := strings.Split(r.String(property, "0-:")+":", ":")
	key, keyOK := parseFieldList(sides[0])
	value, valueOK := parseFieldList(sides[1])
	if !keyOK || !valueOK {
		r.Reject(property, fmt.Sprintf("key fields, a colon and value fields, as in 3,1-2:0-, listing at most %d fields", maxListedFields))
	}
	key.rest = -1 // FieldSelectionHelper drops an open range among the key's fields
	return key, value
}

func parseFieldList(text string) (list fieldList, ok bool) {
	list.rest, ok = -1, true
	number := func(digits string) int {
		n, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 32)
		ok = ok && err == nil
		return int(n)
	}
	for item := range strings.SplitSeq(text, ",") {
		if item == "" {
			continue
		}
		from, to, isRange := strings.Cut(item, "-")
		if from == "" {
			from = "0"
		}
		if !isRange {
			to = from
		}
		if to == "" {
			list.rest = number(from)
			continue
		}
		first, last := number(from), number(to)
		if !ok || last-first >= maxListedFields-len(list.listed) {
			return list, false
		}
		for i := range last - first + 1 {
			list.listed = append(list.listed, first+i)
		}
	}
	return list, ok
}

func (l fieldList) appendSelected(dst []byte, fields [][]byte, separator []byte) []byte {
	for _, i := range l.listed {
		if i < len(fields) {
			dst = append(dst, fields[i]...)
		}
		dst = append(dst, separator...)
	}
	if l.rest >= 0 {
		for _, field := range fields[min(l.rest, len(fields)):] {
			dst = append(append(dst, field...), separator...)
		}
	}
	// FieldSelectionHelper takes off one character, however long the separator is.
	_, size := utf8.DecodeLastRune(dst)
	return dst[:len(dst)-size]
}
