package builtin

import (
	"errors"
	"fmt"

	"bobbin/conf"
	"bobbin/internal/hadoop/javaregex"
	"bobbin/internal/hadoop/writable"
)

// A Mapper turns each input record into any number of records.
type Mapper interface {
	Map(key, value []byte, emit Emit) error
	Kinds() (key, value writable.Kind)
}

// NewMapper returns the mapper of a class, for input of the given kinds.
func (s *Settings) NewMapper(class string, key, value writable.Kind) (Mapper, error) {
	switch class {
	case IdentityMapper:
		return identityMapper{kinds{key, value}}, nil
	case libPackage + "InverseMapper":
		return inverseMapper{kinds{value, key}}, nil
	case fieldSelectionClass:
		return newFieldMapper(s, key, value)
	case libPackage + "TokenCountMapper":
		return &tokenMapper{counting: newCounting(value)}, nil
	case regexClass:
		return s.newRegexMapper(value)
	}
	return nil, needsJava("mapper", class)
}

type identityMapper struct{ kinds }

func (identityMapper) Map(key, value []byte, emit Emit) error { return emit(key, value) }

type inverseMapper struct{ kinds }

func (inverseMapper) Map(key, value []byte, emit Emit) error { return emit(value, key) }

// counting is what the mappers that emit pieces of a value, each with the count 1, have in common.
type counting struct {
	kinds
	input writable.Kind
	text  stringer
	one   []byte
}

func newCounting(input writable.Kind) counting {
	return counting{kinds: kinds{writable.Text, writable.Long}, input: input, one: writable.AppendLong(nil, 1)}
}

type tokenMapper struct{ counting }

// endsToken holds StringTokenizer's delimiters.
var endsToken = [256]bool{' ': true, '\t': true, '\n': true, '\r': true, '\f': true}

func (m *tokenMapper) Map(_, value []byte, emit Emit) error {
	text := m.text.of(m.input, value)
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && !endsToken[text[end]]; {
			end++
		}
		if end > start {
			if err := emit(text[start:end], m.one); err != nil {
				return err
			}
		}
	}
	return nil
}

const (
	regexClass    = libPackage + "RegexMapper"
	regexProperty = "mapreduce.mapper.regex"
	groupProperty = "mapreduce.mapper.regexmapper..group" // the two dots are Hadoop's
)

type regexMapper struct {
	counting
	matcher *javaregex.Matcher
	group   int
}

func (s *Settings) readPattern(r *conf.Reader) {
	s.pattern, s.group = r.Raw(regexProperty, ""), r.Int(groupProperty, 0)
	switch matcher, err := javaregex.Compile(s.pattern); {
	case errors.Is(err, javaregex.ErrUnsupported):
	case err != nil:
		r.Reject(regexProperty, fmt.Sprintf("a regular expression (%v)", err))
	case s.pattern == "":
		r.Reject(regexProperty, "set to the pattern that RegexMapper is to count")
	case s.group < 0 || s.group > matcher.Groups():
		r.Reject(groupProperty, fmt.Sprintf("from 0 to %d, the number of groups in the pattern", matcher.Groups()))
	}
}

func (s *Settings) newRegexMapper(input writable.Kind) (Mapper, error) {
	matcher, err := javaregex.Compile(s.pattern)
	if err != nil {
		return nil, &conf.NeedsJavaError{Reason: fmt.Sprintf("%s is %s, and %v", regexProperty, s.pattern, err)}
	}
	return &regexMapper{newCounting(input), matcher, s.group}, nil
}

func (m *regexMapper) Map(_, value []byte, emit Emit) error {
	text := m.text.of(m.input, value)
	if err := m.matcher.Reset(text); err != nil {
		return fmt.Errorf("RegexMapper: %w", err)
	}
	for m.matcher.Find() {
		start, end := m.matcher.Group(m.group)
		if start < 0 {
			return fmt.Errorf("RegexMapper: group %d takes no part in a match in %.100q; choose a group that is not optional", m.group, text)
		}
		if err := emit(text[start:end], m.one); err != nil {
			return err
		}
	}
	return nil
}
