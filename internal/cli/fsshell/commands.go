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
	lacked     string // a pattern of the flags that only Hadoop has
	least      int    // operands
	most       int    // 0 for any number
	run        func(s *shell, operands []string) error
	replacedBy string // of an old name
	implies    string // a flag that the old name stands for
}

// The options -d and -ignoreCrc trade safety for speed in Hadoop. They are accepted, and change nothing here.
var commands = []command{
	{names: "appendToFile", usage: "[-n] <localsrc | -> ... <dst>", flags: "n", run: appendToFile},
	{names: "cat", usage: "<src> ...", flags: "ignoreCrc", least: 1, run: cat},
	{names: "checksum", usage: "[-v] <src> ...", flags: "v", least: 1, run: checksum},
	{names: "chgrp", usage: "[-R] GROUP PATH...", flags: "R", least: 2, run: chgrp},
	{names: "chmod", usage: "[-R] <MODE[,MODE]... | OCTALMODE> PATH...", flags: "R", least: 2, run: chmod},
	{names: "chown", usage: "[-R] [OWNER][:[GROUP]] PATH...", flags: "R", least: 2, run: chown},
	{names: "count", usage: "[-q] [-u] [-h] [-v] <path> ...", flags: "q u h v", lacked: "[txes]", least: 1, run: count},
	{names: "cp", usage: "[-f] [-p] [-t <threads>] <src> ... <dst>", flags: "f p d t= q=", lacked: "p(?i:[topax]+)", least: 2, run: cp},
	{names: "df", usage: "[-h] [<path> ...]", flags: "h", run: df},
	{names: "du", usage: "[-s] [-h] [-v] [<path> ...]", flags: "s h v", lacked: "x", run: du},
	{names: "dus", usage: "[<path> ...]", flags: "s h v", lacked: "x", run: du, replacedBy: "du -s", implies: "s"},
	{names: "expunge", usage: "[-immediate] [-fs <path>]", flags: "immediate fs=", most: 2, run: expunge},
	{names: "find", usage: "<path> ... [-name | -iname <pattern>] ... [-print | -print0]", flags: "L H", least: 1, run: find},
	{names: "get copyToLocal", usage: "[-f] [-p] [-t <threads>] <src> ... <localdst>", flags: "f p ignoreCrc t= q=", lacked: "crc", least: 1, run: get},
	{names: "getfacl", usage: "[-R] <path>", flags: "R", run: getfacl},
	{names: "getmerge", usage: "[-nl] [-skip-empty-file] <src> ... <localdst>", flags: "nl skip-empty-file", least: 2, run: getmerge},
	{names: "head", usage: "<file>", least: 1, most: 1, run: head},
	{names: "ls", usage: "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]", flags: "C d h q R t S r u", lacked: "e", run: ls},
	{names: "lsr", usage: "[<path> ...]", flags: "C d h q R t S r u", lacked: "e", run: ls, replacedBy: "ls -R", implies: "R"},
	{names: "mkdir", usage: "[-p] <path> ...", flags: "p", least: 1, run: mkdir},
	{names: "moveFromLocal", usage: "[-f] [-p] [-t <threads>] <localsrc> ... <dst>", flags: "f p d t= q=", lacked: "l", least: 1, run: put},
	{names: "mv", usage: "<src> ... <dst>", least: 2, run: mv},
	{names: "put copyFromLocal", usage: "[-f] [-p] [-t <threads>] <localsrc | -> ... <dst>", flags: "f p d t= q=", lacked: "l", least: 1, run: put},
	{names: "rm", usage: "[-f] [-r|-R] [-skipTrash] <src> ...", flags: "f r R skipTrash", lacked: "safely", least: 1, run: rm},
	{names: "rmdir", usage: "[--ignore-fail-on-non-empty] <dir> ...", flags: "-ignore-fail-on-non-empty", least: 1, run: rmdir},
	{names: "rmr", usage: "[-skipTrash] <src> ...", flags: "f r R skipTrash", lacked: "safely", least: 1, run: rm, replacedBy: "-rm -r", implies: "r"},
	{names: "setfacl", usage: "[-R] {-b | -k | -m <acl_spec> | -x <acl_spec> | --set <acl_spec>} <path>", flags: "R b k m x -set", run: setfacl},
	{names: "setrep", usage: "[-R] [-w] <rep> <path> ...", flags: "R w", least: 2, run: setrep},
	{names: "stat", usage: "[format] <path> ...", flags: "R", least: 1, run: stat},
	{names: "tail", usage: "[-f] [-s <milliseconds>] <file>", flags: "f s=", least: 1, most: 1, run: tail},
	{names: "test", usage: "-[defswrz] <path>", flags: "d e f s w r z", least: 1, most: 1, run: test},
	{names: "text", usage: "<src> ...", flags: "ignoreCrc", least: 1, run: text},
	{names: "touch", usage: "[-a] [-m] [-t <yyyyMMdd:HHmmss>] [-c] <path> ...", flags: "a m c t=", least: 1, run: touch},
	{names: "touchz", usage: "<path> ...", least: 1, run: touchz},
}

func commandNamed(arg string) (command, bool) {
	name, dashed := strings.CutPrefix(arg, "-")
	for _, cmd := range commands {
		if dashed && slices.Contains(strings.Fields(cmd.names), name) {
			return cmd, true
		}
	}
	return command{}, false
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

func (cmd command) usageAs(name string) string {
	return "Usage: bobbin fs [generic options] " + name + " " + cmd.usage
}
