package conf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"bobbin/internal/sys/lazy"
)

const (
	jobFileVersion  = "2"
	maxJobFileBytes = 1 << 20
	maxSteps        = 1000
)

// JobFile is a job of one or more steps, as `bobbin run` reads it.
type JobFile struct {
	Name     string
	Deadline time.Duration // for the whole run; 0: none
	Site     *Config       // the site's properties under those that all steps share
	Steps    []Step
	InOrder  bool     // each step waits for the one before it to succeed, as in version 1
	Each     []string // NAME=VALUE for each variable that a backfill goes through
	Warnings []string
}

// Step is one streaming job of a [JobFile].
type Step struct {
	Name   string
	Inputs []string // paths or globs
	From   []string // earlier steps whose output it reads as well
	Output string   // "" for intermediate data
	Exists Exists
	After  []string      // earlier steps that must succeed first, although it does not read them
	Wait   time.Duration // for its inputs; 0: a missing one is an error at once
	Ready  string        // the file that each input folder must hold before the step starts; "" for none

	site    *Config
	file    string
	dir     string
	line    int
	options []option
}

// Exists says what to do when a step's output is already there.
type Exists string

// The choices.
const (
	ExistsFail    Exists = "fail"
	ExistsSkip    Exists = "skip"    // if it is complete
	ExistsReplace Exists = "replace" // once the new output is complete
	ExistsRefresh Exists = "refresh" // skip if it was made from the same things, and else replace
	// ExistsReplacePartitions replaces the folders named by key that the step has written, and keeps the others.
	ExistsReplacePartitions Exists = "replace_partitions"
)

// JobFileError reports a fault in a job file.
type JobFileError struct {
	File string
	Line int // 0 if it has none
	Err  error
}

func (e *JobFileError) Error() string { return fmt.Sprintf("%s: %v", filePlace(e.File, e.Line), e.Err) }

func (e *JobFileError) Unwrap() error { return e.Err }

func filePlace(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// jobParser keeps the first error and yields zero values after it, as [Reader] does.
type jobParser struct {
	file, dir string
	site      *Config
	set       map[string]string
	getenv    func(string) string
	inOrder   bool

	calendar      calendar
	dated         bool // dates are more than text
	hasDateInPath bool // which version 1 once refused, so it can turn dates on
	usesInstants  bool // a format tells apart the two hours that have one number

	first        *JobFile        // of the runs; nil while that is read
	firstOptions []option        // at its top
	checked      map[string]bool // the steps that need no second check, by what bears on one

	vars     map[string]string
	budget   int
	warnings []warning
	err      error
}

// warnf leaves out what another run or step has said.
func (p *jobParser) warnf(line int, format string, args ...any) {
	const most = 100
	w := warning{text: filePlace(p.file, line) + ": " + fmt.Sprintf(format, args...)}
	if len(p.warnings) < most && !slices.Contains(p.warnings, w) {
		p.warnings = append(p.warnings, w)
	}
}

func (p *jobParser) failf(line int, format string, args ...any) {
	if p.err == nil {
		p.err = &JobFileError{File: p.file, Line: line, Err: fmt.Errorf(format, args...)}
	}
}

func (p *jobParser) document() *yaml.Node {
	data, err := readAtMost(p.file, maxJobFileBytes+1)
	if err == nil {
		p.dir, err = filepath.Abs(filepath.Dir(p.file))
	}
	if err != nil {
		p.failf(0, "cannot read the job file: %w", err)
		return nil
	}
	if len(data) > maxJobFileBytes {
		p.failf(0, "a job file can be at most %d bytes long", maxJobFileBytes)
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); p.err == nil; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			p.failf(0, "the file is empty; a job file starts with \"version: %s\"", jobFileVersion)
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			p.notYAML(err, data)
		case isBlank(document.Content[0]):
		case root != nil:
			p.failf(document.Line, "a second document starts here; list the jobs under one \"steps\"")
		default:
			root = document.Content[0]
		}
	}
	return nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

