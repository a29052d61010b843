package javaregex

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// translator rewrites a Java pattern in Go's syntax.
type translator struct {
	rest      string
	out       strings.Builder
	inClass   bool
	mode      mode
	outer     []mode // of the enclosing groups
	multiline bool
}

type mode struct{ dotAll, foldCase, unicodeCase bool }

// classes holds the escapes whose meaning Go lacks or has differently, as the inside of a [class].
var classes = map[rune]string{
	's': `\t-\r `,
	'S': `\x00-\x08\x0E-\x1F!-\x{10FFFF}`,
	'h': `\t\p{Zs}\x{180E}`,
	'v': `\n-\r\x{85}\x{2028}\x{2029}`,
	'V': `\x00-\t\x0E-\x{84}\x{86}-\x{2027}\x{202A}-\x{10FFFF}`,
}

var posixClasses = strings.Fields("Lower Upper ASCII Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space")

func (t *translator) run() error {
	for t.rest != "" {
		var err error
		switch r := t.next(); {
		case r == '\\':
			err = t.escape()
		case t.inClass && (r == '[' || r == '&' && t.take("&")):
			err = unsupported("nested or intersected [classes]")
		case t.inClass && r == ']':
			t.inClass = false
			t.out.WriteRune(r)
		case r >= utf8.RuneSelf:
			err = t.literal(r)
		case t.inClass:
			t.out.WriteRune(r)
		default:
			err = t.operator(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) literal(r rune) error {
	if r >= utf8.RuneSelf && t.mode.foldCase && !t.mode.unicodeCase && unicode.SimpleFold(r) != r {
		return unsupported("(?i) that leaves non-ASCII letters alone")
	}
	fmt.Fprintf(&t.out, `\x{%X}`, r)
	return nil
}

func (t *translator) operator(r rune) error {
	text := string(r)
	switch {
	case r == '(':
		return t.group()
	case r == ')' && len(t.outer) > 0:
		t.mode, t.outer = t.outer[len(t.outer)-1], t.outer[:len(t.outer)-1]
	case r == '[':
		t.inClass = true
		if t.take("^") {
			text += "^"
		}
		if t.take("]") {
			text += `\]`
		}
	case r == '.' && t.mode.dotAll:
		text = `(?s:.)`
	case r == '.':
		text = `[^\n\r\x{85}\x{2028}\x{2029}]`
	case r == '$' || r == '^' && t.multiline: // the matcher gives these Java's meaning
		text = "(?m:" + text + ")"
	}
	t.out.WriteString(text)
	return nil
}

func (t *translator) group() error {
	outer := t.mode
	end := strings.IndexAny(t.rest, ":)<=!>")
	if !strings.HasPrefix(t.rest, "?") || end < 0 || t.rest[end] != ':' && t.rest[end] != ')' {
		t.outer = append(t.outer, outer)
		t.out.WriteByte('(') // Go refuses the look-around and atomic forms
		return nil
	}
	flags, scoped := t.rest[1:end], t.rest[end] == ':'
	t.rest = t.rest[end+1:]
	on := true
	for _, flag := range flags {
		switch {
		case flag == '-':
			on = false
		case flag == 'i':
			t.mode.foldCase = on
		case flag == 'u':
			t.mode.unicodeCase = on
		case flag == 's':
			t.mode.dotAll = on
		case flag == 'm' && on && !scoped && t.out.Len() == 0:
			t.multiline = true
		default:
			return unsupported("(?" + flags + ") here")
		}
	}
	t.out.WriteString(map[bool]string{true: "(?i", false: "(?-i"}[t.mode.foldCase])
	if scoped {
		t.outer = append(t.outer, outer)
		t.out.WriteByte(':')
	} else {
		t.out.WriteByte(')')
	}
	return nil
}

func (t *translator) escape() error {
	if t.rest == "" {
		return unsupported("a final backslash")
	}
	switch r := t.next(); {
	case classes[r] != "":
		t.class(classes[r])
	case strings.ContainsRune("dDwWtnrfaxbBAz", r):
		t.out.WriteString(`\` + string(r))
	case r == 'Z' && !t.multiline && !t.inClass:
		t.out.WriteString(`(?m:$)`)
	case r == 'p' || r == 'P':
		return t.property(r)
	case r == 'Q':
		var quoted string
		quoted, t.rest, _ = strings.Cut(t.rest, `\E`)
		t.rest = strings.NewReplacer("-", `\-`, "&", `\&`).Replace(regexp.QuoteMeta(quoted)) + t.rest
	case r == 'e':
		return t.literal(0x1B)
	case r == 'c' && t.rest != "":
		return t.literal(t.next() ^ 64)
	case r == '0':
		return t.octal()
	case r == 'u':
		return t.codeUnits()
	case r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		return unsupported(`\` + string(r))
	default:
		return t.literal(r)
	}
	return nil
}

func (t *translator) class(inside string) {
	if !t.inClass {
		inside = "[" + inside + "]"
	}
	t.out.WriteString(inside)
}

func (t *translator) property(letter rune) error {
	var name string
	if t.take("{") {
		name, t.rest, _ = strings.Cut(t.rest, "}")
	} else {
		name = string(t.next())
	}
	bare := strings.TrimPrefix(name, "Is")
	switch {
	case slices.Contains(posixClasses, name) && letter == 'p':
		t.class("[:" + strings.ToLower(name) + ":]")
	case slices.Contains(posixClasses, name):
		t.class("[:^" + strings.ToLower(name) + ":]")
	case unicode.Categories[bare] != nil || bare != name && unicode.Scripts[bare] != nil:
		fmt.Fprintf(&t.out, `\%c{%s}`, letter, bare)
	default:
		return unsupported(`\p{` + name + "}")
	}
	return nil
}

func (t *translator) octal() error {
	for digits := min(3, len(t.rest)); digits > 0; digits-- {
		if n, err := strconv.ParseUint(t.rest[:digits], 8, 8); err == nil {
			t.rest = t.rest[digits:]
			return t.literal(rune(n))
		}
	}
	return unsupported(`\0 without digits`)
}

// codeUnits reads \uXXXX, or two of them that make a surrogate pair.
func (t *translator) codeUnits() error {
	unit := func() rune {
		n, err := strconv.ParseUint(t.rest[:min(4, len(t.rest))], 16, 16)
		if err != nil || len(t.rest) < 4 {
			return -1
		}
		t.rest = t.rest[4:]
		return rune(n)
	}
	r := unit()
	if utf16.IsSurrogate(r) && t.take(`\u`) {
		if r = utf16.DecodeRune(r, unit()); r == unicode.ReplacementChar {
			r = -1
		}
	}
	if !utf8.ValidRune(r) {
		return unsupported(`\u with half a character`)
	}
	return t.literal(r)
}
