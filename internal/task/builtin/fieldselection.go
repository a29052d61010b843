package builtin

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"bobbin/conf"
	"bobbin/internal/hadoop/javaregex"
	"bobbin/internal/hadoop/writable"
)

const (
	fieldSelectionClass    = libPackage + "FieldSelectionMapReduce"
	fieldSeparatorProperty = "mapreduce.fieldsel.data.field.separator"
)

// selector cuts a line into fields and puts a key and a value together from them.
type selector struct {
	kinds
	input              kinds
	separator          []byte
	pattern            *javaregex.Matcher // nil if the separator is plain text
	keyList, valueList fieldList

	text             stringer
	line             []byte
	fields           [][]byte
	outKey, outValue []byte
}

func (s *Settings) readFields(r *conf.Reader, phase string) (lists [2]fieldList) {
	if s.fieldSeparator = r.Raw(fieldSeparatorProperty, "\t"); s.fieldSeparator == "" {
		r.Reject(fieldSeparatorProperty, "at least one character")
	}
	lists[0], lists[1] = readFieldSpec(r, "mapreduce.fieldsel."+phase+".output.key.value.fields.spec")
	return lists
}

func newSelector(separator string, lists [2]fieldList, input kinds) (selector, error) {
	pattern, err := separatorPattern(separator)
	return selector{input: input, separator: []byte(separator), pattern: pattern, keyList: lists[0], valueList: lists[1]}, err
}

// separatorPattern compiles a separator as the regular expression that Hadoop takes it for. It
// returns nil for plain text, and for a separator such as "." or "|" that as a pattern would
// destroy every field.
func separatorPattern(separator string) (*javaregex.Matcher, error) {
	if len(separator) == 1 || regexp.QuoteMeta(separator) == separator {
		return nil, nil
	}
	m, err := javaregex.Compile(separator)
	if errors.Is(err, javaregex.ErrUnsupported) {
		return nil, &conf.NeedsJavaError{Reason: fmt.Sprintf("%s is %s, and %v", fieldSeparatorProperty, separator, err)}
	}
	if err != nil || m.Reset(nil) != nil || m.Find() {
		return nil, nil
	}
	return m, nil
}

// split is String.split, which drops the empty fields at the end.
func (s *selector) split(line []byte) error {
	s.fields = s.fields[:0]
	from := 0
	if s.pattern == nil {
		for n := bytes.Index(line, s.separator); n >= 0; n = bytes.Index(line[from:], s.separator) {
			s.fields, from = append(s.fields, line[from:from+n]), from+n+len(s.separator)
		}
	} else {
		if err := s.pattern.Reset(line); err != nil {
			return fmt.Errorf("FieldSelectionMapReduce: %w", err)
		}
		for s.pattern.Find() {
			if start, end := s.pattern.Group(0); end > 0 {
				s.fields, from = append(s.fields, line[from:start]), end
			}
		}
	}
	s.fields = append(s.fields, line[from:])
	for len(line) > 0 && len(s.fields) > 0 && len(s.fields[len(s.fields)-1]) == 0 {
		s.fields = s.fields[:len(s.fields)-1]
	}
	return nil
}

func (s *selector) emitSelection(line []byte, emit Emit) error {
	if err := s.split(line); err != nil {
		return err
	}
	s.outKey = s.keyList.appendSelected(s.outKey[:0], s.fields, s.separator)
	s.outValue = s.valueList.appendSelected(s.outValue[:0], s.fields, s.separator)
	return emit(s.outKey, s.outValue)
}

type fieldMapper struct {
	selector
	ignoreKey bool
}

func newFieldMapper(settings *Settings, key, value writable.Kind) (Mapper, error) {
	s, err := newSelector(settings.fieldSeparator, settings.mapFields, kinds{key, value})
	if err != nil {
		return nil, err
	}
	if s.keyList.empty() {
		s.keyList, s.valueList = s.valueList, s.keyList
	}
	return &fieldMapper{s, settings.fieldsIgnoreKey}, nil
}

func (m *fieldMapper) Map(key, value []byte, emit Emit) error {
	if m.ignoreKey {
		return m.emitSelection(m.text.of(m.input.value, value), emit)
	}
	// FieldSelectionHelper puts no separator between the two.
	m.line = append(m.line[:0], m.text.of(m.input.key, key)...)
	m.line = append(m.line, m.text.of(m.input.value, value)...)
	return m.emitSelection(m.line, emit)
}

type fieldReducer struct {
	selector
	keySize int
}

func newFieldReducer(settings *Settings, key, value writable.Kind) (Reducer, error) {
	s, err := newSelector(settings.fieldSeparator, settings.reduceFields, kinds{key, value})
	if err != nil {
		return nil, err
	}
	// Hadoop emits null for a side with no fields, which text output leaves out with its separator.
	if s.keyList.empty() {
		s.key = writable.Null
	}
	if s.valueList.empty() {
		s.value = writable.Null
	}
	return &fieldReducer{selector: s}, nil
}

func (r *fieldReducer) Begin(key []byte) error {
	r.line = append(append(r.line[:0], r.text.of(r.input.key, key)...), r.separator...)
	r.keySize = len(r.line)
	return nil
}

func (r *fieldReducer) Add(value []byte, emit Emit) error {
	r.line = append(r.line[:r.keySize], r.text.of(r.input.value, value)...)
	return r.emitSelection(r.line, emit)
}

func (r *fieldReducer) End(Emit) error { return nil }
