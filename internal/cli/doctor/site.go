package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/sys/lazy"
	"bobbin/internal/wire/yarn"
	"bobbin/job"
)

// The checks in this file read the site's files, and connect to nothing.

func (d *doctor) configuration(context.Context) (string, error) {
	dir, why := d.Props.SiteDir()
	read := fmt.Sprintf("read %s, since %s", dir, why)
	if found, _ := fs.Glob(os.DirFS(dir), "*-site.xml"); dir == "" {
		read = "read no site files, since " + why
	} else if len(found) == 0 {
		read += ", and found no site files there"
	}
	for _, slip := range d.Props.SiteSlips() {
		d.note(Warning, slip)
	}
	files, source := d.Props.Get("fs.defaultFS"), d.Props.Source("fs.defaultFS")
	remote := !strings.HasPrefix(files, "file:")
	switch {
	case d.OnYARN() && !remote:
		return "", fmt.Errorf("%s; jobs go to YARN, but fs.defaultFS is this machine's disk, which the nodes cannot see: copy the cluster's core-site.xml and hdfs-site.xml to HADOOP_CONF_DIR", read)
	case d.OnYARN():
		return fmt.Sprintf("%s; jobs go to YARN, with files on %s (from %s)", read, files, source), nil
	case remote && !fspath.Parse(files).InBucket() && d.Props.Source("mapreduce.framework.name") == conf.SourceDefault:
		return "", fmt.Errorf("%s; files are on %s, but jobs would run on this machine: set mapreduce.framework.name to yarn in mapred-site.xml, or to local if that is meant", read, files)
	case dir != "":
		return read + "; jobs run on this machine, since mapreduce.framework.name is not yarn", nil
	}
	return read + "; jobs run on this machine. For a cluster, set HADOOP_CONF_DIR to a copy of its configuration folder", nil
}

// plainJob has nothing of its own that could be wrong.
func (d *doctor) plainJob() (*conf.Job, error) {
	return d.jobs.Parse("-input", "in", "-output", "out", "-mapper", "cat", "-reducer", "cat")
}

func (d *doctor) settings(context.Context) (string, error) {
	plain, err := d.plainJob()
	if err != nil {
		return "", err
	}
	for _, warning := range plain.Warnings {
		if !slices.Contains(d.Props.Warnings(), warning) { // those have been printed
			d.note(Warning, "every job warns: "+warning)
		}
	}
	if plain.Engine == conf.EngineJava {
		d.note(Warning, fmt.Sprintf("every job goes to Java, because bobbin.engine is java (from %s)", plain.Props.Source("bobbin.engine")))
	} else {
		d.noteObstacles(plain)
	}
	if d.OnYARN() {
		d.noteServices()
	}
	return d.unlessNoted("a plain job needs no Java and gets no warning"), nil
}

// noteObstacles finds one at a time, as a job would, and then looks again without it.
func (d *doctor) noteObstacles(plain *conf.Job) {
	for props := plain.Props; ; {
		plain, err := conf.Resolve(props)
		if err == nil {
			plain.Engine = conf.EngineNative
			if err = job.Check(plain); err == nil {
				return
			}
		}
		name, text := "", "every job is refused: "+err.Error()
		if bad, is := errors.AsType[*conf.ValueError](err); is {
			name = bad.Name
		} else if java, is := errors.AsType[*conf.NeedsJavaError](err); is {
			text = "every job goes to Java: " + java.Reason
			if name = settingIn(java.Reason, props); name != "" {
				text += fmt.Sprintf(". bobbin can run jobs itself only without %s (from %s)", name, props.Source(name))
			}
		}
		d.note(Failed, text)
		if !props.Read().Given(name) {
			return
		}
		props.Unset(name)
	}
}