var yamlErrorLine = lazy.Pattern{Text: `^yaml: (?:line (\d+): )?`}

// yamlRemedies translates the YAML library's commonest complaints.
var yamlRemedies = []struct{ symptom, remedy string }{
	{"UTF-", "save the file as UTF-8"},
	{"control characters", "save the file as UTF-8"},
	{"tab character", "indent with spaces"},
	{"cannot start any token", "indent with spaces, not tabs, remove any ``` line, and quote a value that starts with @, % or `"},
	{"mapping values are not allowed", `check the indentation, and quote a value that contains ": "`},
	{"did not find expected ','", "quote each item between [ ] or { } that contains ${...}"},
	{"did not find expected key", "check the indentation from here on, and that nothing follows a closing quote"},
	{"unknown escape", "use single quotes around a value with backslashes"},
	{"alphabetic or numeric", "quote a value that starts with * or &"},
}

func (p *jobParser) notYAML(err error, data []byte) {
	text, line := err.Error(), 0
	if match := yamlErrorLine.Get().FindStringSubmatch(text); match != nil {
		text = text[len(match[0]):]
		line, _ = strconv.Atoi(match[1])
	}
	if at := bytes.Index(data, []byte(":\u00a0")); at >= 0 {
		p.failf(1+bytes.Count(data[:at], []byte("\n")), "a no-break space follows the colon, as in text pasted from a web page; type a plain blank")
	}
	for _, r := range yamlRemedies {
		if strings.Contains(text, r.symptom) {
			text += "; " + r.remedy
			break
		}
	}
	p.failf(line, "this is not valid YAML: %s", text)
}

func (p *jobParser) jobFile(root *yaml.Node, top map[string]field) *JobFile {
	job := &JobFile{Name: p.word(top["name"]), Deadline: p.duration(top["deadline"]), InOrder: p.inOrder}
	if job.Name == "" {
		job.Name = strings.TrimSuffix(filepath.Base(p.file), filepath.Ext(p.file))
	}
	shared := &stepDefaults{
		Step:       Step{Exists: p.exists(top["exists"], ExistsFail), site: p.site, file: p.file, options: p.options(top)},
		existsLine: top["exists"].line,
		waiting:    p.waiting(top, waiting{marker: defaultMarker}),
	}
	if p.err != nil {
		return nil
	}
	if job.Site = p.sharedSite(shared.Step); p.err != nil {
		return nil
	}

	steps := p.sequence(top["steps"])
	if len(steps) == 0 || len(steps) > maxSteps {
		p.failf(max(root.Line, top["steps"].line), "\"steps\" must list from 1 to %d steps, each starting with \"- \"", maxSteps)
	}
	for _, node := range steps {
		if p.err == nil {
			job.Steps = append(job.Steps, p.step(node, job, shared))
		}
	}
	if f := top["ready"]; f.node != nil && !shared.markerUsed {
		p.failf(f.line, "ready has no meaning here, since no step waits for this marker; add a \"wait\", such as 2h, or remove the line")
	}
	p.checkOutputsAreUsed(job.Steps)
	p.checkOutputPlaces(job)
	return job
}

// version comes first, so that a newer file is not refused for its new keys.
func (p *jobParser) version(root *yaml.Node) string {
	for _, e := range p.entries(field{key: "a job file", line: root.Line, node: root}, 0) {
		if plainKey(e.key) == "version" {
			version := strings.TrimSuffix(trim(p.literal(e)), ".0")
			if version != "1" && version != jobFileVersion {
				p.failf(e.line, "the file is of version %q, and this bobbin reads versions 1 and %s; correct it or upgrade bobbin", version, jobFileVersion)
			}
			return version
		}
	}
	p.section(root, inFile) // it may only be misspelt
	p.failf(root.Line, "the version is missing; add the line \"version: %s\"", jobFileVersion)
	return ""
}
