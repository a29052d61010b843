package conf

import (
	"strings"

	"bobbin/internal/sys/lazy"
)

var (
	dateFormPattern = lazy.Pattern{Text: `(?s)^(` + namePattern + `)(` + shiftPattern + `) *(?:\.\. *(` + namePattern + `)(` + shiftPattern + `) *)?(?::((?:[^+].*)?%.*))?$`}
	// shellForm follows a name in ${x:-word}, ${x:=word}, ${x:?word}, ${x:+word} and ${x:0:3}.
	shellForm = lazy.Pattern{Text: `^:(?:[-=?]|\+(?:[^%]|$)|[\d (][^%]*$|\w+:\d+$|.*\$)`}
	// nearDateForm follows a name where a date form may have been meant.
	nearDateForm = lazy.Pattern{Text: `^ *(?:[-+] *(?:\d|[hdwmy]?$)|\.\.|:)`}
)

// dateForm is a reference such as ${day-1d}, ${day:%Y} or ${day-6d..day}.
type dateForm struct {
	first, last dateEnd // last has no name unless it is a window
	format      string
}

type dateEnd struct{ name, shifts string }

// parseDateForm reads what stands between ${ and }.
func parseDateForm(body string) (dateForm, bool) {
	m := dateFormPattern.Get().FindStringSubmatch(body)
	if m == nil || plainName.Get().MatchString(body) || m[2]+m[3] == "" && shellForm.Get().MatchString(body[len(m[1]):]) {
		return dateForm{}, false
	}
	return dateForm{dateEnd{m[1], m[2]}, dateEnd{m[3], m[4]}, m[5]}, true
}

// fillDate fills in a reference that is more than a name, unless it is one for Hadoop or a shell.
func (p *jobParser) fillDate(body string, line int, use *valueUse) (string, bool) {
	name := leadingName.Get().FindString(body)
	value, listed := p.variable(name, use)
	form, isForm := parseDateForm(body)
	switch {
	case !listed:
		if isForm && p.dated {
			p.warnOfMisspeltDate(name, body, line)
		}
		return "", false
	case !p.dated:
		if _, err := p.calendar.evaluate(value + form.first.shifts); isForm && err == nil {
			p.warnf(line, "${%s} stays as it is typed in version 1; write \"version: 2\" to make it a date", body)
		}
		return "", false
	}
	from, notDate := p.calendar.parse(value)
	rest := body[len(name):]
	switch {
	case !isForm && notDate == nil && nearDateForm.Get().MatchString(rest) && !shellForm.Get().MatchString(rest):
		p.failf(line, "${%s} is not a date form such as ${%s-1d}, ${%[2]s:%%Y/%%m/%%d} or ${%[2]s-6d..%[2]s} (write $${ to leave it to a shell)", body, name)
	case !isForm:
	case form.last.name != "":
		return p.fillWindow(form, body, line, use), true
	default:
		d := p.dateAt(form.first, body, line, use)
		if c := p.calendar; from.hourly && d.hourly && !c.exact && c.repeats(d) && !d.at.Equal(from.at) && !addHours(d.at, 1).Equal(from.at) {
			p.warnf(line, "${%s} is %s for %s and for the hour before, since the clocks go back; to keep the hours apart, put %%z in the paths or use \"timezone: UTC\"", body, c.text(d), value)
		}
		return p.writeDate(d, form, body, line), true
	}
	return "", false
}

func (p *jobParser) warnOfMisspeltDate(name, body string, line int) {
	for _, other := range p.varNames() {
		if _, err := p.calendar.parse(p.vars[other]); err == nil && editDistance(strings.ToLower(name), strings.ToLower(other)) <= 2 {
			p.warnf(line, "${%s} stays as it is typed, since %s is not listed under \"vars\"; did you mean %q?", body, name, other)
		}
	}
}

func (p *jobParser) dateAt(end dateEnd, body string, line int, use *valueUse) date {
	value, listed := p.variable(end.name, use)
	d, err := p.calendar.parse(value)
	if !listed {
		p.failUnlisted(end.name, "${"+body+"}", line)
	} else if err != nil {
		p.failf(line, "${%s} needs a date, but %s is %q, which %w", body, end.name, value, err)
	} else if d, err = p.calendar.shift(d, end.shifts); err != nil {
		p.failf(line, "${%s} %w", body, err)
	}
	return d
}

func (p *jobParser) writeDate(d date, form dateForm, body string, line int) string {
	if form.format == "" {
		return p.calendar.text(d)
	}
	p.usesInstants = p.usesInstants || hasDirective(form.format, "sz")
	text, err := p.calendar.format(d, form.format)
	if err != nil {
		p.failf(line, "${%s} %w", body, err)
	}
	return text
}
