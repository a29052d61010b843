package jobshell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bobbin/internal/cli/exit"
)

// arity is how many values an option takes.
type arity int

const (
	none arity = iota
	one
	list // in several words, or parted by commas
)

// options are a command line's values, by the option's name.
type options map[string][]string

func (o options) has(name string) bool { return o[name] != nil }

func (o options) first(name string) string {
	if len(o[name]) == 0 {
		return ""
	}
	return o[name][0]
}

// parseOptions takes -name, --name and -name=value, as GnuParser does. An option that is not known may
// be one of Hadoop's, so it is lacked before any mistake is looked for.
func parseOptions(command string, known map[string]arity, args []string) (options, error) {
	found, current := options{}, ""
	var stray []string
	for _, word := range args {
		if isOption(word) {
			name, value, hasValue := strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
			if _, ok := known[name]; !ok {
				return nil, lack("`%s -%s`", command, name)
			}
			current, word = name, value
			if !found.has(name) {
				found[name] = []string{}
			}
			if !hasValue {
				continue
			}
		}
		switch known[current] {
		case none:
			stray = append(stray, word)
		case one:
			found[current], current = append(found[current], word), ""
		case list:
			found[current] = slices.AppendSeq(found[current], strings.SplitSeq(word, ","))
		}
	}
	for name, values := range found {
		if known[name] != none && len(values) == 0 {
			return nil, misuse("%s -%s needs a value", command, name)
		}
	}
	if len(stray) > 0 {
		return nil, misuse("%s: %q belongs to no option", command, stray[0])
	}
	return found, nil
}

// isOption leaves out a negative number, as in -size -4096.
func isOption(word string) bool {
	head, _, _ := strings.Cut(word, ",")
	_, err := strconv.ParseInt(head, 10, 64)
	return strings.HasPrefix(word, "-") && err != nil
}

// misuse names the mistake, where Hadoop prints its whole usage.
func misuse(format string, args ...any) error {
	return &exit.Error{Status: exit.Refused, Err: fmt.Errorf(format, args...)}
}
