package hdfsio

import (
	"strings"

	"bobbin/internal/hadoop/fspath"
)

// Join appends elements to a path and cleans the result.
func Join(path string, elems ...string) string { return fspath.Parse(path).Join(elems...).String() }

// Dir is the folder that holds path. The root holds itself.
func Dir(path string) string { return fspath.Parse(path).Dir().String() }

// Base is the last element of path, and "" for the root.
func Base(path string) string { return fspath.Parse(path).Base() }

// IsLocal reports whether a qualified path is on this machine.
func IsLocal(path string) bool { return fspath.Parse(path).Scheme == "file" }

// LocalPath spells a local path for the operating system.
func LocalPath(path string) string { return fspath.Parse(path).Local() }

// IsChecksumFile matches the files that Hadoop's LocalFileSystem keeps out of sight.
func IsChecksumFile(info Info) bool {
	name := Base(info.Path)
	return IsLocal(info.Path) && strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".crc")
}
