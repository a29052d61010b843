package fsshell

import (
	"cmp"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"bobbin/internal/sys/lazy"
)

const stickyBit = 0o1000

var (
	octalMode  = lazy.Pattern{Text: `^\+?[01]?[0-7]{3}$`}
	modeClause = lazy.Pattern{Text: `^([ugoa]*)[-+=]*([-+=])([rwxXt]+)$`}
	ownerSpec  = lazy.Pattern{Text: `^([-+_./@a-zA-Z0-9]*)(?::([-+_./@a-zA-Z0-9]*))?$`}

	// The sticky bit counts as one of the others' bits, as in PermissionParser.
	letterBits = map[rune]uint32{
		'u': 0o700, 'g': 0o070, 'o': 0o1007, 'a': 0o1777,
		'r': 0o444, 'w': 0o222, 'x': 0o111, 't': stickyBit,
	}
)

func modeBits(mode fs.FileMode) uint32 {
	if mode&fs.ModeSticky != 0 {
		return uint32(mode.Perm()) | stickyBit
	}
	return uint32(mode.Perm())
}

func bitsOf(letters string) (bits uint32) {
	for _, letter := range letters {
		bits |= letterBits[letter]
	}
	return bits
}

// applyMode returns the bits that a mode such as 750 or u+x,go-w makes of old.
func applyMode(mode string, old uint32, folder bool) (bits uint32, ok bool) {
	if mode = strings.TrimSpace(mode); octalMode.Get().MatchString(mode) {
		n, err := strconv.ParseUint(strings.TrimPrefix(mode, "+"), 8, 32)
		return uint32(n), err == nil
	}
	bits = old
	for clause := range strings.SplitSeq(strings.TrimRight(mode, ","), ",") {
		m := modeClause.Get().FindStringSubmatch(strings.TrimSpace(clause))
		if m == nil {
			return 0, false
		}
		who, what := bitsOf(cmp.Or(m[1], "a")), bitsOf(m[3])
		if strings.Contains(m[3], "X") && (folder || old&0o111 != 0) {
			what |= 0o111
		}
		switch m[2] {
		case "+":
			bits |= who & what
		case "-":
			bits &^= who & what
		default:
			bits = bits&^who | who&what
		}
	}
	return bits, true
}

func chmod(s *shell, operands []string) error {
	if _, ok := applyMode(operands[0], 0, false); !ok {
		return usageError(fmt.Sprintf("chmod : mode '%s' does not match the expected pattern.", operands[0]))
	}
	s.walk(operands[1:], s.has("R"), func(it item) error {
		bits, _ := applyMode(operands[0], modeBits(it.Mode), it.Dir)
		mode := fs.FileMode(bits).Perm()
		if bits&stickyBit != 0 {
			mode |= fs.ModeSticky
		}
		if mode == it.Mode || s.keepsNo("modes", it) {
			return nil
		}
		return changing("permissions", it, s.fs.Chmod(it.Path, mode))
	})
	return nil
}

func chown(s *shell, operands []string) error {
	m := ownerSpec.Get().FindStringSubmatch(strings.TrimSpace(operands[0]))
	switch {
	case m == nil:
		return usageError(fmt.Sprintf("'%s' does not match expected pattern for [owner][:group].", operands[0]))
	case m[1] == "" && m[2] == "":
		return usageError(fmt.Sprintf("'%s' does not specify owner or group.", operands[0]))
	}
	s.setOwners(operands[1:], m[1], m[2])
	return nil
}

func chgrp(s *shell, operands []string) error {
	m := ownerSpec.Get().FindStringSubmatch(":" + strings.TrimSpace(operands[0]))
	if m == nil || m[2] == "" {
		return usageError(fmt.Sprintf("'%s' does not match expected pattern for group", operands[0]))
	}
	s.setOwners(operands[1:], "", m[2])
	return nil
}

func (s *shell) setOwners(operands []string, owner, group string) {
	ifNew := func(name, old string) string {
		if name == old {
			return ""
		}
		return name
	}
	s.walk(operands, s.has("R"), func(it item) error {
		owner, group := ifNew(owner, it.Owner), ifNew(group, it.Group)
		if owner == "" && group == "" || s.keepsNo("owners", it) {
			return nil
		}
		return changing("ownership", it, s.fs.Chown(it.Path, owner, group))
	})
}

func changing(what string, it item, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("changing %s of '%s': %s", what, it.shown, message(err))
}
