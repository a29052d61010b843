package conf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func writeFiles(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func loadSite(t *testing.T, files map[string]string) (*Config, error) {
	return LoadSite(environment(map[string]string{"HADOOP_CONF_DIR": writeFiles(t, files)}))
}

func configuration(body string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + body + `</configuration>`
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	document := func(declared string) string {
		return `<?xml version="1.0" encoding="` + declared + `"?>` + "\n<configuration>\n<property>\n<name>\n a </name><value>café\nnoir</value></property></configuration>\n"
	}
	in := func(e encoding.Encoding, text string) string {
		encoded, err := e.NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for name, content := range map[string]string{
		"clean":             document("UTF-8"),
		"CRLF":              strings.ReplaceAll(document("utf-8"), "\n", "\r\n"),
		"BOM":               in(unicode.UTF8BOM, document("UTF-8")),
		"BOM, old label":    in(unicode.UTF8BOM, document("ISO-8859-1")),
		"leading blanks":    "\n  " + document("UTF-8"),
		"Latin-1":           in(charmap.ISO8859_1, document("ISO-8859-1")),
		"UTF-16LE":          in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), document("UTF-16")),
		"UTF-16BE, old tag": in(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), document("UTF-8")),
		"capitals":          strings.NewReplacer("name>", "Name>", "value>", "VALUE>").Replace(document("UTF-8")),
		"attributes":        configuration(`<property name="a" value="café&#10;noir"/>`),
	} {
		c, err := loadSite(t, map[string]string{"core-site.xml": content})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got, _ := c.Lookup("a"); got != "café\nnoir" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestFinalIncludesAndSources(t *testing.T) {
	c, err := loadSite(t, map[string]string{
		"core-site.xml": configuration(`
			<property><name>locked</name><value>core</value><final> true </final></property>
			<property><name>void</name><final>true</final></property>
			<property><name>kept</name><value>core</value></property>
			<xi:include href="parts/one.xml"><xi:fallback><property name="unused" value="1"/></xi:fallback></xi:include>
			<xi:include href="absent.xml"><xi:fallback><property name="spare" value="1"/></xi:fallback></xi:include>`),
		"parts/one.xml": configuration(`<xi:include href="two.xml"/>`),
		"parts/two.xml": `<property name="mapred.reduce.tasks" value="5"/>`,
		"mapred-site.xml": configuration(`<property name="locked" value="mapred"/><property name="void" value="1"/>
			<property><name>kept</name><value></value></property>`),
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"locked": "core", "void": "", "kept": "core", "unused": "", "spare": "1", "mapreduce.job.reduces": "5"} {
		if got := c.Get(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	if got := c.Source("kept"); !strings.HasSuffix(got, "core-site.xml:4") {
		t.Errorf("got source %q", got)
	}
	if got := c.Warnings(); len(got) != 2 || !strings.Contains(got[0], "locked is ignored") {
		t.Errorf("got warnings %q", got)
	}
}

func TestBadFiles(t *testing.T) {
	for content, want := range map[string]string{
		"":                          "no <configuration>",
		"a=b\n":                     "no <configuration>",
		"<project/>":                "<project>",
		"<configuration><property>": "not well-formed",
		configuration("\n<property><value>a & b</value></property>"): "line 2",
		configuration("<property><value>caf\xe9</value></property>"): "encoding",
		`<?xml version="1.0" encoding="runes"?><configuration/>`:     "runes",
		configuration(`<xi:include href="absent.xml"/>`):             "absent.xml",
		configuration(`<xi:include href="core-site.xml"/>`):          "includes itself",
		configuration(`<xi:include href="hdfs:///a.xml"/>`):          "on this machine",
		configuration(strings.Repeat("<a>", 1000)):                   "nest deeper",
	} {
		_, err := loadSite(t, map[string]string{"core-site.xml": content})
		wantError(t, err, "core-site.xml", want)
	}
}

func TestFindingTheSite(t *testing.T) {
	home := writeFiles(t, map[string]string{"etc/hadoop/yarn-site.xml": configuration(`<property name="a" value="1"/>`)})
	if c, err := LoadSite(environment(map[string]string{"HADOOP_HOME": home})); err != nil || c.Get("a") != "1" {
		t.Errorf("HADOOP_HOME was not read: %v", err)
	}
	_, err := LoadSite(environment(map[string]string{"HADOOP_HOME": home, "HADOOP_CONF_DIR": filepath.Join(home, "absent")}))
	wantError(t, err, "HADOOP_CONF_DIR", "absent")
}

func FuzzXML(f *testing.F) {
	f.Add([]byte(configuration(`<property><name>a</name><value>${b}<![CDATA[<]]></value><final>true</final></property><property name="b" value="${a}${env.X:-y}"/>`)))
	f.Add([]byte("\xff\xfe<\x00a\x00/\x00>\x00"))
	f.Add([]byte(`<?xml version="1.0" encoding="latin1"?><configuration><include href="a"><fallback/></include></configuration>`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := New()
		// With the allowance of includes spent, no input can make the test open a file.
		l := xmlLoader{config: c, includes: maxIncludes}
		if err := l.parse("fuzz.xml", data); err != nil && !strings.Contains(err.Error(), "fuzz.xml") {
			t.Errorf("the error does not name the file: %v", err)
		}
		for name := range c.All() {
			if name == "" || c.Source(name) == "" {
				t.Errorf("property %q has source %q", name, c.Source(name))
			}
		}
	})
}

func BenchmarkStartUp(b *testing.B) {
	site := configuration(strings.Repeat("<property><name>some.site.property</name><value>${hadoop.tmp.dir}/x</value></property>\n", 20))
	getenv := environment(map[string]string{"HADOOP_CONF_DIR": writeFiles(b, map[string]string{
		"core-site.xml": site, "hdfs-site.xml": site, "yarn-site.xml": site, "mapred-site.xml": site,
	})})
	args := strings.Fields("-D mapred.reduce.tasks=2 -D my.own=1 -files a.py -input in -output out -mapper a.py -reducer cat")
	b.ReportAllocs()
	for b.Loop() {
		c, err := LoadSite(getenv)
		if err == nil {
			_, err = ParseStreaming(args, c)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
