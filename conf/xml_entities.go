package conf

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"path/filepath"
	"sort"

	"bobbin/internal/sys/lazy"
)

// Package xml neither reads a DOCTYPE nor lets an entity hold elements, so entities are replaced in
// the text before it is parsed.

const (
	quotedPattern   = `(?:"[^"]*"|'[^']*')`
	externalPattern = `(?:SYSTEM|PUBLIC\s+` + quotedPattern + `)\s+(` + quotedPattern + `)`
	entityName      = `[^\s"'<>&%;#]+`
)

var (
	externalSubset = lazy.Pattern{Text: `^DOCTYPE\s+[^\s\[]+\s+` + externalPattern}
	// Its groups: the % of a parameter entity, the name, the text, the file; or a parameter entity in use.
	entityDeclaration = lazy.Pattern{Text: `(?s)<!--.*?-->|<!ENTITY\s+(%?)\s*(` + entityName + `)\s+(?:(` + quotedPattern + `)|` + externalPattern + `)|(%` + entityName + `);`}
	// An unclosed comment or the like takes the rest of the text, so that no part is scanned twice.
	entityUse          = lazy.Pattern{Text: `(?s)<!--.*?(?:-->|$)|<!\[CDATA\[.*?(?:]]>|$)|<\?.*?(?:\?>|$)|&(` + entityName + `);`}
	characterReference = lazy.Pattern{Text: `&#x?[0-9a-fA-F]+;`}
)

// An entity has its text, or else a file that holds it.
type entity struct {
	text []byte
	href string
	base string // the file that declares it
}

// entities are those of one file. The names of parameter entities start with %.
type entities struct {
	loader *xmlLoader
	byName map[string]entity
}

// expandEntities replaces each use of an entity that the file's DOCTYPE declares.
func (l *xmlLoader) expandEntities(path string, text []byte) ([]byte, addedLines, error) {
	doctype, bodyAt := findDoctype(text)
	if doctype == nil {
		return text, nil, nil
	}
	e := entities{l, map[string]entity{}}
	if err := e.declare(doctype, path, 0); err != nil {
		return nil, nil, err
	}
	if subset := externalSubset.Get().FindSubmatch(doctype); subset != nil {
		// A DTD that is not at hand is missed only if an entity is.
		dtd := entity{href: string(withoutQuotes(subset[1])), base: path}
		if err := e.declareFrom("the DOCTYPE", dtd, 0); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errNotLocal) {
			return nil, nil, err
		}
	}

	var added addedLines
	out := bytes.NewBuffer(bytes.Clone(text[:bodyAt]))
	line, counted := 1, 0
	err := e.expand(out, text[bodyAt:], 0, func(start int) {
		line += bytes.Count(out.Bytes()[counted:start], newline)
		added = added.with(line, bytes.Count(out.Bytes()[start:], newline))
		counted = start
	})
	return out.Bytes(), added, err
}

// findDoctype returns what is between <! and >, and where the rest of the text starts.
func findDoctype(text []byte) (doctype []byte, end int) {
	for decoder := xml.NewDecoder(bytes.NewReader(text)); ; {
		token, err := decoder.RawToken()
		if directive, ok := token.(xml.Directive); ok {
			return directive, int(decoder.InputOffset())
		}
		if _, isRoot := token.(xml.StartElement); isRoot || err != nil { // the parser will report it
			return nil, 0
		}
	}
}

func withoutQuotes(quoted []byte) []byte { return quoted[min(1, len(quoted)):max(len(quoted)-1, 0)] }

func (e entities) declare(dtd []byte, path string, depth int) error {
	for _, match := range entityDeclaration.Get().FindAllSubmatch(dtd, -1) {
		name, used := string(match[1])+string(match[2]), string(match[5])
		if parameter, known := e.byName[used]; known {
			if err := e.declareFrom(used, parameter, depth); err != nil {
				return err
			}
		}
		if _, known := e.byName[name]; name != "" && !known { // the first declaration counts
			text := characterReference.Get().ReplaceAllFunc(withoutQuotes(match[3]), func(reference []byte) []byte {
				return []byte(html.UnescapeString(string(reference)))
			})
			e.byName[name] = entity{text, string(withoutQuotes(match[4])), path}
		}
	}
	return nil
}

func (e entities) declareFrom(name string, parameter entity, depth int) error {
	dtd, path, err := e.open(name, parameter, depth)
	if err != nil {
		return err
	}
	return e.declare(dtd, path, depth+1)
}

var errNotLocal = errors.New("it must name a file on this machine")

// open returns an entity's text and the file that holds it, and counts both against the limits.
func (e entities) open(name string, it entity, depth int) (text []byte, path string, err error) {
	l := e.loader
	l.entityUses, l.bytes = l.entityUses+1, l.bytes+len(it.text)
	switch {
	case depth >= maxXMLDepth:
		return nil, "", fmt.Errorf("entities nest deeper than the limit of %d; see whether %s uses itself", maxXMLDepth, name)
	case l.entityUses > maxEntityUses || l.bytes > maxXMLBytes:
		return nil, "", fmt.Errorf("entities expand beyond the limit of %d uses or %d MB, at %s", maxEntityUses, maxXMLBytes>>20, name)
	case it.href == "":
		return it.text, it.base, nil
	case l.includes >= maxIncludes:
		return nil, "", fmt.Errorf("more than %d includes and entities that are files; see whether %s uses itself", maxIncludes, name)
	}
	l.includes++
	path, local := localPath(it.href)
	if !local {
		return nil, "", fmt.Errorf("cannot read %s from %q: %w", name, it.href, errNotLocal)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(it.base), path)
	}
	if text, err = l.read(path); err == nil {
		text, err = decodeXML(text)
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot read %s: %w", name, err)
	}
	return text, path, nil
}

// expand writes text to out, and tells wrote where in out each of its entities began.
func (e entities) expand(out *bytes.Buffer, text []byte, depth int, wrote func(start int)) error {
	if bytes.IndexByte(text, '&') < 0 { // the pattern is slow
		out.Write(text)
		return nil
	}
	for at := entityUse.Get().FindSubmatchIndex(text); at != nil; at = entityUse.Get().FindSubmatchIndex(text) {
		name := string(text[max(at[2], 0):max(at[3], 0)])
		it, known := e.byName[name]
		if !known || name == "lt" || name == "amp" {
			out.Write(text[:at[1]])
			text = text[at[1]:]
			continue
		}
		out.Write(text[:at[0]])
		text = text[at[1]:]
		inner, _, err := e.open("&"+name+";", it, depth)
		if err != nil {
			return err
		}
		if !bytes.ContainsRune(inner, '<') { // so it may stand in an attribute, which a quote must not end
			inner = bytes.ReplaceAll(bytes.ReplaceAll(inner, []byte(`"`), []byte("&quot;")), []byte("'"), []byte("&apos;"))
		}
		start := out.Len()
		if err := e.expand(out, inner, depth+1, func(int) {}); err != nil {
			return err
		}
		wrote(start)
	}
	out.Write(text)
	return nil
}

// addedLines are the runs of lines that entities have put into a file, in order.
type addedLines []struct{ after, count, total int }

func (a addedLines) with(after, count int) addedLines {
	total := count
	if len(a) > 0 {
		total += a[len(a)-1].total
	}
	return append(a, addedLines{{after, count, total}}...)
}

// written turns a line of the expanded text into the line of the file.
func (a addedLines) written(line int) int {
	i := sort.Search(len(a), func(i int) bool { return a[i].after >= line })
	if i == 0 {
		return line
	}
	run := a[i-1]
	return max(line, run.after+run.count) - run.total
}
