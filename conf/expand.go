package conf

import (
	"fmt"
	"os"
	"os/user"
	"strings"
)

// maxSubstitutions bounds the work on one value, and so ends a cycle. Hadoop stops at 20.
const maxSubstitutions = 100

var errTooManyVariables = fmt.Errorf("free of ${variables} that refer to each other, and need under %d substitutions", maxSubstitutions)

// expand replaces ${variables} from the left. Like Configuration, it stops at the first one that is
// unknown, and leaves a value that refers to itself as written.
func (c *Config) expand(written string) (string, error) {
	value := written
	for range maxSubstitutions {
		start, end := findVariable(value)
		if start < 0 {
			return value, nil
		}
		replacement, ok := c.variable(value[start+len("${") : end-len("}")])
		if !ok {
			return value, nil
		}
		if strings.Contains(replacement, value[start:end]) {
			return written, nil
		}
		value = value[:start] + replacement + value[end:]
	}
	return written, errTooManyVariables
}

// findVariable returns the bounds of the first ${name} whose name holds no space or dollar sign.
func findVariable(s string) (start, end int) {
	for from := 0; ; {
		open := strings.Index(s[from:], "${")
		if open < 0 {
			return -1, -1
		}
		from += open + len("${")
		n := strings.IndexAny(s[from:], "} $")
		if n < 0 {
			return -1, -1
		}
		if n > 0 && s[from+n] == '}' {
			return from - len("${"), from + n + 1
		}
	}
}

func (c *Config) variable(name string) (string, bool) {
	if reference, ok := strings.CutPrefix(name, "env."); ok {
		if value, ok := c.environmentVariable(reference); ok {
			return value, true
		}
	} else if value, ok := c.systemProperty(name); ok {
		return value, true
	}
	p, ok := c.props[canonical(name)]
	return p.Value, ok
}

// environmentVariable reads NAME, NAME-fallback (if unset) or NAME:-fallback (if unset or empty).
func (c *Config) environmentVariable(reference string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(reference, "-")
	name, alsoIfEmpty := strings.CutSuffix(name, ":")
	value, set := c.lookupEnv(name)
	if hasFallback && (!set || alsoIfEmpty && value == "") {
		return fallback, true
	}
	return value, set
}

func (c *Config) lookupEnv(name string) (string, bool) {
	value, set := os.LookupEnv(name)
	if c.getenv == nil {
		return value, set
	}
	given := c.getenv(name)
	return given, given != "" || set && value == ""
}

// systemProperty stands in for the JVM's properties: those given with -D, then the standard ones.
func (c *Config) systemProperty(name string) (string, bool) {
	if p := c.props[name]; p.Source == SourceJVM {
		return p.Value, true
	}
	if value, ok := c.clientOption(name); ok {
		return value, true
	}
	return c.standardProperty(name)
}

// standardProperty knows those of every JVM's properties that mean something without Java.
func (c *Config) standardProperty(name string) (string, bool) {
	switch name {
	case "user.name":
		// A submitted job carries its user, who is not always the container's.
		if _, carried := c.props[canonical(name)]; carried {
			return "", false
		}
		if account, err := user.Current(); err == nil {
			return account.Username[strings.LastIndexByte(account.Username, '\\')+1:], true
		}
	case "user.home":
		home, err := os.UserHomeDir()
		return home, err == nil
	case "user.dir":
		dir, err := os.Getwd()
		return dir, err == nil
	case "hadoop.home.dir":
		return c.lookupEnv("HADOOP_HOME")
	case "java.home":
		return c.lookupEnv("JAVA_HOME")
	case "java.io.tmpdir":
		return os.TempDir(), true
	case "file.separator":
		return string(os.PathSeparator), true
	case "path.separator":
		return string(os.PathListSeparator), true
	case "line.separator":
		return "\n", true
	}
	return "", false
}
