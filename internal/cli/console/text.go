package console

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"bobbin/internal/sys/lazy"
)

// Printable escapes what would act on a terminal, and what a reader that decodes strictly in the
// user's locale, as Luigi does, would choke on.
func Printable(text string) string {
	locale := strings.ToUpper(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"), "UTF-8"))
	unicodeOK := strings.Contains(locale, "UTF-8") || strings.Contains(locale, "UTF8")
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == '\n' || r == '\t' || !unicode.IsControl(r) && (r < utf8.RuneSelf || unicodeOK && size > 1) {
			b.WriteString(text[:size])
		} else {
			for _, c := range []byte(text[:size]) {
				fmt.Fprintf(&b, `\x%02x`, c)
			}
		}
		text = text[size:]
	}
	return b.String()
}

// oneLine is Printable for text that must keep to its line and its width.
func oneLine(text string) string {
	return strings.NewReplacer("\n", `\x0a`, "\t", `\x09`).Replace(Printable(text))
}

// labelled marks each line of text, so that grep finds all of a step's.
func labelled(label, text string) string {
	if label == "" {
		return text
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("[" + label + "] " + line)
	}
	return b.String()
}

var (
	luigiTrigger = lazy.Pattern{Text: `(?i)(running|submitted|tracking|track the) (job|application|url)`}
	mrjobPrefix  = lazy.Pattern{Text: `([ \t][A-Z]+[ \t]+\S+(?:[ \t]+\(.*?\))?(?::| -)) `}
)

// inert changes blanks in relayed text so that Luigi takes no job ID from it and mrjob does not
// take a line of it for one of Hadoop's.
func inert(text string) string {
	text = luigiTrigger.Get().ReplaceAllString(Printable(text), "$1  $2")
	return mrjobPrefix.Get().ReplaceAllString(text, "$1\t")
}
