package pipeline

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/internal/sys/lazy"
	"bobbin/internal/sys/proc"
)

// namedFiles are the files of this machine that a step's commands name instead of shipping them,
// such as a script, with what each held when the step began.
type namedFiles map[string]content

type content struct {
	Size   int64
	SHA256 string
}

var (
	redirection    = lazy.Pattern{Text: `>+ *[^\s;|&()]+`}
	shellWord      = lazy.Pattern{Text: "[^\\s\"'`;|&()<=,]+"}
	changeOfFolder = lazy.Pattern{Text: `\bcd +"?(/[^\s"';&]*)`}
	joinedFlag     = lazy.Pattern{Text: `^-\w`}
)

// findNamed looks at each word of the commands, and at each word within one, as in sh -c '...'.
func findNamed(job *conf.Job) namedFiles {
	found := namedFiles{}
	for i, command := range []string{job.Map.Command, job.CombineCommand, job.Reduce.Command} {
		if command == "" {
			continue
		}
		env := executor.Environment(job, i < 2)
		command = os.Expand(strings.ReplaceAll(command, " ~/", " $HOME/"), func(name string) string { return env[name] })
		command = redirection.Get().ReplaceAllString(command, "")
		programs := proc.Place{Dir: os.DevNull, Path: os.Getenv("PATH") + string(os.PathListSeparator) + env["PATH"]}
		if match := changeOfFolder.Get().FindStringSubmatch(command); match != nil {
			programs.Dir = match[1]
		} else if !job.OnYARN {
			programs.Dir = job.StartDir
		}
		for _, word := range append(proc.ParseCommand(command).Words, shellWord.Get().FindAllString(command, -1)...) {
			word = joinedFlag.Get().ReplaceAllString(word, "")
			// Of what is on the PATH only scripts count, so that a system's upgrade does not stop a resume.
			if path := programs.Find(word); path != "" && (filepath.IsAbs(word) || within(path, programs.Dir) || proc.IsScript(path)) {
				if held, ok := contentOf(path, math.MaxInt64); ok {
					found[path] = held
				}
			}
		}
	}
	return found
}

// contentOf reads up to the given number of bytes of a regular file.
func contentOf(path string, most int64) (content, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return content{}, false
	}
	file, err := os.Open(path)
	if err != nil {
		return content{}, false
	}
	defer file.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, io.LimitReader(file, most))
	return content{size, fmt.Sprintf("%x", sum.Sum(nil))}, err == nil
}

// dropLogs forgets the files that have been appended to since they were found: the job writes those.
func (files namedFiles) dropLogs() {
	for path, before := range files {
		if info, err := os.Stat(path); err == nil && info.Size() > before.Size && !proc.IsScript(path) {
			if start, _ := contentOf(path, before.Size); start == before {
				delete(files, path)
			}
		}
	}
}

// same reports whether each file holds what it did. A receipt of version 1 has none, so for it the
// present files must be older than the result.
func (files namedFiles) same(now namedFiles, finished time.Time) bool {
	for path, before := range files {
		if now[path] != before {
			return false
		}
	}
	for path := range now {
		if info, err := os.Stat(path); files == nil && (err != nil || info.ModTime().After(finished)) {
			return false
		}
	}
	return true
}
