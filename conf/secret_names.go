package conf

import (
	"regexp"
	"slices"
	"strings"

	"bobbin/internal/sys/lazy"
)

const (
	sensitiveProperty = "hadoop.security.sensitive-config-keys"
	// RedactedProperty lists, by name, properties whose values are secrets.
	RedactedProperty = "mapreduce.job.redacted-properties"
)

// These see a name in lower case, with a dot between each two words.
var (
	secretWord = lazy.Pattern{Text: `pass\.?(w(or)?d|phrase)|secrets?(\.|$)|` +
		`(access|account|aes|api|app|auth|client|consumer|crypto|encryption|gpg|hmac|licen[sc]e|master|private|rsa|secret|session|signing|ssh)\.?keys?(\.|$)`}
	// aboutSecret ends a name that only says where a secret is kept or how it is used.
	aboutSecret  = lazy.Pattern{Text: `\.(algorithm|alias|class|column|command|dir|enabled?|env|field|files?|interval|length|location|ms|name|path|provider|required|script|secs|size|type|url|var)$`}
	secretEnding = lazy.Pattern{Text: `(^|\.)((db|key|pg|sql|ssh|store|user)?pass|pwd?|credentials?|authorization)$|token$`}
	// aboutText is a token of the kind that text is cut into.
	aboutText = lazy.Pattern{Text: `(^|\.)(bos|end|eos|mask|max|min|null|pad|sep|start|stop|unk)\.token$`}
	// doubtfulEnding is as often about records, as in join.key, so the value decides.
	doubtfulEnding = lazy.Pattern{Text: `(^|\.)(key|auth|sig|signature|salt)$|\.token\.`}
	randomText     = lazy.Pattern{Text: `^[\w+=%-]{16,}$`}

	// sensitiveByDefault is what ConfigRedactor's default list has beyond those, and the rest of what logs in to
	// an object store: a role's external ID, a proxy's user, and extra headers, which may carry tokens.
	sensitiveByDefault = lazy.Pattern{Text: `^fs\.(s3a\..*(encryption\.algorithm|external\.id$|proxy\.username$|custom\.headers$)|` +
		`(azure|adl)\.oauth2|azure\.account\.key|gs\.(encryption|proxy|auth|storage\.http\.headers\.))|oauth.*(secret|password|token)`}
	// saysWhichLogin is what of those only chooses or finds credentials, and is needed to read an error about them.
	saysWhichLogin = lazy.Pattern{Text: `^fs\.gs\.auth\.(type|.*\.(keyfile|config\.file|provider|impl))$`}
	lookAround     = lazy.Pattern{Text: `\(\?<?[=!][^)]*\)`}
)

// looksSecret judges a property, a variable or a parameter by its name.
func looksSecret(name, value string) bool {
	if !mentionsSecret(name) || isBoolean(value) {
		return false
	}
	switch words := dotted(name); {
	case secretWord.Get().MatchString(words):
		return !aboutSecret.Get().MatchString(words)
	case secretEnding.Get().MatchString(words):
		// PASS=2 counts passes, and PWD=/tmp is a folder.
		return len(value) >= shortestMasked && !aboutText.Get().MatchString(words) && (words != "pwd" || value[0] != '/')
	default:
		return doubtfulEnding.Get().MatchString(words) && randomText.Get().MatchString(value) &&
			strings.ContainsAny(value, "0123456789") && strings.ToLower(value) != strings.ToUpper(value)
	}
}

// mentionsSecret spares most texts the patterns.
func mentionsSecret(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"pass", "pw", "secret", "key", "token", "credential", "auth", "sig", "salt"},
		func(part string) bool { return strings.Contains(text, part) })
}

func isSensitiveByDefault(name string) bool {
	return (strings.HasPrefix(name, "fs.") || strings.Contains(name, "oauth")) && sensitiveByDefault.Get().MatchString(name) && !saysWhichLogin.Get().MatchString(name)
}

func isBoolean(value string) bool {
	return strings.EqualFold(trim(value), "true") || strings.EqualFold(trim(value), "false")
}

// dotted turns DB_PASS2 and dbPass into db.pass.
func dotted(name string) string {
	var words []byte
	var previous rune
	for _, r := range name {
		isUpper, afterLower := 'A' <= r && r <= 'Z', 'a' <= previous && previous <= 'z'
		if isLetter := isUpper || 'a' <= r && r <= 'z'; isLetter {
			if len(words) > 0 && (isUpper && afterLower || !afterLower && (previous < 'A' || previous > 'Z')) {
				words = append(words, '.')
			}
			words = append(words, byte(r|0x20))
		}
		previous = r
	}
	return string(words)
}

// sensitivePatterns reads Java's patterns as RE2's. Leaving out a look-around can only hide more.
func sensitivePatterns(c *Config) (patterns []*regexp.Regexp, err error) {
	for _, text := range splitList(c.Get(sensitiveProperty)) {
		pattern, compileErr := regexp.Compile(lookAround.Get().ReplaceAllString(text, ""))
		if compileErr != nil {
			err = compileErr
			continue
		}
		patterns = append(patterns, pattern)
	}
	return patterns, err
}

// secretNames returns the test of whether the whole value of a property or a variable is a secret.
func (c *Config) secretNames() func(name, value string) bool {
	patterns, _ := sensitivePatterns(c) // Resolve reports it
	listed := splitList(c.Get(RedactedProperty))
	for i, name := range listed {
		listed[i] = canonical(name)
	}
	return func(name, value string) bool {
		return name != sensitiveProperty && name != RedactedProperty && (c.Source(name) == SourceSecret || slices.Contains(listed, name) ||
			looksSecret(name, value) || isSensitiveByDefault(name) ||
			slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(name) }))
	}
}
