// Package acl is the entries of HDFS's access control lists, and how Hadoop spells them.
package acl

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// A Kind is whom an entry is about. The numbers are those on the wire.
type Kind int

// The kinds.
const (
	User Kind = iota
	Group
	Mask
	Other
)

var (
	kindNames  = []string{"user", "group", "mask", "other"}
	rightNames = []string{"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"}
)

// Rights are three bits of a mode.
type Rights uint8

func (r Rights) String() string { return rightNames[r&7] }

// An Entry is one line of an ACL.
type Entry struct {
	Default bool // for what is made in a folder, not for the folder itself
	Kind    Kind
	Name    string // empty for the owner and the owning group
	Rights  Rights
}

func (e Entry) String() string {
	text := kindNames[e.Kind] + ":" + e.Name + ":" + e.Rights.String()
	if e.Default {
		return "default:" + text
	}
	return text
}

// An Edit is a way to change an ACL.
type Edit int

// The last two take no entries.
const (
	Merge   Edit = iota // adds entries, or replaces those about the same users
	Remove              // removes the entries about the same users
	Replace             // replaces the defaults if any is given, and likewise the others
	RemoveDefaults
	RemoveAll
)

// Parse reads entries parted by commas, with the errors of AclEntry.parseAclSpec.
func Parse(spec string, withRights bool) ([]Entry, error) {
	var entries []Entry
	for text := range strings.FieldsFuncSeq(spec, func(c rune) bool { return c == ',' }) {
		entry, complaint := parseEntry(text, withRights)
		if complaint != "" {
			return nil, errors.New(complaint + text)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func parseEntry(text string, withRights bool) (e Entry, complaint string) {
	const invalid = "Invalid <aclSpec> : "
	fields := strings.Split(strings.TrimRight(text, ":"), ":")
	if e.Default = fields[0] == "default"; e.Default {
		fields = fields[1:]
	}
	if len(fields) == 0 || len(fields) == 1 && fields[0] == "" {
		return e, invalid
	}
	if e.Kind = Kind(slices.Index(kindNames, strings.ToLower(fields[0]))); e.Kind < 0 {
		return e, "Invalid type of acl in <aclSpec> :"
	}
	if len(fields) > 1 {
		e.Name = fields[1]
	}
	if withRights && len(fields) > 2 {
		rights := slices.Index(rightNames, fields[2])
		if rights < 0 {
			return e, "Invalid permission in <aclSpec> : "
		}
		e.Rights = Rights(rights)
	}
	if withRights && len(fields) != 3 || !withRights && len(fields) > 2 {
		return e, invalid
	}
	return e, ""
}

// Access returns the entries that are not defaults.
func Access(entries []Entry) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Default })
}

// Whole adds to the entries that HDFS stores those that it keeps in the mode. As
// AclUtil.getAclFromPermAndEntries has it, the group bits are the mask if there are entries for one to act on.
func Whole(mode fs.FileMode, stored []Entry) []Entry {
	access, middle := Access(stored), Group
	if len(access) > 0 {
		middle = Mask
	}
	return slices.Concat(
		[]Entry{{Kind: User, Rights: Rights(mode >> 6 & 7)}},
		access,
		[]Entry{{Kind: middle, Rights: Rights(mode >> 3 & 7)}, {Kind: Other, Rights: Rights(mode & 7)}},
		slices.DeleteFunc(slices.Clone(stored), func(e Entry) bool { return !e.Default }))
}

// Effective is what the mask of a whole ACL leaves of an entry's rights.
func (e Entry) Effective(whole []Entry) Rights {
	mask := slices.IndexFunc(whole, func(m Entry) bool { return m.Kind == Mask && m.Default == e.Default })
	if mask < 0 || e.Name == "" && e.Kind != Group {
		return e.Rights
	}
	return e.Rights & whole[mask].Rights
}
