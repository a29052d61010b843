package conf

import (
	"maps"
	"regexp"
	"slices"
)

const namePattern = `[A-Za-z_][A-Za-z0-9_]*`

var (
	plainName = regexp.MustCompile(`^` + namePattern + `$`)
	// A name with a dot, such as ${user.name} or ${env.HOME}, is left for Config to expand.
	jobVariable = regexp.MustCompile(`\$\$\{|\$\{ *` + namePattern + ` *\}`)
)

// readVars settles each variable. A default may use the variables above it.
func (p *jobParser) readVars(f field, set map[string]string, getenv func(string) string) {
	p.vars = map[string]string{}
	entries := p.entries(f, 0)
	var names []string
	for _, e := range entries {
		names = append(names, e.key)
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if !slices.Contains(names, name) {
			p.failf(f.line, "--set %s: no such variable is listed under \"vars\"; %s", name, suggestion(name, names))
		}
	}
	for _, e := range entries {
		value, given := set[e.key]
		switch {
		case !plainName.MatchString(e.key):
			p.failf(e.line, "%q cannot name a variable; use letters, digits and _", e.key)
		case given && value == "" && isBlank(e.node):
			// A failed $(date ...) in a crontab must not turn out/${date} into out/.
			p.failf(e.line, "--set %s has an empty value; if that is meant, give the variable the default \"\"", e.key)
		case given:
		case getenv(e.key) != "":
			value = getenv(e.key)
		case isBlank(e.node):
			p.failf(e.line, "the variable %s has no value; give --set %[1]s=VALUE, or set %[1]s in the environment", e.key)
		default:
			value = p.substitute(p.literal(e), e.line)
		}
		if p.vars[e.key] = value; looksSecret(e.key, value) {
			p.site.knowSecret(e.key, value)
		}
	}
}

// substitute fills in ${name}, and turns $${ into ${. What it fills in is not searched again.
func (p *jobParser) substitute(text string, line int) string {
	return jobVariable.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$${" {
			return "${"
		}
		name := trim(reference[2 : len(reference)-1])
		value, ok := p.vars[name]
		if !ok && p.err == nil {
			p.failf(line, "%s is not listed under \"vars\" (write $%[1]s to leave it to a shell); %s",
				reference, suggestion(name, slices.Sorted(maps.Keys(p.vars))))
		}
		if !p.spend(line, len(value)) {
			return ""
		}
		return value
	})
}