// settingIn finds the setting that a reason gives, by its name or else by the class that it names.
func settingIn(reason string, props *conf.Config) (byClass string) {
	words := strings.FieldsFunc(reason, func(c rune) bool { return strings.ContainsRune(" =,()", c) })
	for _, word := range words {
		if strings.Contains(word, ".") && props.Read().Given(word) {
			return word
		}
	}
	for name, value := range props.All() {
		// Map output may name the same codec, and never needs Java for it.
		if value = strings.TrimSpace(value); strings.Contains(value, ".") && slices.Contains(words, value) && props.Read().Given(name) &&
			name != "mapreduce.map.output.compress.codec" && name != "io.compression.codecs" {
			byClass = cmp.Or(byClass, name)
		}
	}
	return byClass
}

const (
	servicesSetting = "yarn.nodemanager.aux-services"
	servicesRemedy  = "have the cluster's operators add " + yarn.ShuffleService + " to " + servicesSetting + " on every NodeManager, and restart them"
)

// noteServices only warns: the servers' own files decide, and the checks that follow meet the servers.
func (d *doctor) noteServices() {
	r := d.Props.Read()
	if services := r.List(servicesSetting); len(services) > 0 && !slices.Contains(services, yarn.ShuffleService) {
		d.note(Warning, fmt.Sprintf("%s (from %s) lacks %s, which jobs with reducers need. If the nodes' files do too, %s",
			servicesSetting, d.Props.Source(servicesSetting), yarn.ShuffleService, servicesRemedy))
	}
	const resolver, stock = "dfs.trustedchannel.resolver.class", "org.apache.hadoop.hdfs.protocol.datatransfer."
	if class := r.String(resolver, ""); !slices.Contains([]string{"", stock + "TrustedChannelResolver", stock + "WhitelistBasedTrustedChannelResolver"}, class) {
		d.note(Warning, fmt.Sprintf("%s is %s (from %s), which bobbin does not support. No file can be read or written from a machine that it trusts, "+
			"whether this one or a node: have the site use WhitelistBasedTrustedChannelResolver", resolver, class, d.Props.Source(resolver)))
	}
}

var (
	variableUse = lazy.Pattern{Text: `\$\{([^}$ ]+)}`}
	// neededByClient matches the settings without which no job starts.
	neededByClient = lazy.Pattern{Text: `^(fs\.defaultFS|yarn\.app\.mapreduce\.am\.staging-dir|mapreduce\.job\.queuename|mapreduce\.job\.hdfs-servers|` +
		`mapreduce\.[a-z.]+\.node-label-expression|yarn\.resourcemanager\.(hostname|address|scheduler\.address)(\..+)?|dfs\.namenode\.rpc-address\..+)$`}
	// usedOnNodes matches those that shape a task's environment, or a job that is handed to Java.
	usedOnNodes = lazy.Pattern{Text: `^(mapred|mapreduce|yarn)\.(.+\.env(\..+)?|application\.(classpath|framework\.path))$`}
)

func (d *doctor) variables(context.Context) (string, error) {
	props := d.Props
	if plain, err := d.plainJob(); err == nil { // it knows the options of the master's JVM too
		props = plain.Props
	}
	onNodes := map[string][]string{}
	for name, value := range props.All() {
		use := variableUse.Get().FindStringSubmatch(value) // expansion stops at the first that is unknown
		switch {
		case use == nil || !props.Read().Given(name):
		case neededByClient.Get().MatchString(name):
			d.note(Failed, fmt.Sprintf("%s (from %s) uses %s, which has no value: %s", name, props.Source(name), use[0], howToDefine(use[1])))
		// A name without a dot is a variable of the container's environment.
		case usedOnNodes.Get().MatchString(name) && strings.Contains(use[1], "."):
			onNodes[use[1]] = append(onNodes[use[1]], name)
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(onNodes)) {
		d.note(Warning, fmt.Sprintf("${%s} has no value here. Unless the nodes give it one, it stays as written in %s: %s",
			variable, strings.Join(onNodes[variable], ", "), howToDefine(variable)))
	}
	return d.unlessNoted("each ${variable} that jobs use has a value"), nil
}

func howToDefine(variable string) string {
	if name, ofEnvironment := strings.CutPrefix(variable, "env."); ofEnvironment {
		return "export " + name
	}
	return fmt.Sprintf("set %s in a site file, or add -D%[1]s=VALUE to HADOOP_OPTS", variable)
}
