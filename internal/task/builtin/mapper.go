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
func NewMapper(job *conf.Job, class string, key, value writable.Kind) (Mapper, error) {
	switch class {
	case IdentityMapper:
		return identityMapper{kinds{key, value}}, nil
	case libPackage + "InverseMapper":
		return inverseMapper{kinds{value, key}}, nil
	case fieldSelectionClass:
		return newFieldMapper(job, key, value)
	case libPackage + "TokenCountMapper":
		return &tokenMapper{counting: newCounting(value)}, nil
	case libPackage + "RegexMapper":
		return newRegexMapper(job, value)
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
	regexProperty = "mapreduce.mapper.regex"
	groupProperty = "mapreduce.mapper.regexmapper..group" // the two dots are Hadoop's
)

type regexMapper struct {
	counting
	matcher *javaregex.Matcher
	group   int
}

func newRegexMapper(job *conf.Job, input writable.Kind) (Mapper, error) {
	r := job.Props.Read()
	pattern, group := r.Raw(regexProperty, ""), r.Int(groupProperty, 0)
	matcher, err := javaregex.Compile(pattern)
	switch {
	case errors.Is(err, javaregex.ErrUnsupported):
		return nil, &conf.NeedsJavaError{Reason: fmt.Sprintf("%s is %s, and %v", regexProperty, pattern, err)}
	case err != nil:
		r.Reject(regexProperty, fmt.Sprintf("a regular expression (%v)", err))
	case pattern == "":
		r.Reject(regexProperty, "set to the pattern that RegexMapper is to count")
	case group < 0 || group > matcher.Groups():
		r.Reject(groupProperty, fmt.Sprintf("from 0 to %d, the number of groups in the pattern", matcher.Groups()))
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return &regexMapper{newCounting(input), matcher, group}, nil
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
