package proc

import (
	"slices"
	"testing"
)

func TestParseCommand(t *testing.T) {
	for text, want := range map[string][]string{
		"a  b":                 {"a", "b"},
		`a 'b "c' "it's"`:      {"a", `b "c`, "it's"},
		`--opt='x y' a"b"c ''`: {"--opt=", "x y", "a", "b", "c"},
		"back\\ slash t\tab":   {`back\`, "slash", "t\tab"},
		"a 'not closed":        {"a", "not closed"},
	} {
		if got := ParseCommand(text).Words; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestStages(t *testing.T) {
	for text, want := range map[string][]string{
		"cut -d | -f 2 | sort | sort -r": {"cut -d | -f 2 ", " sort ", " sort -r"},
		"tr _ |":                         {"tr _ |"},
		"echo '|' sort":                  {"echo '|' sort"},
		"| sort":                         {"| sort"},
		"a|sort":                         {"a|sort"},
	} {
		var got []string
		for _, stage := range ParseCommand(text).Stages(func(name string) bool { return name == "sort" }) {
			got = append(got, stage.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestOnlyWhatFeedsABarIsWatched(t *testing.T) {
	for text, want := range map[string]string{
		"a ';' 2>&1 | b":              `PATH='/it'\''s':"$PATH"; { a ';' 2>&1  || echo 0 $? >>'/s'; } | b`,
		"a; b $(c; d) | e":            `PATH='/it'\''s':"$PATH"; a;{  b $(c; d)  || echo 0 $? >>'/s'; } | e`,
		"a | while b; do c; done | d": `PATH='/it'\''s':"$PATH"; { a  || echo 0 $? >>'/s'; } | while b; do c; done | d`,
		"a && (a | b ; a)":            `PATH='/it'\''s':"$PATH"; a && (a | b ; a)`,
	} {
		stages := ParseCommand(text).Stages(func(string) bool { return true })
		if got := PipelineScript(stages, "/it's", "/s"); got != want {
			t.Errorf("got %s", got)
		}
	}
}
