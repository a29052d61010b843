package kerberos

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bobbin/internal/sys/lazy"
)

const (
	maxFileSize     = 16 << 20 // of a configuration file, a ticket cache or a keytab
	maxIncludeDepth = 16
	maxNesting      = 16
)

// A profile is the content of krb5.conf files. It maps a path such as realms, EXAMPLE.COM, kdc to
// its values in the order read. Options that bobbin never asks for do no harm.
type profile map[string][]string

func profileKey(path []string) string { return strings.ToLower(strings.Join(path, "\n")) }

func (p profile) all(path ...string) []string { return p[profileKey(path)] }

// first returns the value that counts, which for MIT Kerberos is the earliest.
func (p profile) first(path ...string) string {
	if values := p.all(path...); len(values) > 0 {
		return values[0]
	}
	return ""
}

func readLimited(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	return data, err
}

func (p profile) readFile(path string, depth int) error {
	data, err := readLimited(path)
	if err != nil {
		return err
	}
	parser := profileParser{profile: p, dir: filepath.Dir(path), depth: depth}
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\uFEFF"), "\n") {
		if err := parser.line(strings.TrimSpace(line)); errors.Is(err, errIncludeLoop) && depth > 0 {
			return err // named once, not at every level
		} else if err != nil {
			return fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
	}
	return nil
}

var (
	errIncludeLoop = fmt.Errorf("includes are nested more than %d deep; does a file include itself?", maxIncludeDepth)

	directive    = lazy.Pattern{Text: `(?i)^(include|includedir|module)\s+([^=\s].*)$`}
	sectionStart = lazy.Pattern{Text: `^\[([^\]]*)\]`}
	lineComment  = lazy.Pattern{Text: `(^|\s)[#;].*`}
	// includedName leaves out editors' backups and the likes of x.conf.rpmsave.
	includedName = lazy.Pattern{Text: `^([A-Za-z0-9_-]+|[^.].*\.conf)$`}
)

type profileParser struct {
	profile profile
	dir     string
	depth   int
	path    []string // the section, then each open brace
	last    string   // the latest name, whose brace may stand on the next line
}

func (p *profileParser) line(line string) error {
	if m := directive.Get().FindStringSubmatch(line); m != nil {
		return p.include(strings.ToLower(m[1]), m[2])
	}
	if m := sectionStart.Get().FindStringSubmatch(line); m != nil {
		p.path = []string{strings.TrimSpace(m[1])}
		return nil
	}
	name, value, isRelation := strings.Cut(line, "=")
	name, value = strings.TrimRight(name, " \t*"), strings.TrimSpace(value)
	if unquoted, err := strconv.Unquote(value); err == nil {
		value = unquoted
	} else {
		value = strings.TrimSpace(lineComment.Get().ReplaceAllString(value, ""))
	}
	switch {
	case line == "" || line[0] == '#' || line[0] == ';' || p.path == nil:
	case line[0] == '{':
		return p.open(p.last)
	case line[0] == '}':
		if len(p.path) == 1 {
			return errors.New("this } closes nothing")
		}
		p.path = p.path[:len(p.path)-1]
	case !isRelation:
		return fmt.Errorf("%.60q is not of the form name = value", line)
	case value == "{":
		return p.open(name)
	case value == "":
		p.last = name
	default:
		key := profileKey(append(p.path, name))
		p.profile[key] = append(p.profile[key], value)
	}
	return nil
}

func (p *profileParser) open(name string) error {
	if p.path = append(p.path, name); len(p.path) > maxNesting {
		return fmt.Errorf("braces are nested more than %d deep", maxNesting)
	}
	return nil
}

func (p *profileParser) include(kind, path string) error {
	if kind == "module" {
		return errors.New("configuration from a loadable module cannot be read")
	}
	if p.depth == maxIncludeDepth {
		return errIncludeLoop
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.dir, path)
	}
	if kind == "include" {
		return p.profile.readFile(path, p.depth+1)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if !e.IsDir() && includedName.Get().MatchString(e.Name()) {
			if err := p.profile.readFile(filepath.Join(path, e.Name()), p.depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}
