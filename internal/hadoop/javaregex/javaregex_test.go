package javaregex

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

func findAll(t *testing.T, m *Matcher, text string, group int) string {
	if err := m.Reset([]byte(text)); err != nil {
		t.Fatal(err)
	}
	var found string
	for m.Find() {
		start, end := m.Group(group)
		found += "<" + text[start:end] + ">"
	}
	return found
}

func TestJavaMeaning(t *testing.T) {
	for _, test := range []struct{ pattern, text, want string }{
		{`code=(\d{3})\b`, "code=200 code=4040 code=500", "<200><500>"},
		{`a*`, "aab", "<aa><><>"},
		{`a|ab`, "ab", "<a>"},
		{`<(.+?)>`, "<a><b>", "<a><b>"},
		{`^a`, "aa", "<a>"},
		{`\b\w+\b`, "café au lait", "<au><lait>"},
		{`\S+`, "a\vb\u00a0c", "<a><b\u00a0c>"},
		{`[^\s,]+`, "a\v,b", "<a><b>"},
		{`.+`, "a\u2028b", "<a><b>"},
		{`(?s:.).`, "\n\n\na", "<\na>"},
		{`\w$`, "a\nb\r\n", "<b>"},
		{`(?m)^\w$`, "a\rb\n", "<a><b>"},
		{`(?i:a)b`, "Ab AB", "<Ab>"},
		{`(?iu)é`, "É", "<É>"},
		{`\p{Alpha}+\p{Lu}`, "éabÉ", "<abÉ>"},
		{`\Q.[\E\u00e9\0101\uD83D\uDE00`, ".[éA😀", "<.[éA😀>"},
		{`[]a]+`, "a]b", "<a]>"},
		{`(?<word>x+)y`, "xxy", "<xx>"},
		{`(a*)*b`, strings.Repeat("a", 5000), ""},
	} {
		m, err := Compile(test.pattern)
		if err != nil {
			t.Errorf("%s: %v", test.pattern, err)
		} else if got := findAll(t, m, test.text, m.Groups()); got != test.want {
			t.Errorf("%s: got %q, want %q", test.pattern, got, test.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, pattern := range []string{`(a)\1`, `a(?=b)`, `(?<!a)b`, `a++`, `(?>a)`, `[a-z&&[^b]]`, `\Ga`, `(?x)a b`, `\p{InGreek}`, `(?i)é`, `a{2000}`} {
		if _, err := Compile(pattern); !errors.Is(err, ErrUnsupported) {
			t.Errorf("%s: got %v, want it left to Java", pattern, err)
		}
	}
	for _, pattern := range []string{`(a`, `a)`, `[a`, `*a`} {
		if _, err := Compile(pattern); err == nil || errors.Is(err, ErrUnsupported) {
			t.Errorf("%s: got %v, want a syntax error", pattern, err)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`(?i)\b(a|[^\s\p{L}])*?\Q.\E$`, "A é.")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		m, err := Compile(pattern)
		if err == nil && utf8.ValidString(text) && !utf8.ValidString(findAll(t, m, text, 0)) {
			t.Error("a match cuts a character")
		}
	})
}
