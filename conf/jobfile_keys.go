package conf

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// scope says where a key may stand.
type scope int

const (
	inFile scope = 1 << iota
	inStep
)

// valueShape says what a key's value looks like, and how it becomes an option.
type valueShape int

const (
	ownShape      valueShape = iota // read by code of its own
	wordShape                       // text
	wordsShape                      // one or more of those
	switchShape                     // true or false
	pairsShape                      // names and values
	localShape                      // a path on this machine
	localsShape                     // one or more of those
	shippingShape                   // one or more of those or of URIs, each with an optional #link
)

type jobKey struct {
	name  string
	scope scope
	shape valueShape
	// option is what the command line calls it. One with a dot is a property.
	option string
}

// jobKeys is the whole format. docs/job.schema.json says the same to editors.
var jobKeys = []jobKey{
	{"version", inFile, ownShape, ""},
	{"vars", inFile, ownShape, ""},
	{"deadline", inFile, ownShape, ""},
	{"timezone", inFile, ownShape, ""},
	{"steps", inFile, ownShape, ""},
	{"fs", inFile, wordShape, "fs"},
	{"keytab", inFile, localShape, "bobbin.kerberos.keytab"},
	{"principal", inFile, wordShape, "bobbin.kerberos.principal"},
	{"token_file", inFile, localShape, "tokenCacheFile"},

	{"name", inFile | inStep, ownShape, ""},
	{"exists", inFile | inStep, ownShape, ""},
	{"wait", inFile | inStep, ownShape, ""},
	{"ready", inFile | inStep, ownShape, ""},
	{"conf", inFile | inStep, localsShape, "conf"},
	{"jt", inFile | inStep, wordShape, "jt"},
	{"properties", inFile | inStep, pairsShape, "D"},
	{"env", inFile | inStep, pairsShape, "cmdenv"},
	{"secrets", inFile | inStep, wordsShape, "secret"},
	{"files", inFile | inStep, shippingShape, "files"},
	{"archives", inFile | inStep, shippingShape, "archives"},
	{"libjars", inFile | inStep, shippingShape, "libjars"},
	{"requirements", inFile | inStep, localsShape, "requirements"},
	{"verbose", inFile | inStep, switchShape, "verbose"},

	{"input", inStep, ownShape, ""},
	{"from", inStep, ownShape, ""},
	{"after", inStep, ownShape, ""},
	{"output", inStep, ownShape, ""},
	{"mapper", inStep, wordShape, "mapper"},
	{"combiner", inStep, wordShape, "combiner"},
	{"reducer", inStep, wordShape, "reducer"},
	{"reduces", inStep, wordShape, "numReduceTasks"},
	{"partitioner", inStep, wordShape, "partitioner"},
	{"input_format", inStep, wordShape, "inputformat"},
	{"input_reader", inStep, wordShape, "inputreader"},
	{"output_format", inStep, wordShape, "outputformat"},
	{"lazy_output", inStep, switchShape, "lazyOutput"},
	{"io", inStep, wordShape, "io"},
	{"map_debug", inStep, wordShape, "mapdebug"},
	{"reduce_debug", inStep, wordShape, "reducedebug"},
}

// keySynonyms maps what people try, as plainKey spells it, to the key that they want.
var keySynonyms = map[string]string{
	"d": "properties", "jobconf": "properties", "cmdenv": "env", "environment": "env",
	"numreducetasks": "reduces", "reducers": "reduces", "map": "mapper", "reduce": "reducer",
	"cachefile": "files", "cachearchive": "archives", "tokencachefile": "token_file",
	"variables": "vars", "timeout": "deadline", "overwrite": "exists", "jobs": "steps",
	"tz": "timezone", "zone": "timezone", "needs": "after", "dependson": "after", "marker": "ready", "doneflag": "ready",
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// plainKey makes lazy_output, lazy-output and lazyOutput one key.
func plainKey(key string) string { return keySeparators.Replace(strings.ToLower(key)) }

// section reads the top of the file or one step, by the keys' proper names.
func (p *jobParser) section(node *yaml.Node, where scope) map[string]field {
	fields := map[string]field{}
	for _, e := range p.entries(field{key: "a step", line: node.Line, node: node}, 0) {
		i := slices.IndexFunc(jobKeys, func(k jobKey) bool { return plainKey(k.name) == plainKey(e.key) })
		switch {
		case i < 0:
			p.failf(e.line, "unknown key %q; %s", e.key, keyAdvice(e.key, where))
		case jobKeys[i].scope&where == 0 && where == inFile:
			p.failf(e.line, "%q belongs in a step, under \"steps\"", e.key)
		case jobKeys[i].scope&where == 0:
			p.failf(e.line, "%q belongs at the top of the file, not in a step", e.key)
		case fields[jobKeys[i].name].node != nil:
			p.failf(e.line, "%q is given on line %d too", e.key, fields[jobKeys[i].name].line)
		default:
			fields[jobKeys[i].name] = e
		}
	}
	return fields
}

func keyAdvice(key string, where scope) string {
	var names []string
	for _, k := range jobKeys {
		if k.scope&where != 0 {
			names = append(names, k.name)
		}
	}
	switch {
	case plainKey(key) == "background":
		return "a run has to wait for its steps, so start bobbin itself in the background"
	case strings.Contains(key, "."):
		return `a property goes under "properties"`
	case keySynonyms[plainKey(key)] != "":
		names = []string{keySynonyms[plainKey(key)]}
		key = names[0]
	}
	return suggestion(key, names)
}

// suggestion names the likeliest of the right words, or else all of them.
func suggestion(wrong string, right []string) string {
	if len(right) == 0 {
		return "there are none"
	}
	if best := nearest(wrong, right); best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	wrong = strings.ToLower(wrong)
	best := slices.MinFunc(right, func(a, b string) int { return editDistance(wrong, a) - editDistance(wrong, b) })
	if editDistance(wrong, best) <= len(best)/2 {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "the choices are " + strings.Join(right, ", ")
}

// editDistance is Levenshtein's, over the first 64 bytes.
func editDistance(a, b string) int {
	a, b = a[:min(len(a), 64)], b[:min(len(b), 64)]
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
