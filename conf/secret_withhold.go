package conf

import (
	"maps"
	"slices"
	"strings"

	"bobbin/internal/sys/lazy"
)

var placeholder = lazy.Pattern{Text: `<secret:([\w.-]+)>`}

// Withhold returns a copy that is fit to be stored, with <secret:NAME> in place of each secret, and
// those secrets by name. It does the same to each of the texts. [Config.Restore] undoes both.
func (c *Config) Withhold(texts ...*string) (*Config, map[string]string) {
	s, withheld := c.Secrets(), map[string]string{}
	hide := func(property, value string) string {
		value = s.hide(property, value, func(name string) string { return "<secret:" + name + ">" })
		if !strings.Contains(value, "<secret:") {
			return value
		}
		for _, match := range placeholder.Get().FindAllStringSubmatch(value, -1) {
			if known, ok := s.Lookup(match[1]); ok {
				withheld[match[1]] = known
			}
		}
		return value
	}
	for _, text := range texts {
		*text = hide(pathText, *text)
	}
	stored := c.Clone()
	stored.knownSecrets = nil
	stored.rewrite(hide)
	return stored, withheld
}

// Restore puts back the secrets that [Config.Withhold] took out.
func (c *Config) Restore(secrets map[string]string, texts ...*string) {
	if len(secrets) == 0 {
		return
	}
	var list []replacement
	for name, value := range secrets {
		list = append(list, replacement{text: "<secret:" + name + ">", with: value})
		c.knowSecret(name, value)
	}
	for _, text := range texts {
		*text = replace(*text, list)
	}
	c.rewrite(func(_, value string) string { return replace(value, list) })
}

// knowSecret is for a secret that the properties alone might not show to be one.
func (c *Config) knowSecret(name, value string) {
	if c.knownSecrets == nil {
		c.knownSecrets = map[string]string{}
	}
	c.knownSecrets[name] = value
}

// Redacted returns a copy that is fit to be shown, with all values expanded.
func (c *Config) Redacted() *Config {
	s, shown := c.Secrets(), c.Clone()
	hide := func(property, value string) string {
		return s.hide(property, value, func(string) string { return redacted })
	}
	shown.rewrite(hide)
	expanded := maps.Collect(shown.All())
	shown.rewrite(func(property, _ string) string { return hide(property, decodeCommand(property, expanded[property])) })
	return shown
}

// rewrite shows edit each value as it was written, and a command as it was typed.
func (c *Config) rewrite(edit func(property, value string) string) {
	for name, p := range c.props {
		before := decodeCommand(name, p.Value)
		if after := edit(name, before); after != before {
			if p.Value = after; isCommandProperty(name) {
				p.Value = encodeCommand(after)
			}
			c.props[name] = p
		}
	}
}

// pathText stands for the property of a text that is in none.
const pathText = "mapreduce.path"

// hide leaves a secret like "yarn" in Hadoop's own settings, where it is a coincidence.
func (s *Secrets) hide(property, value string, with func(name string) string) string {
	mayBeCopy := !IsFrameworks(property) || isCommandProperty(property) || property == environmentProperty || strings.Contains(property, ".env")
	var list []replacement
	for _, known := range s.all {
		if !strings.Contains(value, known.value) {
			continue
		}
		certain := slices.Contains(known.holders, property) || isDistinctive(known.value)
		if certain || mayBeCopy && known.isMaskable() {
			list = append(list, replacement{known.value, with(known.name), !certain})
		}
	}
	return replace(value, list)
}

// Lookup returns the secret that [Config.Withhold] would call name.
func (s *Secrets) Lookup(name string) (string, bool) {
	i := slices.IndexFunc(s.all, func(known secret) bool { return known.name == name })
	if i < 0 {
		return "", false
	}
	return s.all[i].value, true
}

// ShownName is the job's name without any secret that was expanded into it.
func (j *Job) ShownName() string {
	if !j.Props.given("mapreduce.job.name") {
		return j.Name
	}
	return j.Props.Redacted().Read().String("mapreduce.job.name", j.Name)
}
