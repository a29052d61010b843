package conf

import (
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

const (
	// jobFileBudget bounds the bytes of keys and values after aliases and variables have multiplied them.
	jobFileBudget = 16 << 20
	maxMergeDepth = 16
)

// field is a key and its value. The node is nil if the key is absent.
type field struct {
	key  string
	line int
	node *yaml.Node
}

func (p *jobParser) spend(line, bytes int) bool {
	if p.budget -= bytes + 16; p.budget < 0 {
		p.failf(line, "aliases and variables make the job file larger than %d bytes", jobFileBudget)
	}
	return p.err == nil
}

func dealias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isBlank(node *yaml.Node) bool { return node == nil || node.Tag == "!!null" }

// entries returns a mapping's fields in order, followed by those that << merges in.
func (p *jobParser) entries(f field, depth int) []field {
	if isBlank(f.node) || !p.spend(f.line, 0) {
		return nil
	}
	if f.node.Kind != yaml.MappingNode {
		p.failf(f.line, "%s must be made of lines like \"name: value\", with a blank after the colon", f.key)
		return nil
	}
	if depth > maxMergeDepth {
		p.failf(f.line, "<< can be nested at most %d deep", maxMergeDepth)
		return nil
	}
	var fields, merged []field
	lines := map[string]int{}
	for pair := range slices.Chunk(f.node.Content, 2) {
		key := dealias(pair[0])
		e := field{trim(key.Value), pair[0].Line, dealias(pair[1])}
		switch {
		case !p.spend(e.line, len(e.key)):
			return nil
		case key.Tag == "!!merge":
			for _, source := range p.oneOrMore(e) {
				merged = append(merged, p.entries(source, depth+1)...)
			}
		case e.key == "":
			p.failf(e.line, "a key must be a name; quote a value that starts with {")
		case lines[e.key] > 0:
			p.failf(e.line, "%q is given on line %d too", e.key, lines[e.key])
		default:
			fields, lines[e.key] = append(fields, e), e.line
		}
	}
	for _, e := range merged {
		if lines[e.key] == 0 {
			fields, lines[e.key] = append(fields, e), e.line
		}
	}
	return fields
}

// sequence returns the items of a list, and nothing for any other value.
func (p *jobParser) sequence(f field) []*yaml.Node {
	if f.node == nil || f.node.Kind != yaml.SequenceNode || !p.spend(f.line, len(f.node.Content)) {
		return nil
	}
	items := make([]*yaml.Node, len(f.node.Content))
	for i, item := range f.node.Content {
		items[i] = dealias(item)
	}
	return items
}

// oneOrMore lets a single value stand for a list of one.
func (p *jobParser) oneOrMore(f field) []field {
	if isBlank(f.node) {
		return nil
	}
	if f.node.Kind != yaml.SequenceNode {
		return []field{f}
	}
	var items []field
	for _, item := range p.sequence(f) {
		items = append(items, field{f.key, item.Line, item})
	}
	return items
}

// literal returns a value as it was typed, so that 010, no and 2024-01-02 are not YAML's to interpret.
func (p *jobParser) literal(f field) string {
	switch {
	case f.node == nil || !p.spend(f.line, len(f.node.Value)):
		return ""
	case f.node.Kind != yaml.ScalarNode:
		p.failf(f.line, "%s must be a single value; quote it if it starts with [ or {, or contains \": \"", f.key)
	case !strings.HasPrefix(f.node.Tag, "!!"):
		p.failf(f.line, "YAML takes %s for a tag; quote the value of %s", f.node.Tag, f.key)
	}
	return f.node.Value
}

// word returns a value that must not be blank, trimmed and with its variables filled in.
func (p *jobParser) word(f field) string {
	text := trim(p.substitute(p.literal(f), f.line))
	if f.node != nil && (text == "" || isBlank(f.node)) {
		p.failf(f.line, "%s has no value; give it one or remove the line (a value that starts with # needs quotes)", f.key)
	}
	return text
}

func (p *jobParser) boolean(f field) bool {
	switch text := p.word(f); strings.ToLower(text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		p.failf(f.line, "%s is %q; it must be true or false", f.key, text)
	}
	return false
}

func (p *jobParser) duration(f field) time.Duration {
	if f.node == nil {
		return 0
	}
	text := p.word(f)
	d, err := parseDuration(text)
	if err != nil || d <= 0 {
		p.failf(f.line, "%s is %q; it must be a length of time in h, m or s, such as 90m or 2h30m", f.key, text)
	}
	return d
}

func parseDuration(text string) (time.Duration, error) {
	return time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
}

func (p *jobParser) exists(f field, def Exists) Exists {
	if f.node == nil {
		return def
	}
	text, choices := p.word(f), []string{string(ExistsFail), string(ExistsSkip), string(ExistsReplace), string(ExistsRefresh), string(ExistsReplacePartitions)}
	i := slices.IndexFunc(choices, func(choice string) bool { return plainKey(choice) == plainKey(text) })
	if i < 0 {
		p.failf(f.line, "%s cannot be %q; %s", f.key, text, suggestion(text, choices))
		return def
	}
	return Exists(choices[i])
}
