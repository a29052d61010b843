package conf

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bobbin/internal/sys/lazy"
)

// WorkDir stands for the working folder in the values of a container's variables.
const WorkDir = "${PWD}"

// maxValueBytes is a little under Linux's limit on one variable. It also stops values that double each other.
const maxValueBytes = 127 << 10

const (
	clientOptions   = "HADOOP_CLIENT_OPTS"
	libraryPath     = "LD_LIBRARY_PATH"
	nativeLibraries = libraryPath + "={{HADOOP_COMMON_HOME}}/lib/native"

	yarnClasspath = `$HADOOP_CONF_DIR,
		$HADOOP_COMMON_HOME/share/hadoop/common/*, $HADOOP_COMMON_HOME/share/hadoop/common/lib/*,
		$HADOOP_HDFS_HOME/share/hadoop/hdfs/*, $HADOOP_HDFS_HOME/share/hadoop/hdfs/lib/*,
		$HADOOP_YARN_HOME/share/hadoop/yarn/*, $HADOOP_YARN_HOME/share/hadoop/yarn/lib/*`
	mapReduceClasspath = "$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/*, $HADOOP_MAPRED_HOME/share/hadoop/mapreduce/lib/*"
)

// variableList is a property such as mapreduce.map.env, with what stands in for it if it is not set.
type variableList struct{ property, otherProperty, otherText string }

var (
	masterAdminList = variableList{property: "yarn.app.mapreduce.am.admin.user.env", otherText: nativeLibraries}
	masterList      = variableList{property: "yarn.app.mapreduce.am.env"}
	adminList       = variableList{property: "mapreduce.admin.user.env", otherText: nativeLibraries}
)

func phaseList(phase string) variableList {
	return variableList{property: "mapreduce." + phase + ".env", otherProperty: "mapred.child.env"}
}

type listed struct {
	name, value, property string
	cut                   bool // at a comma
}

// read follows Apps.setEnvFromInputProperty: a value ends at a comma, a name that comes again is
// appended to, and PROPERTY.NAME replaces what the list says of NAME.
func (l variableList) read(c *Config) (all []listed) {
	find := func(name string) int { return slices.IndexFunc(all, func(v listed) bool { return v.name == name }) }
	property := l.property
	if c.Get(property) == "" && l.otherProperty != "" {
		property = l.otherProperty
	}
	for _, item := range SplitVariables(cmp.Or(c.Get(property), l.otherText)) {
		name, written, _ := strings.Cut(item, "=")
		value, rest, _ := strings.Cut(written, ",")
		if i := find(name); i >= 0 {
			all[i].value += ":" + value
		} else {
			all = append(all, listed{name, value, property, trim(rest) != ""})
		}
	}
	var own []string
	for property := range c.props {
		if strings.HasPrefix(property, l.property+".") {
			own = append(own, property)
		}
	}
	slices.Sort(own)
	for _, property := range own {
		v := listed{name: property[len(l.property)+1:], property: property}
		v.value, _ = c.Lookup(property)
		if i := find(v.name); i >= 0 {
			all[i] = v
		} else {
			all = append(all, v)
		}
	}
	return all
}

func (c *Config) warnOfCutValues() {
	for _, list := range []variableList{phaseList("map"), phaseList("reduce")} {
		for _, v := range list.read(c) {
			if v.cut && strings.HasPrefix(c.Source(v.property), "-") {
				c.warn("%s ends the value of %s at its first comma, as in Hadoop; %s.%s may hold commas", v.property, v.name, list.property, v.name)
			}
		}
	}
}

// MasterVariables returns what Hadoop would add to the environment of the job's master, on a node whose
// own variables getenv gives. It follows YARNRunner.
func (j *Job) MasterVariables(getenv func(string) string) (map[string]string, error) {
	v := j.newVariables(j.Props, getenv)
	v.addList(masterAdminList.read(j.Props), getenv)
	v.addList(masterList.read(j.Props), getenv)
	return v.finish()
}

// TaskVariables does the same for a "map" or "reduce", following TaskAttemptImpl and MapReduceChildJVM.
func (j *Job) TaskVariables(phase string, getenv func(string) string) (map[string]string, error) {
	options := j.Props.taskOptions(phase)
	maps.Copy(options, j.Props.masterOptions())
	c := j.Props.withOptions(options)
	if !j.OnYARN {
		return j.localVariables(phaseList(phase).read(c), getenv)
	}
	ofMaster, err := j.MasterVariables(getenv)
	if err != nil {
		return nil, err
	}
	inMaster := func(name string) string { return cmp.Or(ofMaster[name], getenv(name)) }
	v := j.newVariables(c, getenv)
	v.addList(adminList.read(c), inMaster)
	if j.userClassesFirst() {
		v.values["CLASSPATH_PREPEND_DISTCACHE"] = "true"
	}
	delete(v.values, clientOptions) // the administrator's is dropped for the master's
	v.addList(phaseList(phase).read(c), inMaster)
	if _, given := v.values[clientOptions]; !given {
		v.values[clientOptions] = strings.TrimLeft(inMaster(clientOptions)+" ", " ")
	}
	v.values["STDOUT_LOGFILE_ENV"], v.values["STDERR_LOGFILE_ENV"] = "<LOG_DIR>/stdout", "<LOG_DIR>/stderr"
	return v.finish()
}

var sharedLibrary = lazy.Pattern{Text: `\.so(\.[\d.]+)?$`}

