package conf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/sys/lazy"
)

// Limits on one configuration file together with all that it includes.
const (
	maxXMLBytes   = 64 << 20
	maxIncludes   = 256
	maxXMLDepth   = 100
	maxEntityUses = 100_000 // as in Hadoop's parser
)

var newline = []byte("\n")

// fileKind says whose a file is.
type fileKind int

const (
	usersFile       fileKind = iota
	copyOfSitesFile          // given with -conf: its values are read as a site's are
	sitesFile
)

// xmlLoader applies one configuration file, and those that it includes, to a Config.
type xmlLoader struct {
	config                      *Config
	kind                        fileKind
	bytes, includes, entityUses int
}

// xmlFile is a file being read.
type xmlFile struct {
	*xml.Decoder
	path  string
	added addedLines
}

func (f xmlFile) place() string {
	line, _ := f.InputPos()
	return fmt.Sprintf("%s:%d", f.path, f.added.written(line))
}

func (c *Config) loadFile(path string, kind fileKind) error {
	l := &xmlLoader{config: c, kind: kind}
	data, err := l.read(path)
	if err != nil {
		return fmt.Errorf("cannot read the configuration file: %w", err)
	}
	return l.parse(path, data)
}

func (l *xmlLoader) read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(maxXMLBytes-l.bytes+1)))
	if l.bytes += len(data); l.bytes > maxXMLBytes {
		return nil, fmt.Errorf("%s: over the limit of %d MB for a configuration file and its includes", path, maxXMLBytes>>20)
	}
	return data, err
}

func (l *xmlLoader) parse(path string, data []byte) error {
	text, err := decodeXML(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	f := xmlFile{path: path}
	if text, f.added, err = l.expandEntities(path, text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	f.Decoder = xml.NewDecoder(bytes.NewReader(text))
	found := false
	err = f.eachChild(func(name string, e xml.StartElement) error {
		// Configuration minds no element's name, but the user may have named the wrong file.
		if found = true; l.kind == usersFile && l.includes == 0 && name != "configuration" && name != "property" {
			return fmt.Errorf("%s: found <%s> where a Hadoop configuration file has <configuration>", f.place(), e.Name.Local)
		}
		return l.element(f, name, e, 0)
	})
	if err == nil && !found {
		return fmt.Errorf("%s has no <configuration> element; it must be a Hadoop XML file", path)
	}
	return err
}

var (
	xmlDeclaration   = lazy.Pattern{Text: `^\s*<\?xml\s[^>]*\?>`}
	declaredEncoding = lazy.Pattern{Text: `encoding\s*=\s*["']([^"']*)`}
)

// decodeXML returns a file as UTF-8, and without its declaration, since package xml refuses version 1.1.
func decodeXML(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	hasMark, declaration := !bytes.Equal(text, data), xmlDeclaration.Get().Find(text)
	text = append(bytes.Repeat(newline, bytes.Count(declaration, newline)), text[len(declaration):]...)
	label := declaredEncoding.Get().FindSubmatch(declaration)
	if hasMark || label == nil { // a byte order mark outranks the declaration
		return text, nil
	}
	encoding, err := htmlindex.Get(string(label[1]))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the encoding %q is not known; save the file as UTF-8", label[1])
	case encoding == unicode.UTF8: // whose decoder would hide bad bytes
		return text, nil
	}
	return encoding.NewDecoder().Bytes(text)
}

// eachChild visits the elements up to the end of the current one. visit must consume its element.
func (f xmlFile) eachChild(visit func(name string, e xml.StartElement) error) error {
	for {
		token, err := f.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return f.malformed(err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			if err := visit(strings.ToLower(t.Name.Local), t); err != nil {
				return err
			}
		case xml.EndElement:
			return nil
		}
	}
}

func (f xmlFile) malformed(err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		syntax.Line = f.added.written(syntax.Line)
	}
	return fmt.Errorf("%s is not well-formed XML in the encoding that it declares (UTF-8 if none): %w", f.path, err)
}

func (l *xmlLoader) element(f xmlFile, name string, e xml.StartElement, depth int) error {
	switch {
	case depth > maxXMLDepth:
		return fmt.Errorf("%s: elements nest deeper than the limit of %d", f.place(), maxXMLDepth)
	case name == "property":
		return l.property(f, e, depth)
	case name == "include":
		return l.include(f, e, depth)
	}
	return l.children(f, depth)
}

func (l *xmlLoader) children(f xmlFile, depth int) error {
	return f.eachChild(func(name string, e xml.StartElement) error { return l.element(f, name, e, depth+1) })
}

