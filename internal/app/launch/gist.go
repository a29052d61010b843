package launch

import (
	"slices"
	"strings"

	"bobbin/internal/app/binaries"
	"bobbin/internal/sys/lazy"
)

const gistLines = 12

var (
	timestamp = lazy.Pattern{Text: `\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+\]`}
	// What ContainerLaunch and RMAppAttemptImpl say of every container that ends badly.
	boilerplate = lazy.Pattern{Text: `^(at |\.\.\. \d+ more|Container id:|Exit code:|Last \d+ bytes of|Exception from container-launch|` +
		`Failing this attempt.Diagnostics: Exception from|Container exited with a non-zero|For more detailed output|\. Failing the application|$)`}
	// What find says when ContainerLaunch's script lists a container of Hadoop's jar. See belowTheListing.
	badLink     = lazy.Pattern{Text: `(?m)^find: (?:(File system loop) detected; )?[‘'\x60]\./(.+?)[’'](?:: | is part of.*)(.*)$`}
	wrongBinary = lazy.Pattern{Text: `GLIBC_[\d.]+' not found|bobbin-\w+: (No such file|not found|cannot execute)`}
)

// Gist cuts YARN's account of a container down to what it alone says, and adds the remedy if
// bobbin could not start there.
func Gist(diagnostics string) string {
	var lines []string
	text := badLink.Get().ReplaceAllString(timestamp.Get().ReplaceAllString(diagnostics, ""), "The node cannot follow the shipped link $2: $1$3")
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !boilerplate.Get().MatchString(line) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	lines = lines[:min(len(lines), gistLines)]
	if wrongBinary.Get().MatchString(diagnostics) {
		lines = append(lines, "No bobbin that was shipped runs on that node: "+binaries.HowToBuild)
	}
	if badLink.Get().MatchString(diagnostics) {
		lines = append(lines, "YARN starts no container of Hadoop's jar beside such a link: pack the archive without it, or with its target in its place")
	}
	return strings.Join(lines, "\n")
}
