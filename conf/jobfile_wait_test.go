package conf

import (
	"fmt"
	"slices"
	"testing"
)

func TestWaitReadyAndAfter(t *testing.T) {
	file := datedRun{text: `version: 2
vars: {day: 2024-03-01, patience: 0}
wait: 2h
exists: Refresh
steps:
  - {name: First, input: /a}
  - {output: /b}
  - {input: /a, output: /c, after: [first, step2], wait: 1h 30m, ready: "_DONE_${day:%d}"}
  - {input: /a, output: /d, ready: None}
  - {input: /a, output: /e, wait: none}
  - {input: /a, output: /f, wait: 0, exists: replace-partitions, properties: {bobbin.output.by.key: true}}
  - {input: /a, output: /g, wait: "${patience}", ready: _DONE}
`}.mustLoad(t)[0]
	var got []string
	for _, s := range file.Steps {
		got = append(got, fmt.Sprintf("%v %q %v %s", s.Wait, s.Ready, s.After, s.Exists))
	}
	want := []string{
		`2h0m0s "_SUCCESS" [] refresh`, `0s "" [] refresh`, `1h30m0s "_DONE_01" [First step2] refresh`, `2h0m0s "" [] refresh`,
		`0s "" [] refresh`, `0s "" [] replace_partitions`, `0s "" [] refresh`,
	}
	if !slices.Equal(got, want) || file.InOrder {
		t.Errorf("got  %q, in order: %v\nwant %q", got, file.InOrder, want)
	}
}

func TestWaitAndExistsErrors(t *testing.T) {
	const step = "version: 1\nsteps:\n  - input: in\n    output: out\n" // the next line is 5
	for text, want := range map[string]string{
		"    wait: 90":                        `:5: wait is "90"; it must be a length of time`,
		"wait: -1h":                           `:5: wait is "-1h"`,
		"  - output: b\n    wait: 1h":         ":6: wait has no meaning in a step without an input",
		"    ready: _DONE":                    ":5: ready has no meaning in a step that does not wait",
		"  - {output: b, ready: a}\nwait: 1h": ":5: ready has no meaning in a step that does not wait",
		"ready: _DONE":                        ":5: ready has no meaning here",
		"    ready: a\nready: b\nwait: 1h":    ":6: ready has no meaning here",
		"wait: 1h\nready: a/_DONE":            `:6: ready is "a/_DONE"; it must be the plain name of a file`,
		"wait: 1h\nready: '*.done'":           `:6: ready is "*.done"`,
		"wait: 1h\nready: true":               `:6: ready is "true"`,
		"    after: step1":                    `:5: no earlier step is named "step1"`,
		"    needs: a":                        `:5: unknown key "needs"; did you mean "after"?`,
		"    timezone: UTC":                   `:5: "timezone" belongs at the top`,
		"    exists: replace_partitions":      `:5: "exists: replace_partitions" needs folders named by key`,
		"name: a\nexists: replace_partitions": `:6: "exists: replace_partitions" needs folders named by key`,

		"    exists: refresh\n    properties: {fs.trash.interval: 5}":                                        "a step cannot change fs.trash.interval",
		"    exists: replace_partitions\n    properties: {fs.trash.interval: 5, bobbin.output.by.key: true}": "a step cannot change fs.trash.interval",
	} {
		datedRun{text: step + text}.wantError(t, want)
	}
}
