package conf

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	redacted = "<redacted>"
	// shortestMasked is the length under which a secret is hidden only where it is set.
	shortestMasked = 3
)

// Secrets are the values that only a job's tasks may see. A nil Secrets knows none, but still hides
// passwords in URLs. It is safe for concurrent use.
type Secrets struct {
	all   []secret      // the longest first
	masks []replacement // likewise
}

type secret struct {
	name, value string
	holders     []string // the properties in which it was found
	declared    bool     // with --secret
}

// isDistinctive tells a secret that can stand for nothing else from one like "hadoop" or "2024",
// which is also a part of paths and class names. Hiding it there would only give it away.
func isDistinctive(value string) bool {
	isPlain := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" || strings.Trim(value, "0123456789") == ""
	return len(value) > 8 || len(value) > 5 && !isPlain
}

func (s *secret) isMaskable() bool { return len(s.value) >= shortestMasked && !isBoolean(s.value) }

// compile lists the spellings in which programs and messages repeat a secret.
func (s *Secrets) compile() {
	slices.SortStableFunc(s.all, func(a, b secret) int { return len(b.value) - len(a.value) })
	s.masks = nil
	for _, known := range s.all {
		if !known.isMaskable() {
			continue
		}
		quoted, ascii := strconv.Quote(known.value), strconv.QuoteToASCII(known.value)
		unescaped, _ := url.PathUnescape(known.value)
		escaped := strings.ReplaceAll(url.QueryEscape(known.value), "+", "%20")
		spellings := []string{
			known.value, trim(known.value), quoted[1 : len(quoted)-1], ascii[1 : len(ascii)-1],
			unescaped, escaped, strings.ReplaceAll(escaped, "%2F", "/"), url.QueryEscape(known.value), encodeCommand(known.value),
		}
		for line := range strings.Lines(known.value) {
			if isDistinctive(trim(line)) {
				spellings = append(spellings, trim(line))
			}
		}
		for _, text := range spellings {
			if len(text) >= shortestMasked {
				s.masks = append(s.masks, replacement{text, redacted, !known.declared && !isDistinctive(known.value)})
			}
		}
	}
	slices.SortFunc(s.masks, func(a, b replacement) int { return cmp.Or(len(b.text)-len(a.text), cmp.Compare(a.text, b.text)) })
	s.masks = slices.Compact(s.masks)
}

// Mask returns text with <redacted> in place of each secret.
func (s *Secrets) Mask(text string) string {
	if s != nil {
		text = replace(text, s.masks)
	}
	// The pattern is slow, so it sees only the words that could match.
	var masked strings.Builder
	done := 0
	for from := 0; ; {
		at := strings.IndexByte(text[from:], '@')
		if at < 0 {
			break
		}
		start, end := from+strings.LastIndexAny(text[from:from+at], urlEnds)+1, len(text)
		if n := strings.IndexAny(text[from+at:], urlEnds); n >= 0 {
			end = from + at + n
		}
		if word := text[start:end]; strings.Count(word, ":") > 1 {
			masked.WriteString(text[done:start] + urlPassword.Get().ReplaceAllStringFunc(word, withoutPassword))
			done = end
		}
		from = end
	}
	if done == 0 {
		return text
	}
	return masked.String() + text[done:]
}

const urlEnds = " \t\r\n\""

func withoutPassword(start string) string {
	match := urlPassword.Get().FindStringSubmatch(start)
	return strings.TrimSuffix(start, match[1]+match[2]+"@") + redacted + "@"
}

// MaskAll masks each text, in a new slice.
func (s *Secrets) MaskAll(texts []string) []string {
	masked := slices.Clone(texts)
	for i, text := range masked {
		masked[i] = s.Mask(text)
	}
	return masked
}

// MaskError also hides what the message itself shows to be a secret, as in password=x, since an
// error may quote an option that never became a property. The result still wraps err.
func (s *Secrets) MaskError(err error) error {
	if err == nil {
		return nil
	}
	text, quoted := s.Mask(err.Error()), new(Secrets)
	quoted.addFromText("", text, "")
	quoted.compile()
	if text = quoted.Mask(text); text == err.Error() {
		return err
	}
	return &maskedError{text, err}
}

type maskedError struct {
	text string
	err  error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.err }

// maxURLBytes bounds how much of a stream is held back as the start of a URL.
const maxURLBytes = 1024

// Unfinished returns how many of the last bytes of a masked text may be the start of a secret. A
// stream holds those back until more has come.
func (s *Secrets) Unfinished(text string) (n int) {
	word := text[strings.LastIndexAny(text, urlEnds)+1:]
	if word = word[max(0, len(word)-maxURLBytes):]; strings.Contains(word, ":") {
		n = len(word)
	}
	return max(n, s.begun(text))
}

// MaskEnd hides the start of a secret at the end of a masked stream, as a program leaves that is killed with a
// buffer half written. A few bytes are more likely to be chance.
func (s *Secrets) MaskEnd(text string) string {
	const telling = 4
	if n := s.begun(text); n >= telling {
		return text[:len(text)-n] + redacted
	}
	return text
}

// begun is the length of the longest start of a secret that text ends in.
func (s *Secrets) begun(text string) (n int) {
	if s == nil {
		return 0
	}
	for _, m := range s.masks {
		for size := min(len(m.text)-1, len(text)); size > n; size-- {
			if strings.HasSuffix(text, m.text[:size]) {
				n = size
			}
		}
	}
	return n
}

type replacement struct {
	text, with string
	asWord     bool // not inside a longer word, name or path
}

// replace never looks again at what it has put in.
func replace(text string, list []replacement) string {
	for i, r := range list {
		at := r.index(text)
		if at < 0 {
			continue
		}
		var b strings.Builder
		for ; at >= 0; at = r.index(text) {
			b.WriteString(replace(text[:at], list[i+1:]) + r.with)
			text = text[at+len(r.text):]
		}
		return b.String() + replace(text, list[i+1:])
	}
	return text
}

func (r replacement) index(text string) int {
	for from := 0; ; {
		at := strings.Index(text[from:], r.text)
		if at < 0 {
			return -1
		}
		if at += from; !r.asWord || !joins(text, at-1, -1) && !joins(text, at+len(r.text), 1) {
			return at
		}
		from = at + 1
	}
}

// joins reports whether a word goes on at text[at], in the given direction.
func joins(text string, at, direction int) bool {
	is := func(at int, set func(c byte) bool) bool { return at >= 0 && at < len(text) && set(text[at]) }
	inWord := func(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
	between := func(c byte) bool { return strings.IndexByte("./-_", c) >= 0 }
	return is(at, inWord) || is(at, between) && is(at+direction, inWord)
}
