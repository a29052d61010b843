// Package hadoopcmd finds Hadoop's own programs, for what bobbin passes on to them.
package hadoopcmd

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Find returns the first program of that name on PATH that is not a bobbin, or "".
func Find(name string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil || !filepath.IsAbs(path) {
			continue
		}
		if info, err := buildinfo.ReadFile(path); err != nil || info.Main.Path != "bobbin" {
			return path
		}
	}
	return ""
}

// passedOn holds the arguments that a bobbin above this process passed on.
const passedOn = "BOBBIN_PASSED_ON"

// Command prepares to run a program that Find returned.
func Command(path string, args []string) *exec.Cmd {
	command := exec.Command(path, args...)
	command.Env = append(os.Environ(), passedOn+"="+mark(args))
	return command
}

// CameBack reports whether these very arguments were passed on to what proved to be a script
// around bobbin. Passing them on again would never end.
func CameBack(args []string) bool { return os.Getenv(passedOn) == mark(args) }

func mark(args []string) string {
	text := "[" + strings.Join(args, " ")
	return text[:min(len(text), 4096)]
}
