package launch

import (
	"strings"
	"testing"

	"bobbin/internal/app/binaries"
)

func TestGistKeepsTheCauseOnceAndAddsTheRemedy(t *testing.T) {
	const cause = "/bin/bash: ./bobbin-aarch64: No such file or directory"
	diagnostics := "[2024-03-01 10:00:00.123]Exception from container-launch.\nContainer id: container_17_0001_01_000002\nExit code: 127\n\n" +
		strings.Repeat("[2024-03-01 10:00:00.125]Container exited with a non-zero exit code 127.\nLast 4096 bytes of stderr :\n"+cause+"\n", 2)
	first, rest, _ := strings.Cut(Gist(diagnostics), "\n")
	if first != cause || strings.Contains(rest, "\n") || !strings.HasSuffix(rest, binaries.HowToBuild) {
		t.Errorf("got %q, then %q", first, rest)
	}
}
