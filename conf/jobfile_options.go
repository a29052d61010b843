package conf

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/internal/hadoop/fspath"
)

// option is one command-line option that a line of a job file stands for. Going through
// ParseStreaming gives a job file exactly the command line's meaning.
type option struct {
	name, value string
	key         string // as the file has it
	line        int
}

func (o option) property() string {
	name, _, _ := strings.Cut(o.value, "=")
	return name
}

// displaces reports whether o, in a step, takes the place of an option that all steps share.
func (o option) displaces(shared option) bool {
	switch {
	case o.name != shared.name:
		return false
	case o.name == "D":
		return canonical(o.property()) == canonical(shared.property())
	case o.name == "cmdenv":
		return o.property() == shared.property()
	}
	return o.name == "jt" || o.name == "requirements" || o.name == "verbose"
}

func (p *jobParser) options(fields map[string]field) []option {
	var options []option
	for _, key := range jobKeys {
		f := fields[key.name]
		if f.node == nil {
			continue
		}
		add := func(value string, line int) {
			o := option{key.option, value, f.key, line}
			if strings.Contains(o.name, ".") {
				o.name, o.value = "D", o.name+"="+value
			}
			options = append(options, o)
		}
		switch key.shape {
		case wordShape:
			add(p.word(f), f.line)
		case wordsShape:
			for _, item := range p.oneOrMore(f) {
				add(p.word(item), item.line)
			}
		case switchShape:
			if p.boolean(f) {
				add("true", f.line)
			} else {
				add("", f.line)
			}
		case pairsShape:
			for _, e := range p.entries(f, 0) {
				add(p.pair(e, key.option == "cmdenv"), e.line)
			}
		case localShape:
			add(p.besideFile(p.path(f)), f.line)
		case localsShape:
			for _, item := range p.oneOrMore(f) {
				add(p.besideFile(p.path(item)), item.line)
			}
		case shippingShape:
			for _, item := range p.oneOrMore(f) {
				for name := range strings.SplitSeq(p.path(item), ",") {
					add(p.shipped(trim(name), item.line), item.line)
				}
			}
		}
	}
	return options
}

func (p *jobParser) pair(e field, environment bool) string {
	setting := e.key + "=" + p.substitute(p.literal(e), e.line)
	switch {
	case strings.ContainsAny(e.key, "= "):
		p.failf(e.line, "%q cannot be a name; write \"name: value\"", e.key)
	case environment && len(splitEnvironment(setting)) != 1:
		p.failf(e.line, "Hadoop would cut the value of %s at a blank that is followed by NAME=; ship it in a file", e.key)
	}
	return setting
}

func (p *jobParser) path(f field) string { return p.expandPath(p.word(f), f) }

// expandPath expands Hadoop's variables, since ${env.HOME}/x is not relative.
func (p *jobParser) expandPath(written string, f field) string {
	name, err := p.site.expand(written)
	if err != nil {
		p.failf(f.line, "%s must be %w", f.key, err)
	}
	start, end := findVariable(name)
	if open := strings.Index(name, "${"); start < 0 && open >= 0 && p.dated { // Hadoop passes over one with a blank in it
		length := strings.IndexByte(name[open:], '}')
		if length < 0 {
			p.failf(f.line, "%s lacks its closing }", name[open:])
			return name
		}
		start, end = open, open+length+1
	}
	if start < 0 {
		return name
	}
	reference := name[start:end]
	if form, ok := parseDateForm(trim(reference[2 : len(reference)-1])); ok {
		p.hasDateInPath = true
		if _, listed := p.vars[form.first.name]; !listed {
			p.failUnlisted(form.first.name, reference, f.line)
		}
	}
	p.failf(f.line, "%s has no value", reference)
	return name
}

func isRelative(name string) bool {
	return !strings.Contains(name, ":/") && !fspath.Parse(name).IsAbs()
}

func (p *jobParser) besideFile(name string) string {
	if isRelative(name) {
		return filepath.Join(p.dir, strings.TrimPrefix(name, "file:"))
	}
	return name
}

func (p *jobParser) shipped(item string, line int) string {
	name, link, linked := strings.Cut(item, "#")
	if name == "" {
		p.failf(line, "a file to ship has no name")
	}
	if name = p.besideFile(name); strings.ContainsAny(name, ",#") {
		p.failf(line, "Hadoop cannot ship %s, whose path has a comma or # in it; move the job to another folder", name)
	}
	if linked {
		return name + "#" + link
	}
	return name
}

// args writes the step's options that are in the given tables.
func (s Step) args(tables ...map[string]arity) []string {
	var args []string
	lists := map[string]int{}
	for _, o := range s.options {
		w, known := asOption("-"+o.name, tables...)
		at, repeated := lists[o.name]
		switch {
		case !known, w.arity == flag && o.value == "":
		case w.arity == flag:
			args = append(args, "-"+o.name)
		case repeated:
			args[at] += "," + o.value
		default:
			if o.name == "files" || o.name == "archives" || o.name == "libjars" {
				lists[o.name] = len(args)
			}
			args = append(args, "-"+o.name+"="+o.value)
		}
	}
	return args
}

// Job returns the step as a job that reads inputs, which are globs, and writes output.
func (s Step) Job(inputs []string, output string) (*Job, error) {
	args := append(s.args(genericOptions, streamingOptions), "-output="+output)
	for _, input := range inputs {
		args = append(args, "-input="+input)
	}
	job, err := ParseStreaming(args, s.site)
	if err != nil {
		return nil, s.Locate(err)
	}
	job.StartDir = s.dir
	job.SetPaths(inputs, output) // a comma in a path is not a separator here
	for _, o := range s.options {
		if name := canonical(o.property()); o.name == "D" && o.line > 0 && job.Props.Source(name) == "-D" {
			job.Props.Set(name, job.Props.props[name].Value, filePlace(s.file, o.line))
		}
	}
	for _, warnings := range [][]string{job.Warnings, job.Caveats} {
		for i, warning := range warnings {
			if o, rest, ok := s.subject(warning); ok {
				warnings[i] = filePlace(s.file, o.line) + ": " + rest
			}
		}
	}
	return job, nil
}

// Locate returns err as a *[JobFileError] on the line that caused it, or else on the step's first.
func (s Step) Locate(err error) error {
	located := &JobFileError{File: s.file, Line: s.line, Err: err}
	if bad, ok := errors.AsType[*ValueError](err); ok {
		for _, o := range s.options {
			if o.name == "D" && canonical(o.property()) == canonical(bad.Name) || bad.Source == "-"+o.name && o.name != "D" {
				located.Line, located.Err = o.line, &ValueError{Name: bad.Name, Value: bad.Value, Want: bad.Want}
			}
		}
	} else if o, rest, ok := s.subject(err.Error()); ok {
		located.Line, located.Err = o.line, errors.New(rest)
	}
	return located
}

// subject finds the option that a message starts with, and rewords the message in the file's terms.
func (s Step) subject(message string) (option, string, bool) {
	for _, o := range slices.Backward(s.options) {
		rest, ok := strings.CutPrefix(message, "-"+o.name+" ")
		switch {
		case o.name == "secret" && strings.HasPrefix(message, SourceSecret) && (!plainName.Get().MatchString(o.value) || strings.Contains(message, " "+o.value+" ")):
			return o, o.key + message[len(SourceSecret):], true
		case !ok:
		case o.name != "D" && o.name != "cmdenv":
			return o, o.key + " " + rest, true
		case strings.HasPrefix(rest, o.property()+" ") || strings.HasPrefix(rest, o.property()+":"):
			return o, rest, true
		}
	}
	return option{}, "", false
}
