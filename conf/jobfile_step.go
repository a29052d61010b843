package conf

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/sys/lazy"
)

// stepName is safe as part of a file name.
var stepName = lazy.Pattern{Text: `^[\pL\pN][\pL\pN_. -]{0,49}$`}

// stepDefaults is what the top of the file says for all steps.
type stepDefaults struct {
	Step
	existsLine int
	waiting    waiting
	markerUsed bool
}

func (p *jobParser) step(node *yaml.Node, job *JobFile, shared *stepDefaults) Step {
	fields := p.section(node, inStep)
	s := Step{Name: p.word(fields["name"]), Exists: p.exists(fields["exists"], shared.Exists), site: p.site, file: p.file, dir: p.dir, line: node.Line}
	if s.Name == "" {
		s.Name = fmt.Sprintf("step%d", len(job.Steps)+1)
	}
	if !stepName.Get().MatchString(s.Name) {
		p.failf(fields["name"].line, "%q cannot name a step; use up to 50 letters, digits, blanks, dots, - and _", s.Name)
	}
	if i := slices.IndexFunc(job.Steps, func(other Step) bool { return strings.EqualFold(other.Name, s.Name) }); i >= 0 {
		p.failf(s.line, "the step on line %d is named %q too", job.Steps[i].line, s.Name)
	}

	own := p.options(fields)
	s.options = []option{{name: "D", value: "mapreduce.job.name=" + job.Name + ": " + s.Name}}
	for _, layer := range [][]option{shared.options, own} {
		if p.spend(s.line, len(s.options)*len(layer)) {
			s.options = slices.DeleteFunc(s.options, func(under option) bool {
				return slices.ContainsFunc(layer, func(o option) bool { return o.displaces(under) })
			})
			s.options = append(s.options, layer...)
		}
	}
	p.readPaths(&s, fields, job)
	s.After = p.earlierSteps(fields["after"], job.Steps)
	if p.readWait(&s, fields, shared.waiting) {
		shared.markerUsed = true
	}
	if p.err == nil && p.isNew(&s, len(job.Steps)) {
		p.checkStep(s, job.Site, cmp.Or(fields["exists"].line, shared.existsLine))
	}
	return s
}

func (p *jobParser) readPaths(s *Step, fields map[string]field, job *JobFile) {
	// On HDFS a relative path is in the user's home folder, as it is on the command line.
	_, local := localPath(job.Site.Get("fs.defaultFS"))
	anchor := func(name, dir string, line int) string {
		parsed := fspath.Parse(name)
		switch _, inHome := parsed.InHome(); {
		case name == Stdio:
			p.failf(line, "a job file cannot use standard input or output, since a rerun goes by the files; name a path, or use `bobbin streaming`")
		case parsed.Scheme == "file" && !parsed.IsAbs() && !inHome:
			return "file:" + dir + "/" + parsed.Name
		case local && parsed.Scheme == "" && isRelative(name):
			return dir + "/" + name
		}
		return name
	}
	dir := filepath.ToSlash(p.dir)
	quotedDir := QuoteGlob(dir)
	for _, item := range p.oneOrMore(fields["input"]) {
		for _, glob := range p.inputGlobs(item) {
			if glob == "" {
				p.failf(item.line, "input has an empty path in it")
			}
			s.Inputs = append(s.Inputs, anchor(glob, quotedDir, item.line))
		}
	}
	if f := fields["output"]; f.node != nil {
		s.Output = anchor(p.path(f), dir, f.line)
	} else if f := fields["exists"]; f.node != nil {
		p.failf(f.line, "exists has no meaning in a step without an output")
	}

	s.From = p.earlierSteps(fields["from"], job.Steps)
	if len(s.Inputs)+len(s.From) > 0 {
		return
	}
	if len(job.Steps) == 0 || fields["input"].node != nil || fields["from"].node != nil {
		p.failf(s.line, "the step %q has nothing to read; give it an input", s.Name)
		return
	}
	s.From = []string{job.Steps[len(job.Steps)-1].Name}
}

// earlierSteps returns the steps that f lists, by their own spelling of their names.
func (p *jobParser) earlierSteps(f field, steps []Step) []string {
	var earlier, listed []string
	for _, s := range steps {
		earlier = append(earlier, s.Name)
	}
	for _, item := range p.oneOrMore(f) {
		name := p.word(item)
		if i := slices.IndexFunc(earlier, func(e string) bool { return strings.EqualFold(e, name) }); i >= 0 {
			listed = append(listed, earlier[i])
		} else {
			p.failf(item.line, "no earlier step is named %q; %s", name, suggestion(name, earlier))
		}
	}
	return listed
}

// checkStep finds what the command line would refuse, before any step has run.
func (p *jobParser) checkStep(s Step, site *Config, existsLine int) {
	job, err := s.Job([]string{"input"}, "output")
	switch {
	case err != nil:
		p.err = err
	case job.Props.Get("fs.defaultFS") != site.Get("fs.defaultFS"):
		p.failf(s.line, "a step cannot change fs.defaultFS; set \"fs\" at the top of the file, or write its paths as full URIs")
	case s.Output != "" && s.Exists != ExistsFail && s.Exists != ExistsSkip && job.Props.Get("fs.trash.interval") != site.Get("fs.trash.interval"):
		p.failf(s.line, "a step cannot change fs.trash.interval, which says what becomes of a replaced output; set it at the top of the file")
	case s.Output != "" && s.Exists == ExistsSkip && !job.Props.Read().Bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true):
		p.failf(s.line, "\"exists: skip\" goes by _SUCCESS, which mapreduce.fileoutputcommitter.marksuccessfuljobs turns off")
	case s.Output != "" && s.Exists == ExistsReplacePartitions && !job.Props.Read().Bool("bobbin.output.by.key", false):
		p.failf(existsLine, "\"exists: replace_partitions\" needs folders named by key; give the step %q the property \"bobbin.output.by.key: true\", or use \"exists: replace\"", s.Name)
	}
}

func (p *jobParser) checkOutputsAreUsed(steps []Step) {
	for i, s := range steps {
		if s.Output == "" && !slices.ContainsFunc(steps[i+1:], func(later Step) bool { return slices.Contains(later.From, s.Name) }) {
			p.failf(s.line, "the step %q has no output and no later step reads it; give it an output, or name it in a later step's \"from\"", s.Name)
		}
	}
}

// checkOutputPlaces goes by the whole file, since a step's data may reach the output through others.
func (p *jobParser) checkOutputPlaces(job *JobFile) {
	var inputs []string
	for _, s := range job.Steps {
		if inputs = append(inputs, s.Inputs...); s.Output != "" {
			if err := job.Site.CheckOutputPlace(inputs, s.Output); err != nil {
				p.failf(s.line, "%w", err)
			}
		}
	}
}

var globQuoter = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// QuoteGlob returns the input glob that matches exactly path.
func QuoteGlob(path string) string {
	if fspath.OnWindows {
		return quoteGlobInSets(path)
	}
	return globQuoter.Replace(path)
}

// quoteGlobInSets needs no backslash. A closing bracket or brace is plain by itself.
func quoteGlobInSets(path string) string {
	return strings.NewReplacer("[", "[[]", "{", "[{]", "*", "[*]", "?", "[?]").Replace(path)
}
