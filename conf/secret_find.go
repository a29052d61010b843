package conf

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"bobbin/internal/sys/lazy"
)

// SourceSecret is the source of a property that --secret took from the environment. Its value is
// never expanded.
const SourceSecret = "--secret"

var (
	// The second form of password has a slash, as S3's keys do, and must not be a port and a path.
	urlPassword = lazy.Pattern{Text: `://[^\s"',/:\[]*:([^\s"/]+|\d*[^\s"/\d][^\s"@]*)@|:thin:[^\s"/@]+/([^\s"@]+)@`}
	// namedValue finds the name in password=x and --password x, but not in a path's /token=x. Its last
	// forms, "password": x, -password x and Bearer x, are as often code or prose.
	namedValue = lazy.Pattern{Text: `(?:^|[^\w./-])(?:-{0,2}([A-Za-z_][\w.-]*)=|--([\w-]+) +|([A-Za-z_][\w.-]*)["']?: *|-([\w-]+) +|(Bearer) +)`}
	nextInList = lazy.Pattern{Text: `,([\w.]+=|$)`}
	firstValue = lazy.Pattern{Text: `^(?:"([^"]+)"|'([^']+)'|([^\s"'&;]+))`}

	environmentReference = lazy.Pattern{Text: `\$\{env\.(\w+)`}
	notInName            = lazy.Pattern{Text: `[^\w.-]`}
)

// Secrets finds the secrets that the properties hold, and those in the environment, which local
// tasks inherit and from which a shell may have copied one into a command.
func (c *Config) Secrets() *Secrets {
	s := new(Secrets)
	for _, name := range slices.Sorted(maps.Keys(c.knownSecrets)) {
		s.add(name, c.knownSecrets[name], "")
	}
	isSecret, values := c.secretNames(), maps.Collect(c.All())
	names := slices.Sorted(maps.Keys(values))
	for _, name := range names {
		if c.given(name) && isSecret(name, values[name]) {
			// One that is only a reference has its text elsewhere.
			written := c.props[name].Value
			if start, end := findVariable(written); start != 0 || end != len(written) {
				s.add(name, decodeCommand(name, written), name)
			}
			s.add(name, decodeCommand(name, values[name]), name)
		}
	}
	for _, name := range names {
		if c.given(name) {
			s.addFromProperty(name, decodeCommand(name, values[name]), isSecret)
		}
		for _, match := range environmentReference.Get().FindAllStringSubmatch(c.props[name].Value, -1) {
			if value, _ := c.lookupEnv(match[1]); isSecret(match[1], value) {
				s.add(match[1], value, name)
			}
		}
	}
	for _, name := range names {
		if c.Source(name) == SourceJVM && slices.ContainsFunc(s.all, func(known secret) bool { return c.isPartOf(known, name) }) {
			s.add(name, c.props[name].Value, name)
		}
	}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); isSecret(name, value) && isDistinctive(value) {
			s.add(name, value, "")
		}
	}
	for i, known := range s.all {
		s.all[i].declared = slices.ContainsFunc(known.holders, func(name string) bool { return c.Source(name) == SourceSecret })
	}
	s.compile()
	return s
}

// isPartOf reports whether a secret has some of its text from a JVM property, directly or through others.
func (c *Config) isPartOf(known secret, name string) bool {
	if !strings.Contains(known.value, c.Get(name)) {
		return false
	}
	without := c.Clone()
	without.Set(name, "", SourceJVM)
	return slices.ContainsFunc(known.holders, func(holder string) bool { return without.Get(holder) != c.Get(holder) })
}

func (s *Secrets) addFromProperty(property, value string, isSecret func(name, value string) bool) {
	var variables []string
	switch {
	case property == environmentProperty:
		variables = splitEnvironment(value)
	case strings.HasSuffix(property, ".env"):
		variables = SplitVariables(value)
	}
	if variables == nil {
		s.addFromText(property, value, property)
	}
	for _, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); isSecret(name, value) {
			s.add(name, value, property)
		} else {
			s.addFromText(name, value, property)
		}
	}
}

// addFromText finds the secrets inside a longer text, which is called name.
func (s *Secrets) addFromText(name, text, holder string) {
	if strings.Contains(text, "@") {
		for _, match := range urlPassword.Get().FindAllStringSubmatch(text, -1) {
			s.add(name+".password", match[1]+match[2], holder)
		}
	}
	if !mentionsSecret(text) && !strings.Contains(text, "Bearer") {
		return
	}
	for from := 0; ; {
		at := namedValue.Get().FindStringSubmatchIndex(text[from:])
		if at == nil {
			return
		}
		certain := string(namedValue.Get().ExpandString(nil, "$1$2", text[from:], at))
		key := string(namedValue.Get().ExpandString(nil, "$1$2$3$4$5", text[from:], at))
		from += at[1]
		match := firstValue.Get().FindStringSubmatch(text[from:])
		if text[from-1] == ' ' {
			from-- // the blank may lead the next name
		}
		if match == nil {
			continue
		}
		bare := match[3]
		if next := nextInList.Get().FindStringIndex(bare); next != nil {
			bare = bare[:next[0]]
		}
		isOption, isVariable := strings.HasPrefix(bare, "-") && text[from] == ' ', strings.HasPrefix(bare, "$") && isCommandProperty(holder)
		isCode := certain == "" && bare != "" && (!isDistinctive(bare) || strings.ContainsAny(bare, "([") || !strings.ContainsAny(bare, "0123456789-_"))
		if value := match[1] + match[2] + bare; !isOption && !isVariable && !isCode && (key == "Bearer" || looksSecret(key, value)) {
			s.add(key, value, holder)
		}
	}
}

// add keeps the first name of a value, and gives each value a name of its own.
func (s *Secrets) add(name, value, holder string) {
	if trim(value) == "" || value == redacted || placeholder.Get().MatchString(value) {
		return
	}
	if i := slices.IndexFunc(s.all, func(known secret) bool { return known.value == value }); i >= 0 {
		s.all[i].holders = append(s.all[i].holders, holder)
		return
	}
	name = notInName.Get().ReplaceAllString(name, "_")
	unique := name
	for n := 2; slices.ContainsFunc(s.all, func(known secret) bool { return known.name == unique }); n++ {
		unique = fmt.Sprintf("%s.%d", name, n)
	}
	s.all = append(s.all, secret{name: unique, value: value, holders: []string{holder}})
}

func isCommandProperty(name string) bool {
	return name == mapper.commandProperty || name == combiner.commandProperty || name == reducer.commandProperty
}

func decodeCommand(property, value string) string {
	if isCommandProperty(property) {
		if command, err := url.QueryUnescape(value); err == nil {
			return command
		}
	}
	return value
}

// setSecrets makes each --secret a property of its name, which tasks find in their environment as
// they find any other, under Hadoop's jar too.
func (o options) setSecrets(c *Config) error {
	for _, name := range splitList(strings.Join(o["secret"], ",")) {
		value, _ := c.lookupEnv(name)
		switch {
		case !plainName.Get().MatchString(name):
			return usagef("--secret: give the name of an environment variable, and never its value")
		case value == "":
			return usagef("--secret: the variable %s is not set, or is empty; export it first", name)
		}
		c.Set(name, value, SourceSecret)
	}
	return nil
}
