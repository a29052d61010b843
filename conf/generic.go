package conf

import (
	"cmp"
	"slices"
	"strings"
)

// ParseGeneric applies the generic options at the start of args, such as -D, -conf, -fs and -jt, to
// a copy of site. It returns the copy and the remaining arguments.
func ParseGeneric(args []string, site *Config) (*Config, []string, error) {
	o, rest, err := scanOptions(args, genericOptions)
	if err != nil {
		return nil, nil, err
	}
	c, err := o.overlay(site)
	return c, rest, err
}

// overlay applies the options that set properties directly. Their rank does not depend on their
// order: files, then -fs and -jt, then -D, then the streaming options.
func (o options) overlay(site *Config) (*Config, error) {
	c := site.Clone()
	o.warnOfRepeats(c, genericOptions)
	for _, name := range slices.Concat(o["conf"], o["additionalconfspec"]) {
		path, local := localPath(name)
		if !local {
			return nil, usagef("-conf %s: the file must be on this machine", name)
		}
		if err := c.loadFile(path); err != nil {
			return nil, err
		}
	}
	if o.has("fs") {
		c.Set("fs.defaultFS", fileSystemURI(o.first("fs")), "-fs")
	}
	if address := o.first("jt"); strings.EqualFold(address, "local") {
		c.Set("mapreduce.framework.name", "local", "-jt")
	} else if address != "" {
		c.Set("yarn.resourcemanager.address", address, "-jt")
	}

	d := definer{config: c, before: c.Clone(), typedAs: map[string]string{}}
	for _, setting := range o["D"] {
		d.define("-D", setting)
	}
	if o.has("dfs") {
		c.Set("fs.defaultFS", fileSystemURI(o.first("dfs")), "-dfs")
	}
	for _, setting := range o["jobconf"] {
		if !strings.Contains(setting, "=") {
			return nil, usagef("-jobconf %s: write it as name=value", setting)
		}
		d.define("-jobconf", setting)
	}
	if o.has("tokenCacheFile") {
		c.Set("mapreduce.job.credentials.binary", o.first("tokenCacheFile"), "-tokenCacheFile")
	}
	return c, cmp.Or(o.setSecrets(c), o.setShipped(c))
}

// fileSystemURI accepts the old forms "local" and "host:port", as FileSystem does.
func fileSystemURI(name string) string {
	switch {
	case name == "local":
		return "file:///"
	case !strings.Contains(name, "/"):
		return "hdfs://" + name
	}
	return name
}

// definer applies name=value settings from the command line.
type definer struct {
	config, before *Config
	typedAs        map[string]string // the name by which each property was last set
}

func (d definer) define(option, setting string) {
	c := d.config
	typed, value, hasValue := strings.Cut(setting, "=")
	typed = trim(typed)
	name := canonical(typed)
	if right := misspelt(typed); right != "" {
		c.warn("%s %s: no such property is known; did you mean %s?", option, typed, right)
	}
	switch {
	case !hasValue || name == "":
		c.warn("%s %s is ignored, as in Hadoop; write it as name=value", option, setting)
	case value == "":
		// An empty value does not survive Hadoop's job.xml, so tasks see what the files say.
		c.warn("%s %s has an empty value, which leaves the property as it was, as in Hadoop", option, typed)
		c.Unset(name)
		if p, ok := d.before.props[name]; ok {
			c.props[name] = p
		}
	case typed != name && d.typedAs[name] == name:
		// Hadoop learns the old names only after it has read the command line.
		if value != c.props[name].Value {
			c.warn("%s %s is ignored, because its newer name %s is given too", option, typed, name)
		}
	default:
		c.Set(name, value, option)
		d.typedAs[name] = typed
	}
}
