package conf

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one configuration file together with all that it includes.
const (
	maxXMLBytes = 64 << 20
	maxIncludes = 256
	maxXMLDepth = 100
)

// xmlLoader applies one configuration file, and those that it includes, to a Config.
type xmlLoader struct {
	config          *Config
	bytes, includes int
}

// xmlFile is a file being read.
type xmlFile struct {
	*xml.Decoder
	path string
}

func (f xmlFile) place() string {
	line, _ := f.InputPos()
	return fmt.Sprintf("%s:%d", f.path, line)
}

func (c *Config) loadFile(path string) error {
	l := &xmlLoader{config: c}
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
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	f := xmlFile{xml.NewDecoder(bytes.NewReader(text)), path}
	f.CharsetReader = func(label string, rest io.Reader) (io.Reader, error) {
		if !bytes.Equal(text, data) { // a byte order mark outranks the declaration
			return rest, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(rest), nil
	}
	found := false
	err = f.eachChild(func(name string, e xml.StartElement) error {
		if found = true; name != "configuration" && name != "property" {
			return fmt.Errorf("%s: found <%s> where a Hadoop configuration file has <configuration>", f.place(), e.Name.Local)
		}
		return l.element(f, name, e, 0)
	})
	if err == nil && !found {
		return fmt.Errorf("%s has no <configuration> element; it must be a Hadoop XML file", path)
	}
	return err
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
	err := f.eachChild(func(child string, e xml.StartElement) error {
		if field := fields[child]; field != nil {
			return f.malformed(f.DecodeElement(field, &e))
		}
		return l.element(f, child, e, depth+1)
	})
	if err == nil {
		l.config.setFromFile(canonical(name), value, source, strings.EqualFold(trim(final), "true"))
	}
	return err
}

func (c *Config) setFromFile(name, value, source string, final bool) {
	earlier, set := c.props[name]
	switch {
	case value == "" && !final: // Configuration takes an empty <value> for no value
	case name == "":
		c.remark("%s: a <property> with no <name> is ignored", source)
	case earlier.Final || c.finalUnset[name]:
		if value != earlier.Value {
			c.warn("%s: %s is ignored, because an earlier file marks it final", source, name)
		}
	case value != "":
		c.props[name] = property{Value: value, Source: source, Final: final}
	case set:
		earlier.Final = true
		c.props[name] = earlier
	default:
		c.finalUnset[name] = true
	}
}

// include follows an xi:include, or takes its xi:fallback if the file is absent.
func (l *xmlLoader) include(f xmlFile, e xml.StartElement, depth int) error {
	place, href := f.place(), trim(attribute(e, "href"))
	if l.includes++; l.includes > maxIncludes {
		return fmt.Errorf("%s: more than %d includes; look for a file that includes itself", place, maxIncludes)
	}
	path, local := localPath(href)
	if !local || href == "" {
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
	uri, err := url.Parse(name)
	if err != nil {
		return "", false
	}
	return uri.Path + uri.Opaque, true
}
