package conf

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

func TestJobSchemaAgreesWithTheParser(t *testing.T) {
	t.Setenv("word", "a secret")
	schema, err := jsonschema.NewCompiler().Compile("../docs/job.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile("../docs/job-files.md")
	if err != nil {
		t.Fatal(err)
	}
	for where, section := range map[scope]*jsonschema.Schema{inFile: schema, inStep: schema.Properties["steps"].Items.(*jsonschema.Schema).Ref} {
		var names []string
		for _, key := range jobKeys {
			if key.scope&where != 0 {
				names = append(names, key.name)
			}
			if !strings.Contains(string(manual), "`"+key.name+"`") {
				t.Errorf("the manual lacks %s", key.name)
			}
		}
		slices.Sort(names)
		if got := slices.Sorted(maps.Keys(section.Properties)); !slices.Equal(got, names) {
			t.Errorf("the schema has %v\nthe parser has %v", got, names)
		}
	}

	agree := func(text string) (valid bool) {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, parserErr := loadJobText(t, t.TempDir(), text, nil, "day", "today")
		if schemaErr := schema.Validate(value); (schemaErr == nil) != (parserErr == nil) {
			t.Errorf("%s\nthe schema says %v\nthe parser says %v", text, schemaErr, parserErr)
		}
		return parserErr == nil
	}
	example, err := os.ReadFile("../examples/nightly/job.yaml")
	if err != nil || !agree(string(example)) {
		t.Errorf("the example is not valid: %v", err)
	}

	// Every key is tried in both places with a good value, and with values of each wrong shape.
	good := map[string]string{
		"deadline": "2h", "exists": "skip", "reduces": "2", "io": "rawbytes", "fs": "local", "jt": "local", "from": "step1", "conf": "[]",
		"wait": "90m", "timezone": "Europe/Berlin", "after": "step1",
		"partitioner": "HashPartitioner", "input_format": "TextInputFormat", "output_format": "TextOutputFormat",
		"input_reader": "StreamXmlRecordReader", "verbose": "false", "lazy_output": "true",
		"vars": "{a: 1}", "env": "{A: no}", "properties": "{a.b: 1.5}",
	}
	for _, key := range jobKeys {
		if key.name == "version" || key.name == "steps" {
			continue
		}
		values := []string{"word", "{a: {b: c}}", "[[a]]", `""`}
		if value, ok := good[key.name]; ok {
			values[0] = value
		}
		if slices.Contains([]string{"deadline", "wait", "exists", "reduces", "verbose", "lazy_output", "vars", "env"}, key.name) {
			values = append(values, "nonsense", "-1")
		}
		for i, value := range values {
			const start = "version: 2\nsteps:\n  - {input: a, output: b}\n  - <<: {input: b, output: c, wait: 1h}\n"
			atTop, atStep := agree(start+key.name+": "+value), agree(start+"    "+key.name+": "+value)
			if atTop != (i == 0 && key.scope&inFile != 0) || atStep != (i == 0 && key.scope&inStep != 0) {
				t.Errorf("%s: %s is valid at the top: %v; in a step: %v", key.name, value, atTop, atStep)
			}
		}
	}
}