func (l *xmlLoader) property(f xmlFile, e xml.StartElement, depth int) error {
	source := f.place()
	name, value, final := attribute(e, "name"), attribute(e, "value"), attribute(e, "final")
	fields := map[string]*string{"name": &name, "value": &value, "final": &final}
	// Configuration takes an empty <value> for no value, but not an empty attribute.
	hasValue := slices.ContainsFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == "value" })
	err := f.eachChild(func(child string, e xml.StartElement) error {
		field := fields[child]
		if field == nil {
			return l.element(f, child, e, depth+1)
		}
		text, err := f.text()
		*field = cmp.Or(text, *field)
		return err
	})
	if err != nil {
		return err
	}
	if final != "true" && strings.EqualFold(trim(final), "true") {
		l.slip("%s: %s is not final, as in Hadoop, which takes only <final>true</final> in just those letters", source, trim(name))
	}
	l.set(canonical(name), property{Value: value, Source: source, Final: final == "true", FromSite: l.kind != usersFile, FromXML: true}, hasValue || value != "")
	return nil
}

// text returns all the text up to the end of the current element.
func (f xmlFile) text() (string, error) {
	var text []byte
	for depth := 1; depth > 0; {
		token, err := f.Token()
		if err != nil {
			return "", f.malformed(err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		case xml.CharData:
			text = append(text, t...)
		}
	}
	return string(text), nil
}

func (l *xmlLoader) set(name string, p property, hasValue bool) {
	c := l.config
	earlier, set := c.props[name]
	switch {
	case !hasValue && !p.Final:
	case name == "":
		l.slip("%s: a <property> with no <name> is ignored", p.Source)
	case earlier.Final || c.finalUnset[name]:
		if hasValue && p.Value != earlier.Value {
			l.slip("%s: %s is ignored, because an earlier file marks it final", p.Source, name)
		}
	case hasValue:
		// A file of the user's that only repeats the site's value does not make it the user's.
		p.FromSite = p.FromSite || earlier.FromSite && earlier.Value == p.Value
		c.props[name] = p
	case set:
		earlier.Final = true
		c.props[name] = earlier
	default:
		c.finalUnset[name] = true
	}
	if _, marked := c.siteFinals[name]; l.kind == sitesFile && p.Final && name != "" && !marked {
		c.siteFinals[name] = siteFinal{c.props[name], p.Source}
	}
}

// slip notes what a file says to no effect. Of a site's own files only `bobbin doctor` tells.
func (l *xmlLoader) slip(format string, args ...any) {
	if l.kind == sitesFile {
		l.config.siteSlips = append(l.config.siteSlips, fmt.Sprintf(format, args...))
	} else {
		l.config.warn(format, args...)
	}
}

// include follows an xi:include, or takes its xi:fallback if the file is absent.
func (l *xmlLoader) include(f xmlFile, e xml.StartElement, depth int) error {
	place, href := f.place(), trim(attribute(e, "href"))
	if l.includes++; l.includes > maxIncludes {
		return fmt.Errorf("%s: more than %d includes; look for a file that includes itself", place, maxIncludes)
	}
	if href == "" {
		l.slip("%s: an include with no href is ignored", place)
		return l.children(f, depth)
	}
	path, local := localPath(href)
	if !local {
		return fmt.Errorf("%s: cannot include %q; href must name a file on this machine", place, href)
	}
	if !filepath.IsAbs(path) {
		// Hadoop looks on its class path, which starts with the site's folder, and then beside the file.
		inSite := filepath.Join(l.config.dir, path)
		path = filepath.Join(filepath.Dir(f.path), path)
		if _, err := os.Stat(inSite); l.config.dir != "" && err == nil {
			path = inSite
		}
	}
	data, err := l.read(path)
	if err == nil {
		if err := l.parse(path, data); err != nil {
			return err
		}
		return f.malformed(f.Skip())
	}
	unread := fmt.Errorf("%s: cannot include %s: %w", place, href, err)
	if !errors.Is(err, fs.ErrNotExist) {
		return unread
	}
	err = f.eachChild(func(name string, _ xml.StartElement) error {
		if name == "fallback" {
			unread = nil
		}
		return l.children(f, depth+1)
	})
	return errors.Join(err, unread)
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if strings.EqualFold(a.Name.Local, name) {
			return a.Value
		}
	}
	return ""
}

// localPath turns a path or a file: URI into a path, and reports false for any other scheme.
func localPath(name string) (string, bool) {
	if !strings.HasPrefix(name, "file:") {
		return name, !strings.Contains(name, "://")
	}
	uri, err := url.Parse(filepath.ToSlash(name))
	if err != nil {
		return "", false
	}
	return fspath.Path{Name: uri.Path + uri.Opaque}.Local(), true
}
