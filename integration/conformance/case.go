// Package conformance runs small streaming jobs, and compares each result with what Hadoop Streaming
// gave for it. README.md describes a case.
package conformance

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Case is one folder, with its case.json.
type Case struct {
	Name string `json:"-"`
	dir  string

	About    string           `json:"about"`
	Args     []string         `json:"args"`
	Setup    string           `json:"setup,omitempty"`
	Before   [][]string       `json:"before,omitempty"`
	Compare  string           `json:"compare,omitempty"`
	Source   string           `json:"source,omitempty"`
	Stderr   []string         `json:"stderr,omitempty"`
	Counters map[string]int64 `json:"counters,omitempty"`
	Exit     *int             `json:"exit,omitempty"`
	Exits    []int            `json:"exits,omitempty"`
}

// Locale is part of every job's environment.
const Locale = "LC_ALL=C.UTF-8"

// Streaming runs one job, given the arguments of `mapred streaming`, in the case's working folder.
type Streaming func(args []string) (status int, stderr string)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Load reads the cases in a folder.
func Load(t testing.TB, dir string) (cases []Case) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*", "case.json"))
	if len(files) == 0 {
		t.Fatalf("there are no cases in %s", dir)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		c := Case{Name: filepath.Base(filepath.Dir(file)), dir: filepath.Dir(file)}
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&c); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		cases = append(cases, c)
	}
	return cases
}

// Prepare fills an empty working folder.
func (c Case) Prepare(t testing.TB, work string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(c.dir, "files")); err == nil {
		must(t, os.CopyFS(work, os.DirFS(filepath.Join(c.dir, "files"))))
	}
	if c.Setup == "" {
		return
	}
	setup := exec.Command("bash", "-ec", c.Setup)
	setup.Dir = work
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("setup: %v\n%s", err, out)
	}
}

func (c Case) run(t testing.TB, work string, streaming Streaming) (status int, stderr string) {
	t.Helper()
	for i, args := range append(slices.Clip(c.Before), c.Args) {
		args = slices.Clone(args)
		for at, arg := range args {
			args[at] = strings.ReplaceAll(arg, "{work}", work)
		}
		if status, stderr = streaming(args); status != 0 && i < len(c.Before) {
			t.Fatalf("an earlier job failed:\n%s", stderr)
		}
	}
	return status, stderr
}

// Check runs the case's jobs in a folder that has been prepared.
func (c Case) Check(t testing.TB, work string, streaming Streaming) {
	t.Helper()
	status, stderr := c.run(t, work, streaming)
	allowed := c.Exits
	if allowed == nil {
		allowed = []int{*c.Exit}
	}
	if !slices.Contains(allowed, status) {
		t.Fatalf("exit status %d, want one of %v:\n%s", status, allowed, stderr)
	}
	for _, pattern := range c.Stderr {
		if !regexp.MustCompile(pattern).MatchString(stderr) {
			t.Errorf("stderr lacks /%s/:\n%s", pattern, stderr)
		}
	}
	seen := lastCounters(stderr)
	for name, want := range c.Counters {
		if seen[name] != want {
			t.Errorf("%s=%d, want %d", name, seen[name], want)
		}
	}
	compare(t, c.Compare, decoded(t, filepath.Join(work, "out")), decoded(t, filepath.Join(c.dir, "want")))
}

// Record is Check, except that it stores the result as the right one. It leaves alone a case that was
// written out.
func (c Case) Record(t testing.TB, work string, streaming Streaming) {
	t.Helper()
	if c.Source == "spec" {
		return
	}
	status, stderr := c.run(t, work, streaming)
	want := filepath.Join(c.dir, "want")
	must(t, os.RemoveAll(want))
	for name, content := range files(t, filepath.Join(work, "out")) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(want, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(want, name), content, 0o644))
	}
	c.Exit = &status
	seen := lastCounters(stderr)
	for name := range c.Counters {
		c.Counters[name] = seen[name]
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	must(t, encoder.Encode(c))
	must(t, os.WriteFile(filepath.Join(c.dir, "case.json"), text.Bytes(), 0o644))
}

var (
	countersHeading = regexp.MustCompile(`Counters: \d+\n`)
	counterLine     = regexp.MustCompile(`^\t\t(.*)=(-?\d+)$`)
)

// lastCounters names each "group/name".
func lastCounters(stderr string) map[string]int64 {
	blocks, found, group := countersHeading.Split(stderr, -1), map[string]int64{}, ""
	for line := range strings.SplitSeq(blocks[len(blocks)-1], "\n") {
		if match := counterLine.FindStringSubmatch(line); match != nil {
			found[group+"/"+match[1]], _ = strconv.ParseInt(match[2], 10, 64)
		} else if strings.HasPrefix(line, "\t") {
			group = strings.TrimSpace(line)
		}
	}
	return found
}
