package conf

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Reader reads typed values from a Config. A bad value yields the default and is kept for Err,
// so that a run of reads needs one check.
type Reader struct {
	config *Config
	err    error
}

// Read returns a new Reader.
func (c *Config) Read() *Reader { return &Reader{config: c} }

// Err returns a *[ValueError] for the first bad value read, or nil.
func (r *Reader) Err() error { return r.err }

// Reject records that a property's value is bad. want completes the sentence "it must be ...".
func (r *Reader) Reject(name, want string) {
	if r.err == nil {
		value, _ := r.config.Redacted().Lookup(name)
		r.err = &ValueError{Name: name, Value: value, Source: r.config.Source(name), Want: want}
	}
}

// RejectTyped is [Reader.Reject] for a value that Hadoop would go on with. A site file's passes in
// silence, so the caller must go on too, with the nearest thing to what Hadoop does.
func (r *Reader) RejectTyped(name, want string) {
	if !r.FromSite(name) {
		r.Reject(name, want)
	}
}

// FromSite is [Config.FromSite].
func (r *Reader) FromSite(name string) bool { return r.config.FromSite(name) }

// Given reports whether a property was set by the site or the user, and not left at its default.
func (r *Reader) Given(name string) bool { return r.config.given(name) }

// Raw returns a value expanded but not trimmed, as a separator needs.
func (r *Reader) Raw(name, def string) string {
	value, ok, err := r.config.lookup(name)
	if err != nil {
		r.Reject(name, err.Error())
	}
	if !ok || err != nil {
		return def
	}
	return value
}

// String returns a value trimmed. A blank value counts as unset.
func (r *Reader) String(name, def string) string {
	if value := trim(r.Raw(name, "")); value != "" {
		return value
	}
	return def
}

// Int returns a 32-bit number, written in decimal or as 0x and hexadecimal.
func (r *Reader) Int(name string, def int) int { return int(r.integer(name, int64(def), 32)) }

// Int64 returns a 64-bit number, written in decimal or as 0x and hexadecimal.
func (r *Reader) Int64(name string, def int64) int64 { return r.integer(name, def, 64) }

func (r *Reader) integer(name string, def int64, bits int) int64 {
	text := r.String(name, "")
	if text == "" {
		return def
	}
	base := 10
	if lower := strings.ToLower(text); strings.HasPrefix(strings.TrimPrefix(lower, "-"), "0x") {
		text, base = strings.Replace(lower, "0x", "", 1), 16
	}
	n, err := strconv.ParseInt(text, base, bits)
	if err != nil {
		r.Reject(name, fmt.Sprintf("a whole number that fits %d bits, with no unit", bits))
		return def
	}
	return n
}

// Size returns a number of bytes, which may end in k, m, g, t, p or e.
func (r *Reader) Size(name string, def int64) int64 {
	text := r.String(name, "")
	if text == "" {
		return def
	}
	n, ok := parseSize(text)
	if !ok {
		r.Reject(name, "a number of bytes, such as 1048576, 512k, 128m or 1g")
		return def
	}
	return n
}

func parseSize(text string) (int64, bool) {
	if text == "" {
		return 0, false
	}
	shift := 10 * (1 + strings.Index("kmgtpe", strings.ToLower(text[len(text)-1:])))
	if shift > 0 {
		text = text[:len(text)-1]
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n << shift, err == nil && n <= math.MaxInt64>>shift && n >= math.MinInt64>>shift
}

var timeUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond,
	"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
}

// Duration returns a whole number of unit, or of the unit that it ends in: ns, us, ms, s, m, h or d.
// It is for the properties that Hadoop reads with Configuration.getTimeDuration.
func (r *Reader) Duration(name string, def, unit time.Duration) time.Duration {
	text := strings.ToLower(r.String(name, ""))
	if text == "" {
		return def
	}
	number := strings.TrimRight(text, "numshd")
	if number != text {
		unit = timeUnits[text[len(number):]]
	}
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil || unit == 0 {
		r.Reject(name, "a length of time, such as 500ms, 30s or 5m")
		return def
	}
	most := math.MaxInt64 / unit
	return min(max(time.Duration(n), -most), most) * unit
}

// Float returns a number, which may end in f or d as Java's may.
func (r *Reader) Float(name string, def float64) float64 {
	text := r.String(name, "")
	if text == "" {
		return def
	}
	if strings.ContainsAny(text[len(text)-1:], "fFdD") {
		text = text[:len(text)-1]
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(f) {
		r.Reject(name, "a number, such as 0.8")
		return def
	}
	return f
}

// Bool returns true or false, written in any letter case. Configuration takes any other word for the
// default; here that goes only for a site file's.
func (r *Reader) Bool(name string, def bool) bool {
	switch strings.ToLower(r.String(name, "")) {
	case "":
	case "true":
		return true
	case "false":
		return false
	default:
		r.RejectTyped(name, "true or false")
	}
	return def
}

// List returns the items of a comma-separated value, trimmed, without the blank ones.
func (r *Reader) List(name string) []string { return splitList(r.Raw(name, "")) }

func splitList(list string) (items []string) {
	for item := range strings.FieldsFuncSeq(list, func(c rune) bool { return c == ',' || c == '\n' }) {
		if item = trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
