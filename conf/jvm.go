package conf

import (
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bobbin/internal/sys/hadoopcmd"
)

// SourceJVM is the source of a property that Hadoop would have as an option of its JVM, such as
// hdp.version. Other values may refer to it, but it is not in the tasks' environment.
const SourceJVM = "a JVM option"

// SiteFile returns the path of a file that Hadoop would find on its class path, beside core-site.xml.
// It is "" if there is no such folder.
func (c *Config) SiteFile(name string) string {
	dir := c.dir
	if dir == "" {
		dir, _ = c.lookupEnv("HADOOP_CONF_DIR") // a container's, which is the node's
	}
	switch {
	case filepath.IsAbs(name):
		return name
	case dir == "":
		return ""
	}
	return filepath.Join(dir, name)
}

// clientOption finds a -D option that Hadoop's scripts would give a client on this machine. To keep
// start-up quick the scripts run only if they name it, or if nothing else could answer.
func (c *Config) clientOption(name string) (value string, found bool) {
	env := os.Environ()
	for _, variable := range hadoopcmd.OptionVariables {
		options, _ := c.lookupEnv(variable)
		env = append(env, variable+"="+options)
		for _, given := range hadoopcmd.Definitions(options) {
			if given.Name == name {
				value, found = given.Value, true
			}
		}
	}
	dir := c.SiteFile(".")
	if dir == "" {
		return value, found
	}
	if scripts := startupOf(dir, env); scripts.Mentions(name) || !found && c.dir != "" && !c.knows(name) {
		if given, ok := scripts.Properties()[name]; ok {
			return given, true
		}
	}
	return value, found
}

func (c *Config) knows(name string) bool {
	if _, isProperty := c.props[canonical(name)]; isProperty {
		return true
	}
	_, isStandard := c.standardProperty(name)
	return isStandard
}

// startups keeps a site's scripts from running again for each copy of a Config.
var startups sync.Map

func startupOf(dir string, env []string) *hadoopcmd.Startup {
	key := dir + "\x00" + strings.Join(env, "\x00")
	scripts, ok := startups.Load(key)
	if !ok {
		scripts, _ = startups.LoadOrStore(key, hadoopcmd.ReadStartup(hadoopcmd.Find("hadoop"), dir, env))
	}
	return scripts.(*hadoopcmd.Startup)
}

// carryJVMProperties stores the options of the client, or else of the master, that the job's values
// refer to, so that those values mean the same on every machine. The other options stay behind.
func (c *Config) carryJVMProperties() {
	ofMaster := c.masterOptions()
	var pending []string
	for _, p := range c.props {
		if p.Source != SourceSecret {
			pending = append(pending, p.Value)
		}
	}
	for i := 0; i < len(pending); i++ {
		for rest := pending[i]; ; {
			start, end := findVariable(rest)
			if start < 0 {
				break
			}
			name := rest[start+len("${") : end-len("}")]
			if rest = rest[end:]; c.knows(name) || strings.HasPrefix(name, "env.") {
				continue
			}
			value, ok := c.clientOption(name)
			if !ok {
				value, ok = ofMaster[name]
			}
			if ok {
				c.Set(name, value, SourceJVM)
				pending = append(pending, value)
			}
		}
	}
}

func (c *Config) masterOptions() map[string]string {
	return c.optionsIn("yarn.app.mapreduce.am.admin-command-opts", "yarn.app.mapreduce.am.command-opts")
}

// optionsIn reads the -D options in properties that hold a JVM's, less any like -Dx=${x} whose x is unknown.
func (c *Config) optionsIn(properties ...string) map[string]string {
	options := map[string]string{}
	for _, property := range properties {
		for _, given := range hadoopcmd.Definitions(c.Get(property)) {
			if !strings.Contains(given.Value, "${"+given.Name+"}") {
				options[given.Name] = given.Value
			}
		}
	}
	return options
}

// withOptions returns the properties as a JVM with those options sees them. It is for reading only.
func (c *Config) withOptions(options map[string]string) *Config {
	if len(options) == 0 {
		return c
	}
	view := c.Clone()
	for name, value := range options {
		view.props[name] = property{Value: value, Source: SourceJVM}
	}
	return view
}

// taskOptions follows JobConf.getConfiguredTaskJavaOpts. The master expands them.
func (c *Config) taskOptions(phase string) map[string]string {
	own := "mapreduce." + phase + ".java.opts"
	if c.Get(own) == "" {
		own = "mapred.child.java.opts"
	}
	return c.withOptions(c.masterOptions()).optionsIn("mapreduce.admin."+phase+".child.java.opts", own)
}

// AllInTask is [Config.All] as the JVM of a "map" or "reduce" would give it, with MapReduce's defaults.
func (c *Config) AllInTask(phase string) iter.Seq2[string, string] {
	all := c.withTaskDefaults()
	view := all.withOptions(c.taskOptions(phase))
	return func(yield func(string, string) bool) {
		for _, name := range slices.Sorted(maps.Keys(all.props)) {
			p := all.props[name]
			if p.Source != SourceSecret {
				p.Value, _ = view.expand(p.Value) // as written, if it cannot be expanded
			}
			if p.Source != SourceJVM && !yield(name, p.Value) {
				return
			}
		}
	}
}
