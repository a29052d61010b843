package driver

import (
	"io/fs"
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/internal/sys/lazy"
)

const (
	// UmaskProperty sets the mode of new files and folders.
	UmaskProperty = "fs.permissions.umask-mode"
	// DefaultUmask is Hadoop's.
	DefaultUmask = 0o022
)

var umaskClause = lazy.Pattern{Text: `^([ugoa]*)[-=+]*([-=+])([rwx]*)$`}

// ReadUmask accepts both of UmaskParser's forms: 027, and u=rwx,g=rx,o= which
// names the bits that are allowed.
func ReadUmask(r *conf.Reader) fs.FileMode {
	text := r.String(UmaskProperty, "")
	if text == "" {
		return DefaultUmask
	}
	if mask, err := strconv.ParseUint(text, 8, 9); err == nil {
		return fs.FileMode(mask)
	}
	bits := map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}
	union := func(letters string) (mode fs.FileMode) {
		for _, letter := range letters {
			mode |= bits[letter]
		}
		return mode
	}
	mask := fs.ModePerm
	for clause := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || c <= ' ' }) {
		m := umaskClause.Get().FindStringSubmatch(clause)
		if m == nil {
			r.Reject(UmaskProperty, "written like 022 or u=rwx,g=rx,o=rx")
			return DefaultUmask
		}
		if m[1] == "" {
			m[1] = "a"
		}
		// Only the last clause about each class of users counts, and it starts from no rights.
		if mask |= union(m[1]); m[2] != "-" {
			mask &^= union(m[1]) & union(m[3])
		}
	}
	return mask
}
