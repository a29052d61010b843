// Package keyfield implements the sort-like options, such as "-k2,2nr -k1,1", of Hadoop's
// KeyFieldBasedComparator and KeyFieldBasedPartitioner.
//
// Hadoop finds the fields again in every comparison. Here each key is turned once into a sort key,
// whose plain byte order is the order that the options ask for.
package keyfield

import (
	"fmt"
	"strconv"
	"strings"

	"bobbin/internal/sys/lazy"
)

// Spec is a parsed list of options. It is safe for concurrent use.
type Spec struct {
	parts     []part
	separator []byte
	ignored   []string
}

// part is one -k option. Fields and characters count from 1; an end of 0 is open.
type part struct {
	beginField, beginChar int
	endField, endChar     int
	numeric, reverse      bool
	whole                 bool // see locateWhole
}

var partSyntax = lazy.Pattern{Text: `^\+?(\d+)(?:\.\+?(\d+))?([nr]*)(?:,\+?(\d+)(?:\.\+?(\d+))?([nr]*))?$`}

// Parse reads options for keys whose fields are parted by separator, which must not be empty.
func Parse(options, separator string) (*Spec, error) {
	s := &Spec{separator: []byte(separator)}
	whole := part{beginField: 1, beginChar: 1}
	words := strings.FieldsFunc(options, func(r rune) bool { return strings.ContainsRune(" \t\n\r\f", r) })
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-n" || word == "-r" || word == "-nr":
			whole.numeric = whole.numeric || word != "-r"
			whole.reverse = whole.reverse || word != "-n"
		case strings.HasPrefix(word, "-k") && (word != "-k" || i+1 < len(words)):
			text := word[len("-k"):]
			if text == "" {
				i++
				text = words[i]
			}
			p, err := parsePart(text)
			if err != nil {
				return nil, err
			}
			s.parts = append(s.parts, p)
		default: // KeyFieldHelper passes over anything else, even -rn
			s.ignored = append(s.ignored, word)
		}
	}
	for i := range s.parts {
		if p := &s.parts[i]; !p.numeric && !p.reverse {
			p.numeric, p.reverse = whole.numeric, whole.reverse
		}
	}
	if len(s.parts) == 0 && options != "" {
		s.parts = []part{whole}
	}
	for i := range s.parts {
		p := &s.parts[i]
		p.whole = len(separator) == 1 && p.beginChar == 1 && p.endChar == 0 && (p.endField == 0 || p.endField >= p.beginField)
	}
	return s, nil
}

func parsePart(text string) (part, error) {
	m := partSyntax.Get().FindStringSubmatch(text)
	valid := m != nil
	number := func(group, def int) int {
		if m[group] == "" {
			return def
		}
		n, err := strconv.ParseInt(m[group], 10, 32)
		valid = valid && err == nil
		return int(n)
	}
	var p part
	if valid {
		flags := m[3] + m[6]
		p = part{
			beginField: max(1, number(1, 1)), beginChar: number(2, 1),
			endField: number(4, 0), endChar: number(5, 0),
			numeric: strings.Contains(flags, "n"), reverse: strings.Contains(flags, "r"),
		}
	}
	if !valid {
		return part{}, fmt.Errorf("-k%s is not of the form -kF[.C][n][r][,F[.C][n][r]], as in -k2,2nr", text)
	}
	return p, nil
}

// Empty reports whether there were no options at all.
func (s *Spec) Empty() bool { return len(s.parts) == 0 }

// Ignored returns the words that mean nothing to Hadoop.
func (s *Spec) Ignored() []string { return s.ignored }
