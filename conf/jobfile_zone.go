package conf

import (
	"strings"
	"time"
	_ "time/tzdata" // the machine may have no zoneinfo
	"unicode"
)

// timezone returns the zone of that name, or the machine's.
func (p *jobParser) timezone(f field) *time.Location {
	if f.node == nil {
		return time.Local
	}
	name := p.word(f)
	for _, spelling := range []string{name, strings.ToUpper(name), capitalize(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone
		}
	}
	p.failf(f.line, "%s is %q; it must be an IANA name with its usual capitals, such as UTC, Europe/Berlin or America/New_York", f.key, name)
	return time.UTC
}

func capitalize(name string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		first := !inWord
		if inWord = unicode.IsLetter(r); first {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, name)
}
