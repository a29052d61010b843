package handover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"bobbin/internal/sys/hadoopcmd"
)

// vendorHomes are where distributions put MapReduce.
var vendorHomes = []string{
	"/opt/cloudera/parcels/CDH/lib/hadoop-mapreduce",
	"/usr/hdp/current/hadoop-mapreduce-client",
	"/usr/lib/hadoop-mapreduce", // EMR, Dataproc, Bigtop
	"/usr/lib/hadoop",
	"/opt/hadoop",
	"/usr/local/hadoop",
}

var homeVariables = []string{"HADOOP_MAPRED_HOME", "HADOOP_HOME", "HADOOP_COMMON_HOME", "HADOOP_YARN_HOME", "HADOOP_HDFS_HOME", "HADOOP_PREFIX"}

// homes lists the folders that may hold a Hadoop, likeliest first. program is its `hadoop`, or "".
func homes(getenv func(string) string, program string) []string {
	var dirs []string
	for _, name := range homeVariables {
		if dir := getenv(name); dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	if target, err := filepath.EvalSymlinks(program); program != "" && err == nil {
		dirs = append(dirs, filepath.Dir(filepath.Dir(target)))
	}
	return append(dirs, vendorHomes...)
}

var notTheJar = regexp.MustCompile(`-(sources|tests?|javadoc)\.jar$`)

// findJar returns the streaming jar: the one chosen, or else the first that a home has.
func findJar(chosen string, homes []string) (string, error) {
	if chosen != "" {
		if _, err := os.Stat(chosen); err != nil {
			return "", fmt.Errorf("%s must be the path of Hadoop's streaming jar on the machine that runs it: %w", jarSetting, err)
		}
		return filepath.Abs(chosen)
	}
	for _, home := range homes {
		for _, dir := range []string{"share/hadoop/tools/lib", ".", "../hadoop-mapreduce"} {
			jars, _ := filepath.Glob(filepath.Join(home, dir, "hadoop-streaming*.jar")) // a home that is no pattern matches nothing
			if jars = slices.DeleteFunc(jars, notTheJar.MatchString); len(jars) > 0 {
				return jars[0], nil
			}
		}
	}
	return "", fmt.Errorf("there is no hadoop-streaming*.jar in %s: set %s to its path", strings.Join(homes, ", "), jarSetting)
}

// install is the Hadoop of a cluster's node.
type install struct {
	java      string
	classpath []string
}

func findInstall(ctx context.Context, settings Settings) (install, error) {
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", "java")
	}
	java, err := exec.LookPath(java)
	if err != nil {
		return install{}, errors.Join(err, errors.New("the NodeManager must pass on JAVA_HOME: see yarn.nodemanager.env-whitelist"))
	}
	getenv, script := settings.masterEnv, hadoopcmd.Find("hadoop")
	dirs := homes(getenv, script)
	jar, err := findJar(settings.jar, dirs)
	if err != nil {
		return install{}, err
	}
	for _, home := range slices.Backward(dirs[:len(dirs)-len(vendorHomes)]) {
		if path, err := exec.LookPath(filepath.Join(home, "bin", "hadoop")); err == nil {
			script = path
		}
	}
	classpath := []string{cmp.Or(getenv("HADOOP_CLIENT_CONF_DIR"), getenv("HADOOP_CONF_DIR"), "/etc/hadoop/conf")}
	if told := scriptClasspath(ctx, script); len(told) > 0 {
		classpath = append(classpath, told...)
	} else {
		classpath = append(classpath, layoutClasspath(dirs)...)
	}
	for _, entry := range settings.classpath {
		classpath = append(classpath, filepath.SplitList(expandVariables(entry, getenv))...)
	}
	return install{java: java, classpath: append(classpath, jar)}, nil
}

// masterEnv adds what MRAppMaster would be given, which is how many sites set HADOOP_MAPRED_HOME.
func (s Settings) masterEnv(name string) string {
	for _, entry := range s.variables {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return expandVariables(value, os.Getenv)
		}
	}
	return os.Getenv(name)
}

// portableMarks are ApplicationConstants' spellings of a variable and of the path separator.
var portableMarks = strings.NewReplacer("{{", "${", "}}", "}", "<CPS>", ":")

func expandVariables(text string, getenv func(string) string) string {
	return os.Expand(portableMarks.Replace(text), getenv)
}

// scriptClasspath asks the site's own script, which knows of its connectors and codecs.
func scriptClasspath(ctx context.Context, script string) []string {
	if script == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, script, "classpath").Output()
	if err != nil {
		return nil
	}
	text := strings.TrimSpace(string(out))
	return filepath.SplitList(text[strings.LastIndexByte(text, '\n')+1:])
}

// layoutClasspath covers the first tarball among the homes, or else the vendors' flat folders.
func layoutClasspath(homes []string) (classpath []string) {
	for _, home := range homes {
		parts, _ := filepath.Glob(filepath.Join(home, "share", "hadoop", "*"))
		if len(parts) == 0 {
			parts, _ = filepath.Glob(filepath.Join(home, "hadoop-*.jar"))
			if len(parts) > 0 {
				classpath = append(classpath, filepath.Join(home, "*"), filepath.Join(home, "lib", "*"))
			}
			continue
		}
		for _, part := range []string{"common", "hdfs", "mapreduce", "yarn"} {
			dir := filepath.Join(home, "share", "hadoop", part)
			classpath = append(classpath, filepath.Join(dir, "*"), filepath.Join(dir, "lib", "*"))
		}
		break
	}
	return classpath
}
