package fsshell

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bobbin/hdfsio"
)

// A term of -find's expression tests an item, or prints it and passes.
type term func(item) bool

// find takes -L and -H and needs neither: HDFS has no links, and local ones are always followed.
func find(s *shell, operands []string) error {
	first := slices.IndexFunc(operands, func(word string) bool { return strings.HasPrefix(word, "-") })
	if first < 0 {
		first = len(operands)
	}
	terms, err := s.parseExpression(operands[first:])
	if err != nil {
		return err
	} else if slices.Contains(operands[:first], "") {
		return errEmptyPath
	}
	s.walk(orWorkingFolder(operands[:first]), true, func(it item) error {
		for _, passes := range terms {
			if !passes(it) {
				break
			}
		}
		return nil
	})
	return nil
}

// parseExpression returns a list, because Hadoop's only operator is "and", which brackets do not alter.
func (s *shell) parseExpression(words []string) (terms []term, err error) {
	prints, joinable := false, false
	for ; len(words) > 0; words = words[1:] {
		switch word := words[0]; word {
		case "(", ")":
		case "-a", "-and":
			if !joinable || len(words) == 1 {
				return nil, usageError(word + " needs an expression on each side")
			}
			joinable = false
		case "-print", "-print0":
			terms, prints, joinable = append(terms, s.printTerm(word == "-print0")), true, true
		case "-name", "-iname":
			if words = words[1:]; len(words) == 0 {
				return nil, usageError(word + " needs a pattern")
			}
			test, err := nameTerm(words[0], word == "-iname")
			if err != nil {
				return nil, usageError(fmt.Sprintf("illegal pattern %s: %v", words[0], err))
			}
			terms, joinable = append(terms, test), true
		default:
			return nil, errors.New("Unexpected argument: " + word)
		}
	}
	if !prints {
		terms = append(terms, s.printTerm(false))
	}
	return terms, nil
}

func (s *shell) printTerm(null bool) term {
	end := "\n"
	if null {
		end = "\x00"
	}
	return func(it item) bool {
		fmt.Fprint(s.out, it.shown, end)
		return true
	}
}

func nameTerm(pattern string, anyCase bool) (term, error) {
	fold := func(name string) string { return name }
	if anyCase {
		fold = strings.ToLower
	}
	matches, err := hdfsio.NameMatcher(fold(pattern))
	return func(it item) bool { return matches(fold(hdfsio.Base(it.Path))) }, err
}
