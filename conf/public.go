package conf

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"bobbin/internal/sys/lazy"
)

// fallbackName is what StreamJob calls a job, less the number of its jar.
const fallbackName = "streamjob"

const longestName = 100

var (
	fitName     = lazy.Pattern{Text: `^[\pL\pN_][\pL\pN_.+-]*$`}
	interpreter = lazy.Pattern{Text: `^(python|pypy|perl|ruby|php|node|lua|julia|Rscript|([bd]a|[kz])?sh|[gm]?awk|sed)[\d.]*$`}
	scriptName  = lazy.Pattern{Text: `\.(py[cz]?|pl|rb|php|m?js|lua|jl|[Rr]|(ba)?sh|awk|sed)$`}
	// inlineCode is an interpreter's option after which no script is named, such as -c or -ne.
	inlineCode = lazy.Pattern{Text: `^-[A-Za-z]*[ceEmr]`}
	// plainCommand is one like cat or python3 map.py, for whose name a search for secrets is not worth the time.
	plainCommand = lazy.Pattern{Text: `^([a-z]{1,4}|((python3?|(ba)?sh) )?(\./)?[a-z_]{1,16}\.(py|sh))$`}
	assignment   = lazy.Pattern{Text: `^\w+=`}
)

// programName is the file name of a command's program, or of the script that this interprets. It has no folder and
// no argument, since those may be secrets that nothing marks as such. It is "" if there is none to be sure of.
func programName(command string) (name string) {
	for word := range strings.FieldsSeq(command) {
		base := strings.Trim(word, `'"`)
		base = base[strings.LastIndexByte(base, '/')+1:]
		switch {
		case name != "" && scriptName.Get().MatchString(base) && fitName.Get().MatchString(base) && word[0] != '-':
			return base
		case name != "" && (word[0] != '-' || inlineCode.Get().MatchString(word)):
			return name
		case name != "":
		case assignment.Get().MatchString(word) && !strings.ContainsAny(word, `'"`), base == "env":
		case utf8.RuneCountInString(base) > longestName || !fitName.Get().MatchString(base) || assignment.Get().MatchString(word):
			return ""
		case interpreter.Get().MatchString(base):
			name = base
		default:
			return base
		}
	}
	return name
}

// defaultName names a job after its mapper. The ResourceManager shows it to everyone.
func defaultName(c *Config) string {
	command, class := mapper.read(c.Read(), identityMapper)
	if command += class[strings.LastIndexAny(class, ".$")+1:]; !plainCommand.Get().MatchString(command) {
		command = c.Secrets().Mask(command)
	}
	return cmp.Or(programName(command), fallbackName)
}

// Public returns a copy that is fit for anyone to see. Beside its secrets it lacks whatever users put secrets in under
// any name: the arguments of commands, and the values of variables.
func (c *Config) Public() *Config {
	// These properties have variables, a URL that lets its holder call it, or keys from the input.
	privateValue := regexp.MustCompile(`[.-]env(\.|$)|^stream\.addenvironment$|\.debug\.script$|^mapreduce\.job\.end-notification\.url$|^bobbin\.total\.order\.`)
	public, _ := c.Withhold()
	public.rewrite(func(property, value string) string {
		switch {
		case value == "":
			return value
		case isCommandProperty(property) && programName(value) != value:
			return strings.TrimSpace(programName(value) + " " + redacted)
		case privateValue.MatchString(property):
			return redacted
		}
		return placeholder.Get().ReplaceAllString(value, redacted)
	})
	return public
}
