package fsshell

import (
	"errors"
	"fmt"
	"io/fs"

	"bobbin/internal/hadoop/acl"
)

func checkOnePath(operands []string) error {
	switch {
	case len(operands) == 0:
		return usageError("<path> is missing")
	case len(operands) > 1:
		return usageError("Too many arguments")
	}
	return nil
}

func getfacl(s *shell, operands []string) error {
	if err := checkOnePath(operands); err != nil {
		return err
	}
	s.walk(operands, s.has("R"), func(it item) (err error) {
		var stored []acl.Entry
		if it.HasACL {
			if stored, err = s.fs.ACLEntries(it.Path); err != nil {
				return err
			}
		}
		fmt.Fprintf(s.out, "# file: %s\n# owner: %s\n# group: %s\n", it.shown, it.Owner, it.Group)
		if it.Mode&fs.ModeSticky != 0 {
			fmt.Fprintf(s.out, "# flags: --%s\n", modeLetters(it.Mode)[8:])
		}
		whole := acl.Whole(it.Mode, stored)
		for _, entry := range whole {
			if effective := entry.Effective(whole); effective != entry.Rights {
				fmt.Fprintf(s.out, "%s\t#effective:%s\n", entry, effective)
			} else {
				fmt.Fprintln(s.out, entry)
			}
		}
		return s.out.WriteByte('\n')
	})
	return nil
}

var aclEdits = map[string]acl.Edit{"b": acl.RemoveAll, "k": acl.RemoveDefaults, "m": acl.Merge, "x": acl.Remove, "-set": acl.Replace}

func setfacl(s *shell, operands []string) error {
	var edits []acl.Edit
	for flag, edit := range aclEdits {
		if s.has(flag) {
			edits = append(edits, edit)
		}
	}
	if len(edits) > 1 {
		return usageError("Specified flags contains both remove and modify flags")
	}
	var entries []acl.Entry
	var err error
	if s.has("m") || s.has("x") || s.has("-set") {
		if entries, err = s.aclSpec(operands); err != nil {
			return err
		}
		operands = operands[1:]
	}
	if err := checkOnePath(operands); err != nil {
		return err
	} else if len(edits) == 0 {
		return usageError("Expected one of -b, -k, -m, -x or --set options")
	}
	var unsupported error
	s.walk(operands, s.has("R"), func(it item) error {
		own := entries
		if s.has("R") && !it.Dir && len(entries) > 0 { // only folders have defaults
			if own = acl.Access(entries); len(own) == 0 {
				return nil
			}
		}
		err := s.fs.EditACL(it.Path, edits[0], own)
		if errors.Is(err, errors.ErrUnsupported) {
			if unsupported == nil {
				unsupported = usageError(message(err)) // FsShell's status for an UnsupportedOperationException
			}
			return nil
		}
		return err
	})
	return unsupported
}

func (s *shell) aclSpec(operands []string) ([]acl.Entry, error) {
	switch len(operands) {
	case 0:
		return nil, usageError("Missing arguments: <acl_spec> <path>")
	case 1:
		return nil, usageError("Missing either <acl_spec> or <path>")
	}
	entries, err := acl.Parse(operands[0], !s.has("x"))
	switch {
	case err != nil:
		return nil, usageError(err.Error())
	case len(entries) == 0:
		return nil, usageError("Missing <acl_spec> entry")
	}
	return entries, nil
}
