// Package transcript tests a state machine against the files testdata/*.txt. A line at the margin is an
// event or, after a #, a comment. The indented lines under it are all the actions that it must cause.
package transcript

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

var update = flag.Bool("update", false, "rewrite the actions in testdata")

// A Player takes one event's words and describes its actions.
type Player func(verb string, args []string) []string

// Play gives each file to a new Player.
func Play(t *testing.T, newPlayer func(*testing.T) Player) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			got := []byte(newPlayer(t).Transcribe(string(want)))
			if *update {
				if err := os.WriteFile(file, got, 0o644); err != nil {
					t.Fatal(err)
				}
			} else if d := diff.Diff(file, want, "got", got); d != nil {
				t.Errorf("%s", d)
			}
		})
	}
}

// Transcribe returns the events of a transcript with the actions that they cause.
func (player Player) Transcribe(transcript string) string {
	var out []byte
	for line := range strings.Lines(transcript) {
		if strings.HasPrefix(line, " ") {
			continue
		}
		out = append(out, line...)
		if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
			for _, action := range player(words[0], words[1:]) {
				out = fmt.Appendf(out, "    %s\n", action)
			}
		}
	}
	return string(out)
}
