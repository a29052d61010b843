package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		capture, err := os.Create(filepath.Join(t.TempDir(), "help"))
		if err != nil {
			t.Fatal(err)
		}
		stdout := os.Stdout
		os.Stdout = capture
		err = cmd.Help()
		os.Stdout = stdout
		if help, _ := os.ReadFile(capture.Name()); err != nil || !strings.Contains(string(help), "Example") {
			t.Errorf("%s: %v\n%s", cmd.CommandPath(), err, help)
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRoot("test"))
}
