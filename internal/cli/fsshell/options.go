package fsshell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const errEmptyPath = usageError("Can not create a Path from an empty string")

// parse follows CommandFormat: options come first, and are not combined.
func (s *shell) parse(cmd command, args []string) (operands []string, err error) {
	s.options = map[string]string{}
	if cmd.implies != "" {
		s.options[cmd.implies] = ""
	}
	if args, err = s.takeLateOption(cmd, args); err != nil {
		return nil, err
	}
	flags := strings.Fields(cmd.flags)
options:
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		switch flag := args[0][1:]; {
		case flag == "-":
			args = args[1:]
			break options
		case slices.Contains(flags, flag+"=") && len(args) > cmd.least+1 && !strings.HasPrefix(args[1], "-"):
			s.options[flag], args = args[1], args[2:]
		case slices.Contains(flags, flag) || slices.Contains(flags, flag+"="):
			s.options[flag], args = "", args[1:]
		case cmd.lacksOption(flag):
			return nil, lackOf("-"+s.name, args[0])
		case s.name == "chmod" || s.name == "find":
			break options // a mode such as -w, or an expression
		default:
			return nil, usageError("Illegal option " + args[0])
		}
	}
	switch {
	case len(args) < cmd.least:
		return nil, tooFew(cmd.least, len(args))
	case cmd.most > 0 && len(args) > cmd.most:
		return nil, usageError(fmt.Sprintf("Too many arguments: expected %d but got %d", cmd.most, len(args)))
	case slices.Contains(args, "") && s.name != "find":
		return nil, errEmptyPath
	}
	return args, nil
}

// takeLateOption takes out those that Hadoop finds anywhere before "--": Touch's -t and Cp's -p.
func (s *shell) takeLateOption(cmd command, args []string) ([]string, error) {
	for i, arg := range args {
		switch {
		case arg == "--":
			return args, nil
		case s.name == "touch" && arg == "-t" && i+1 == len(args):
			return nil, usageError("option -t requires 1 argument.")
		case s.name == "touch" && arg == "-t":
			s.options["t"] = args[i+1]
			return slices.Concat(args[:i], args[i+2:]), nil
		case s.name == "cp" && arg == "-p":
			s.options["p"] = ""
			return slices.Concat(args[:i], args[i+1:]), nil
		case s.name == "cp" && strings.HasPrefix(arg, "-") && cmd.lacksOption(arg[1:]):
			return nil, lackOf("-cp", arg)
		}
	}
	return args, nil
}

func (s *shell) has(flag string) bool {
	_, ok := s.options[flag]
	return ok
}

func (s *shell) number(flag string, otherwise int) (int, error) {
	if !s.has(flag) {
		return otherwise, nil
	}
	return parseNumber(s.options[flag], 32)
}

// parseNumber has the errors of Java's Integer.parseInt and Short.parseShort.
func parseNumber(text string, bits int) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, usageError(`For input string: "` + text + `"`)
	} else if _, err := strconv.ParseInt(text, 10, bits); err != nil {
		return 0, usageError(`Value out of range. Value:"` + text + `" Radix:10`)
	}
	return int(n), nil
}
