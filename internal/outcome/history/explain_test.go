package history

import (
	"strings"
	"testing"
)

func TestExplanationFitsAScreenAndBlamesTheCulprit(t *testing.T) {
	const culprit = "attempt_17_0001_m_000003_3"
	status := Status{Diagnostics: "task failed", Culprit: culprit, Failures: []Attempt{
		{ID: "attempt_17_0001_m_000001_0", Ended: "exit status 9"},
		{ID: culprit, Ended: "exit status 2", Stderr: strings.Repeat("noise\r\n", 500) + strings.Repeat("x", 5000) + "the end\r\n"},
	}}
	text := status.Explanation()
	for _, want := range []string{"task failed", "exit status 2", "the end\n", "bobbin job replay " + culprit} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if strings.Count(text, "\n") > 24 || len(text) > 1000 || strings.Contains(text, "\r") || strings.Contains(text, "exit status 9") {
		t.Errorf("too much in:\n%s", text)
	}
}

func TestYARNIsToldNoTextOfTheUsers(t *testing.T) {
	const culprit = "attempt_17_0001_m_000003_3"
	status := Status{JobID: "job_17_0001", State: Failed, Name: "MINE", Output: "MINE", Diagnostics: "MINE", Culprit: culprit, Failures: []Attempt{
		{ID: culprit, Outcome: AttemptFailed, Ended: "exit status 2 from `MINE`", Command: "MINE", Input: "MINE", Cause: "MINE", Stderr: "MINE"},
	}}
	if text := status.Public(); strings.Contains(text, "MINE") || !strings.Contains(text, culprit+" FAILED, exit status 2.") {
		t.Error(text)
	}
}
