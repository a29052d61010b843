package conf

import (
	"fmt"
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
			<property><name>locked</name><value>core</value><final>true</final></property>
			<property><name>void</name><final>true</final></property>
			<property><name>kept</name><value>core</value></property>
			<xi:include href="parts/one.xml"><xi:fallback><property name="unused" value="1"/></xi:fallback></xi:include>
			<xi:include href="absent.xml"><xi:fallback><property name="spare" value="1"/></xi:fallback></xi:include>`),
		"parts/one.xml": configuration(`<xi:include href="two.xml"/>`),
		"parts/two.xml": `<property name="dfs.umaskmode" value="077"/>`,
		"mapred-site.xml": configuration(`<property name="locked" value="mapred"/><property name="void" value="1"/>
			<property><name>kept</name><value></value></property>`),
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"locked": "core", "void": "", "kept": "core", "unused": "", "spare": "1", "fs.permissions.umask-mode": "077"} {
		if got := c.Get(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	if got := c.Source("kept"); !strings.HasSuffix(got, "core-site.xml:4") {
		t.Errorf("got source %q", got)
	}
	if got := c.SiteSlips(); len(got) != 2 || !strings.Contains(got[0], "locked is ignored") || len(c.Warnings()) > 0 {
		t.Errorf("got slips %q and warnings %q", got, c.Warnings())
	}
}

func TestBadFiles(t *testing.T) {
	for content, want := range map[string]string{
		"":                          "no <configuration>",
		"a=b\n":                     "no <configuration>",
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

func TestOnlyAUsersFileMustHaveTheRightRoot(t *testing.T) {
	const project = `<project><include/><property><name>a</name><value>1<b>2</b>3</value></property></project>`
	if c, err := loadSite(t, map[string]string{"core-site.xml": project}); err != nil || c.Get("a") != "123" {
		t.Errorf("the site's file was not read: %v", err)
	}
	_, _, err := ParseGeneric([]string{"-conf", writeFiles(t, map[string]string{"pom.xml": project}) + "/pom.xml"}, New())
	wantError(t, err, "pom.xml", "<project>")
}

// The values are those that Hadoop 3.4.2 gives for these files.
func TestEntities(t *testing.T) {
	c, err := loadSite(t, map[string]string{
		"core-site.xml": `<?xml version="1.1"?>
			<!DOCTYPE configuration SYSTEM "parts/site.dtd" [
				<!-- <!ENTITY b "in a comment"> -->
				<!ENTITY % more SYSTEM "parts/more.ent"> %more;
				<!ENTITY a "one &b; &#38;#60;"> <!ENTITY b "t'wo"> <!ENTITY b "second">
				<!ENTITY file SYSTEM "parts/common.xml"> <!ENTITY unused SYSTEM "absent.xml">
				<!ENTITY whole "<property><name>whole</name><value>&b;</value></property>">
			]>
			<configuration>&file;&whole; <!-- &unused; -->
				<property><name>nested</name><value>&a;<![CDATA[&a;]]>&amp;b;&d;&e;</value></property>
				<property name="attribute" value='&b;'/><property name="emptied" value=""/>
			</configuration>`,
		"parts/common.xml": "<?xml version='1.0' encoding='ISO-8859-1'?>\n<property name='included' value='caf\xe9'/>\n<property name='emptied' value='2'/>\n",
		"parts/more.ent":   `<!ENTITY d "dee">`,
		"parts/site.dtd":   `<!ENTITY e "eh"> <!ENTITY d "outranked">`,
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"nested": "one t'wo <&a;&b;deeeh", "attribute": "t'wo", "whole": "t'wo", "included": "café", "emptied": "",
	} {
		if got, set := c.Lookup(name); got != want || !set {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	for name, line := range map[string]string{"included": ":9", "whole": ":9", "nested": ":10", "attribute": ":11"} {
		if got := c.Source(name); !strings.HasSuffix(got, "core-site.xml"+line) {
			t.Errorf("%s is from %s, want line %s", name, got, line)
		}
	}
}

func TestBadEntities(t *testing.T) {
	tenfold := func(text string, levels int) string {
		declarations := `<!ENTITY a0 "` + text + `">`
		for i := range levels {
			declarations += fmt.Sprintf(`<!ENTITY a%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&a%d;", i), 10))
		}
		return declarations + fmt.Sprintf(`<!ENTITY a "&a%d;">`, levels)
	}
	for _, test := range []struct{ declarations, want string }{
		{`<!ENTITY b "1">`, "&a;"},
		{`<!ENTITY a "&b;"><!ENTITY b "&a;">`, "uses itself"},
		{`<!ENTITY % p "&#37;p;"> %p;`, "uses itself"},
		{`<!ENTITY a SYSTEM "absent.xml">`, "absent.xml"},
		{`<!ENTITY a SYSTEM "hdfs:///a.xml">`, "on this machine"},
		{tenfold("", 9), "100000 uses"},
		{tenfold(strings.Repeat("x", 1<<20), 2), "64 MB"},
	} {
		_, err := loadSite(t, map[string]string{
			"core-site.xml": "<!DOCTYPE configuration [" + test.declarations + "]>" + configuration(`<property name="a" value="&a;"/>`),
		})
		wantError(t, err, "core-site.xml", test.want)
	}
}

func FuzzXML(f *testing.F) {
	f.Add([]byte(configuration(`<property><name>a</name><value>${b}<![CDATA[<]]></value><final>true</final></property><property name="b" value="${a}${env.X:-y}"/>`)))
	f.Add([]byte("\xff\xfe<\x00a\x00/\x00>\x00"))
	f.Add([]byte(`<?xml version="1.0" encoding="latin1"?><configuration><include href="a"><fallback/></include></configuration>`))
	f.Add([]byte(`<!DOCTYPE c SYSTEM "d" [<!ENTITY % p "<!ENTITY a 'b'>">%p;<!ENTITY f SYSTEM "f">]><property name="&a;" value="&f;"/>`))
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
