package stat

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"bobbin/job/ids"
)

var culprit = ids.Attempt{Job: ids.Job{Cluster: 17, Sequence: 1}, Task: ids.Task{Index: 3}, Number: 3}

func TestExplanationFitsAScreenAndBlamesTheCulprit(t *testing.T) {
	status := Status{Diagnostics: "task failed", Culprit: culprit, Failures: []Attempt{
		{ID: ids.Attempt{Job: culprit.Job}, Ended: "exit status 9"},
		{ID: culprit, Ended: "exit status 2", Stderr: strings.Repeat("noise\r\n", 500) + strings.Repeat("x", 5000) + "the end\r\n"},
	}}
	text := status.Explanation()
	for _, want := range []string{"task failed", "exit status 2", "the end\n", "bobbin job replay " + culprit.String()} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if strings.Count(text, "\n") > 24 || len(text) > 1000 || strings.Contains(text, "\r") || strings.Contains(text, "exit status 9") {
		t.Errorf("too much in:\n%s", text)
	}
}

func TestYARNIsToldNoTextOfTheUsers(t *testing.T) {
	status := Status{JobID: culprit.Job, State: Failed, Name: "MINE", Output: "MINE", Diagnostics: "MINE", Culprit: culprit, Failures: []Attempt{
		{ID: culprit, Outcome: AttemptFailed, Ended: "exit status 2 from `MINE`", Command: "MINE", Input: "MINE", Cause: "MINE", Stderr: "MINE"},
	}}
	if text := status.Public(); strings.Contains(text, "MINE") || !strings.Contains(text, culprit.String()+" FAILED, exit status 2.") {
		t.Error(text)
	}
}

func TestANameKeepsItsBytesInJSON(t *testing.T) {
	want := File{Name: "caf\xe9/é \"a\\b\"\n"}
	var got File
	text, err := json.Marshal(want)
	if err := cmp.Or(err, json.Unmarshal(text, &got)); err != nil || got != want {
		t.Errorf("%s became %q, %v", text, got.Name, err)
	}
}
