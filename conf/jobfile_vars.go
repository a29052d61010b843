package conf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bobbin/internal/sys/lazy"
)

const namePattern = `[A-Za-z_][A-Za-z0-9_]*`

var (
	plainName   = lazy.Pattern{Text: `^` + namePattern + `$`}
	leadingName = lazy.Pattern{Text: `^` + namePattern}
	// jobReference may hold plain references, as ${day-${n}d} does.
	jobReference = lazy.Pattern{Text: `\$\$\{|\$\{ *` + namePattern + `(?:[^${}]|\$\{ *` + namePattern + ` *\})*\}`}
)

// valueUse says where a value stands, which decides what it may refer to.
type valueUse struct {
	inDefault bool // today, yesterday and now are variables
	inInput   bool
	windows   []*window
}

// readVars settles each variable. A default may use the variables above it.
func (p *jobParser) readVars(f field, each map[string]string) {
	p.vars = map[string]string{}
	for _, e := range p.entries(f, 0) {
		value, given := p.set[e.key]
		chosen, inEach := each[e.key]
		switch {
		case !plainName.Get().MatchString(e.key):
			p.failf(e.line, "%q cannot name a variable; use letters, digits and _", e.key)
		case inEach:
			value = chosen
		case given && value == "" && isBlank(e.node):
			// A failed $(date ...) in a crontab must not turn out/${date} into out/.
			p.failf(e.line, "--set %s has an empty value; if that is meant, give the variable the default \"\"", e.key)
		case given:
			value = p.givenValue(e, value)
		case p.getenv(e.key) != "":
			value = p.givenValue(e, p.getenv(e.key))
		case isBlank(e.node):
			p.failf(e.line, "the variable %s has no value; give --set %[1]s=VALUE, or set %[1]s in the environment", e.key)
		default:
			value = p.defaultValue(e)
		}
		if p.vars[e.key] = value; looksSecret(e.key, value) {
			p.knowSecret(e.key, value)
		} else if _, err := p.calendar.parse(value); err != nil && p.dated {
			if _, isDate := p.defaultDate(e); isDate { // only a warning, since a glob may be meant
				p.warnf(e.line, "%s is %q, which is taken as text although its default is a date; write a day as 2024-03-01, and a range as --each %[1]s=FIRST..LAST", e.key, value)
			}
		}
	}
}

// knowSecret keeps the value that the variable has had in each run.
func (p *jobParser) knowSecret(name, value string) {
	if known, ok := p.site.knownSecrets[name]; ok && known != value {
		name = fmt.Sprintf("%s.%d", name, len(p.site.knownSecrets))
	}
	p.site.knowSecret(name, value)
}

func (p *jobParser) defaultValue(e field) string {
	written := p.literal(e)
	value := p.fill(written, e.line, &valueUse{inDefault: true})
	// A digit stands in for each reference, so that today-${n}d is seen to be shifted.
	if !startsNamed.Get().MatchString(trim(jobReference.Get().ReplaceAllString(written, "0"))) {
		return value
	}
	return p.namedDate(e, value, spellings[0])
}

// givenValue makes a date of yesterday and the like, unless the variable's default shows that it holds other text.
func (p *jobParser) givenValue(e field, value string) string {
	like, isDate := p.defaultDate(e)
	if !isDate && !isBlank(e.node) {
		return value
	}
	if startsNamed.Get().MatchString(trim(value)) {
		return p.namedDate(e, value, like.spelling)
	}
	switch _, err := p.calendar.parse(value); {
	case !p.dated:
	case value == "":
		p.failf(e.line, "--set %s has an empty value; give a date, or drop it to use the default", e.key)
	case err != nil && !errors.Is(err, errNotDate):
		p.failf(e.line, "%s is %q, which %w", e.key, value, err)
	}
	return value
}

// defaultDate tries a default that is not going to be used, and so reports no fault in it.
func (p *jobParser) defaultDate(e field) (date, bool) {
	trial := *p
	trial.dated, trial.warnings = true, nil
	d, err := p.calendar.parse(trial.defaultValue(e))
	if err != nil {
		return date{spelling: spellings[0]}, false
	}
	return d, true
}

func (p *jobParser) namedDate(e field, value string, s spelling) string {
	if !p.dated {
		p.warnf(e.line, "%s is the plain text %q in version 1; write \"version: 2\" to make it a date", e.key, value)
		return value
	}
	d, err := p.calendar.evaluate(trim(value))
	if err != nil {
		p.failf(e.line, "%s is %q, which %w", e.key, value, err)
	}
	d.spelling = s
	return p.calendar.text(d)
}

func (p *jobParser) variable(name string, use *valueUse) (string, bool) {
	value, listed := p.vars[name]
	if !listed && use.inDefault && p.dated {
		if d, ok := p.calendar.named(name); ok {
			return p.calendar.text(d), true
		}
	}
	return value, listed
}

func (p *jobParser) varNames() []string { return slices.Sorted(maps.Keys(p.vars)) }

func (p *jobParser) failUnlisted(name, reference string, line int) {
	advice := suggestion(name, p.varNames())
	if _, named := p.calendar.named(name); named {
		advice = fmt.Sprintf("in version 2, list a variable such as \"day: %s\" and use that", name)
	}
	if plainName.Get().MatchString(trim(reference[2 : len(reference)-1])) {
		p.failf(line, "%s is not listed under \"vars\" (write $%[1]s to leave it to a shell); %s", reference, advice)
	}
	p.failf(line, "%s in %s is not listed under \"vars\"; %s", name, reference, advice)
}

func (p *jobParser) substitute(text string, line int) string { return p.fill(text, line, &valueUse{}) }

// fill fills in ${name} and the date forms, and turns $${ into ${. What it fills in is not searched
// again. Any other reference, such as ${user.name} or ${x:-y}, is left for Config or a shell.
func (p *jobParser) fill(text string, line int, use *valueUse) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return jobReference.Get().ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$${" {
			return "${"
		}
		body := reference[2 : len(reference)-1]
		value, ok := "", false
		if name := strings.Trim(body, " "); plainName.Get().MatchString(name) {
			if value, ok = p.variable(name, use); !ok && p.err == nil {
				p.failUnlisted(name, reference, line)
			}
		} else {
			body = p.fill(body, line, use)
			if value, ok = p.fillDate(strings.Trim(body, " "), line, use); !ok {
				value = "${" + body + "}"
			}
		}
		if !p.spend(line, len(value)) {
			return ""
		}
		return value
	})
}
