// Package javaregex runs the regular part of Java's pattern syntax with Java's meaning.
//
// Go's parser and compiler do the work, after a translation of the syntax. The matcher is this
// package's own, because Go's differs from Java's on \b beside non-ASCII letters, on $ before a
// final line terminator, and on an empty match that follows another match.
package javaregex

import (
	"errors"
	"fmt"
	"regexp/syntax"
)

// ErrUnsupported marks a pattern that may be valid Java but cannot be run here.
var ErrUnsupported = errors.New("only Java's regular expressions have")

// Compile returns a Matcher for a Java pattern.
func Compile(pattern string) (*Matcher, error) {
	t := translator{rest: pattern}
	if err := t.run(); err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(t.out.String(), syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		switch bad.Code {
		case syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingBracket, syntax.ErrMissingRepeatArgument:
			return nil, errors.New(bad.Code.String())
		}
		return nil, unsupported(bad.Expr)
	}
	if err != nil {
		return nil, err
	}
	groups := tree.MaxCap()
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	return newMatcher(prog, groups, t.multiline), nil
}

func unsupported(construct string) error { return fmt.Errorf("%w %s", ErrUnsupported, construct) }
