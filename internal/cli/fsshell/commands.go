package fsshell

import (
	"fmt"
	"slices"
	"strings"
)

type command struct {
	names      string // each without its dash
	usage      string
	flags      string // "t=" takes a value
	least      int    // operands
	most       int    // 0 for any number
	run        func(s *shell, operands []string) error
	replacedBy string // of an old name
	implies    string // a flag that the old name stands for
}

// The options -t, -q and -d of the copying commands tune Hadoop's speed, and
// -ignoreCrc its strictness. They are accepted, and change nothing here.
var commands = []command{
	{names: "cat", usage: "<src> ...", flags: "ignoreCrc", least: 1, run: cat},
	{names: "chgrp", usage: "[-R] GROUP PATH...", flags: "R", least: 2, run: chgrp},
	{names: "chmod", usage: "[-R] <MODE[,MODE]... | OCTALMODE> PATH...", flags: "R", least: 2, run: chmod},
	{names: "chown", usage: "[-R] [OWNER][:[GROUP]] PATH...", flags: "R", least: 2, run: chown},
	{names: "count", usage: "[-q] [-u] [-h] [-v] <path> ...", flags: "q u h v", least: 1, run: count},
	{names: "cp", usage: "[-f] [-p] <src> ... <dst>", flags: "f p d t= q=", least: 2, run: cp},
	{names: "du", usage: "[-s] [-h] [-v] [<path> ...]", flags: "s h v", run: du},
	{names: "dus", usage: "[<path> ...]", flags: "s h v", run: du, replacedBy: "du -s", implies: "s"},
	{names: "get copyToLocal", usage: "[-f] [-p] <src> ... <localdst>", flags: "f p ignoreCrc t= q=", least: 1, run: get},
	{names: "getmerge", usage: "[-nl] [-skip-empty-file] <src> ... <localdst>", flags: "nl skip-empty-file", least: 2, run: getmerge},
	{names: "head", usage: "<file>", least: 1, most: 1, run: head},
	{names: "ls", usage: "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]", flags: "C d h q R t S r u", run: ls},
	{names: "lsr", usage: "[<path> ...]", flags: "C d h q R t S r u", run: ls, replacedBy: "ls -R", implies: "R"},
	{names: "mkdir", usage: "[-p] <path> ...", flags: "p", least: 1, run: mkdir},
	{names: "mv", usage: "<src> ... <dst>", least: 2, run: mv},
	{names: "put copyFromLocal", usage: "[-f] [-p] <localsrc | -> ... <dst>", flags: "f p d t= q=", least: 1, run: put},
	{names: "rm", usage: "[-f] [-r|-R] [-skipTrash] <src> ...", flags: "f r R skipTrash", least: 1, run: rm},
	{names: "rmdir", usage: "[--ignore-fail-on-non-empty] <dir> ...", flags: "-ignore-fail-on-non-empty", least: 1, run: rmdir},
	{names: "rmr", usage: "[-skipTrash] <src> ...", flags: "f r R skipTrash", least: 1, run: rm, replacedBy: "-rm -r", implies: "r"},
	{names: "stat", usage: "[format] <path> ...", flags: "R", least: 1, run: stat},
	{names: "tail", usage: "[-f] [-s <milliseconds>] <file>", flags: "f s=", least: 1, most: 1, run: tail},
	{names: "test", usage: "-[defswrz] <path>", flags: "d e f s w r z", least: 1, most: 1, run: test},
	{names: "text", usage: "<src> ...", flags: "ignoreCrc", least: 1, run: text},
	{names: "touchz", usage: "<path> ...", least: 1, run: touchz},
}

func find(arg string) (command, bool) {
	name, dashed := strings.CutPrefix(arg, "-")
	for _, cmd := range commands {
		if dashed && slices.Contains(strings.Fields(cmd.names), name) {
			return cmd, true
		}
	}
	return command{}, false
}

// Has reports whether a command, such as "-ls", is one that Run knows.
func Has(name string) bool {
	_, ok := find(name)
	return ok
}

// Usage lists the commands.
func Usage() string {
	var b strings.Builder
	b.WriteString("Usage: bobbin fs [-D name=value] [-conf file] [-fs uri] COMMAND\n")
	for _, cmd := range commands {
		for name := range strings.FieldsSeq(cmd.names) {
			if cmd.replacedBy == "" {
				fmt.Fprintf(&b, "\t[-%s %s]\n", name, cmd.usage)
			}
		}
	}
	b.WriteString("Example: bobbin fs -text 'counts/part-*'\n")
	return b.String()
}

// parse follows CommandFormat: options come first, and are not combined.
func (s *shell) parse(cmd command, args []string) (operands []string, err error) {
	s.options = map[string]string{}
	if cmd.implies != "" {
		s.options[cmd.implies] = ""
	}
	flags := strings.Fields(cmd.flags)
options:
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		switch flag := args[0][1:]; {
		case flag == "-":
			args = args[1:]
			break options
		case slices.Contains(flags, flag+"=") && len(args) > 1:
			s.options[flag], args = args[1], args[2:]
		case slices.Contains(flags, flag):
			s.options[flag], args = "", args[1:]
		case s.name == "chmod":
			break options // a mode such as -w
		default:
			return nil, usageError("Illegal option " + args[0])
		}
	}
	switch {
	case len(args) < cmd.least:
		return nil, tooFew(cmd.least, len(args))
	case cmd.most > 0 && len(args) > cmd.most:
		return nil, usageError(fmt.Sprintf("Too many arguments: expected %d but got %d", cmd.most, len(args)))
	case slices.Contains(args, ""):
		return nil, usageError("Can not create a Path from an empty string")
	}
	return args, nil
}

func (s *shell) has(flag string) bool {
	_, ok := s.options[flag]
	return ok
}
