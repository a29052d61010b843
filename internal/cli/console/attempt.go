package console

import (
	"fmt"
	"strings"

	"bobbin/job/stat"
)

// Attempt says in whole lines how an attempt ended.
func Attempt(attempt stat.Attempt) string {
	text := fmt.Sprintf("==> %s %s", attempt.ID, attempt.Outcome)
	if attempt.Host != "" {
		text += " on " + attempt.Host
	}
	if !attempt.Finished.IsZero() {
		text += " after " + Duration(attempt.Finished.Sub(attempt.Started))
	}
	text += "\n"
	for _, field := range [][2]string{
		{"container", attempt.Container}, {"command", attempt.Command}, {"input", attempt.Input},
		{"ended", attempt.Ended}, {"cause", attempt.Cause}, {"notices", strings.Join(attempt.Notices, "; ")},
	} {
		if field[1] != "" {
			text += fmt.Sprintf("  %-9s %s\n", field[0], field[1])
		}
	}
	return text
}

// Stderr is the end of an attempt's stderr, in whole lines.
func Stderr(attempt stat.Attempt) string {
	if attempt.Stderr == "" {
		return ""
	}
	return strings.TrimSuffix(attempt.Stderr, "\n") + "\n"
}