// localVariables adds more than LocalJobRunner, which adds nothing, so that a cluster's job can be tried here.
func (j *Job) localVariables(list []listed, getenv func(string) string) (map[string]string, error) {
	v := &variables{values: map[string]string{}, node: getenv}
	v.addList(list, getenv)
	if slices.ContainsFunc(j.Files, func(file Shipped) bool { return sharedLibrary.Get().MatchString(file.Link) }) {
		v.values[libraryPath] = strings.TrimSuffix(WorkDir+":"+cmp.Or(v.values[libraryPath], getenv(libraryPath)), ":")
	}
	return v.finish()
}

// variables are those of one container, while they are put together.
type variables struct {
	values map[string]string
	node   func(string) string
	err    error
}

// newVariables starts with what masters and tasks have in common. The class path is MRApps.setClasspath's.
func (j *Job) newVariables(c *Config, node func(string) string) *variables {
	v := &variables{node: node, values: map[string]string{
		"SHELL": cmp.Or(c.Get("mapreduce.admin.user.shell"), "/bin/bash"), libraryPath: WorkDir,
	}}
	own := "CLASSPATH"
	if strings.EqualFold(c.Get("mapreduce.job.classloader"), "true") {
		own = "APP_CLASSPATH"
	}
	v.add(own, WorkDir)
	if !j.userClassesFirst() {
		v.add("CLASSPATH", frameworkClasspath(c))
	}
	v.add(own, "job.jar/*:job.jar/classes/:job.jar/lib/*:"+WorkDir+"/*")
	for _, item := range slices.Concat(j.LibJars, splitList(c.Get("mapreduce.job.classpath.files")), splitList(c.Get("mapreduce.job.classpath.archives"))) {
		if link := j.linkOf(item); link != "*" && !strings.EqualFold(path.Ext(link), ".jar") {
			v.add(own, WorkDir+"/"+link)
		}
	}
	if j.userClassesFirst() {
		v.add("CLASSPATH", frameworkClasspath(c))
	}
	return v
}

func (j *Job) userClassesFirst() bool {
	return strings.EqualFold(j.Props.Get("mapreduce.job.user.classpath.first"), "true")
}

// linkOf gives the name in the task's folder of a file that is shipped, by this entry or by another.
func (j *Job) linkOf(item string) string {
	name, link, _ := strings.Cut(item, "#")
	for _, shipped := range slices.Concat(j.Files, j.Archives) {
		if link == "" && strings.HasSuffix(shipped.Path, name) {
			link = shipped.Link
		}
	}
	return cmp.Or(link, path.Base(filepath.ToSlash(name)))
}

// frameworkClasspath has the node's own jars even at a site that keeps MapReduce in an archive, where
// Hadoop leaves them out: bobbin does not fetch that archive.
func frameworkClasspath(c *Config) string {
	lists := []string{
		cmp.Or(c.Get("yarn.application.classpath"), yarnClasspath),
		cmp.Or(c.Get("mapreduce.application.classpath"), mapReduceClasspath),
	}
	if c.Get("mapreduce.application.framework.path") != "" {
		slices.Reverse(lists)
	}
	return strings.Join(splitList(strings.Join(lists, ",")), ":")
}

// add appends, as Apps.addToEnvironment does.
func (v *variables) add(name, value string) {
	if earlier, ok := v.values[name]; ok {
		value = earlier + ":" + value
	}
	v.values[name] = value
}

var (
	plainReference = lazy.Pattern{Text: `\$([A-Za-z_]\w*)`}
	anyReference   = lazy.Pattern{Text: `\$([A-Za-z_]\w*)|\{\{([A-Za-z_]\w*)\}\}|\$\{([A-Za-z_]\w*)(?::?-([^}]*))?\}`}
)

// addList replaces each $NAME at once, by what the container has so far or else by the variable of
// the process that asks for the container. The other spellings wait for the node.
func (v *variables) addList(list []listed, asker func(string) string) {
	for _, item := range list {
		v.add(item.name, v.replace(item.name, item.value, plainReference.Get(), func(match []string) string {
			if match[1] == "PWD" {
				return WorkDir
			} else if value, ok := v.values[match[1]]; ok {
				return value
			}
			return asker(match[1])
		}))
	}
}

// finish does the work of ContainerLaunch and its script, where a variable sees the final value of
// another and the node's value of itself. No shell runs, so quotes and $(...) stay text.
func (v *variables) finish() (map[string]string, error) {
	logDir, _, _ := strings.Cut(v.node("LOG_DIRS"), ",")
	marks := strings.NewReplacer("<CPS>", ":", "<LOG_DIR>", logDir)
	final, begun := map[string]string{}, map[string]bool{}
	var resolve func(name string) string
	resolve = func(name string) string {
		if value, done := final[name]; done {
			return value
		}
		written, own := v.values[name]
		if !own || begun[name] {
			return v.node(name)
		}
		begun[name] = true
		final[name] = v.replace(name, marks.Replace(written), anyReference.Get(), func(match []string) string {
			if other := match[1] + match[2] + match[3]; other != "PWD" {
				return cmp.Or(resolve(other), match[4])
			}
			return WorkDir
		})
		return final[name]
	}
	for _, name := range slices.Sorted(maps.Keys(v.values)) {
		resolve(name)
	}
	return final, v.err
}

func (v *variables) replace(name, text string, reference *regexp.Regexp, with func(match []string) string) string {
	added := 0
	text = reference.ReplaceAllStringFunc(text, func(found string) string {
		value := with(reference.FindStringSubmatch(found))
		if added += len(value); added > maxValueBytes {
			return ""
		}
		return value
	})
	if max(added, len(text)) > maxValueBytes || strings.Contains(text, "\x00") {
		v.err = fmt.Errorf("the variable %s cannot reach a container: a program cannot be started with a NUL or over 127 KiB in one variable, so ship such a value as a file", name)
		return ""
	}
	return text
}
