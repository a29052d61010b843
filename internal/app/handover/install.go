package handover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bobbin/internal/sys/hadoopcmd"
	"bobbin/internal/sys/lazy"
)

// vendorHomes are patterns for where distributions put MapReduce.
var vendorHomes = []string{
	"/opt/cloudera/parcels/CDH/lib/hadoop-mapreduce",
	"/opt/cloudera/parcels/CDH/jars",
	"/usr/hdp/current/hadoop-mapreduce-client",
	"/usr/lib/hadoop-mapreduce", // EMR, Dataproc, Bigtop
	"/usr/lib/hadoop",
	"/opt/tdp/hadoop",
	"/opt/hadoop",
	"/usr/local/hadoop",
	"/opt/hadoop-[0-9]*",
}

// javaHomes are patterns for where Java is, on a node whose settings do not say.
var javaHomes = []string{"/usr/java/default", "/usr/lib/jvm/default-java", "/usr/lib/jvm/*", "/usr/lib/jvm/*/jre", "/usr/java/*", "/usr/jdk64/*"}

// matching lists what the patterns match, in their order.
func matching(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	return paths
}

func namedHomes(getenv func(string) string) (dirs []string) {
	for _, name := range hadoopcmd.HomeVariables {
		if dir := getenv(name); dir != "" && !slices.Contains(dirs, dir) && !hadoopcmd.IsBobbinsHome(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// homes lists the folders that may hold a Hadoop, likeliest first. program is its `hadoop`, or "".
func homes(getenv func(string) string, program string) []string {
	dirs := namedHomes(getenv)
	if target, err := filepath.EvalSymlinks(program); program != "" && err == nil {
		dirs = append(dirs, filepath.Dir(filepath.Dir(target)))
	}
	return append(dirs, matching(vendorHomes)...)
}

var notTheJar = lazy.Pattern{Text: `-(sources|tests?|javadoc)\.jar$`}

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
			if jars = slices.DeleteFunc(jars, notTheJar.Get().MatchString); len(jars) > 0 {
				return jars[0], nil
			}
		}
	}
	return "", fmt.Errorf("there is no hadoop-streaming*.jar in %s: set %s to its path",
		strings.Join(append(slices.Clone(homes), "any vendor's usual place"), ", or in "), jarSetting)
}

// install is the Hadoop of a cluster's node.
type install struct {
	java       string
	classpath  []string
	properties map[string]string // that its scripts would give a client's JVM
}

// findInstall looks with the variables that MRAppMaster would have, which is how many sites set
// HADOOP_MAPRED_HOME.
func findInstall(ctx context.Context, chosenJar string, ofMaster map[string]string) (install, error) {
	getenv := func(name string) string { return cmp.Or(ofMaster[name], os.Getenv(name)) }
	onPath := hadoopcmd.Find("hadoop")
	dirs := homes(getenv, onPath)
	jar, err := findJar(chosenJar, dirs)
	if err != nil {
		return install{}, err
	}
	script := cmp.Or(firstProgram("hadoop", namedHomes(getenv)), onPath, firstProgram("hadoop", dirs))
	confDir := cmp.Or(getenv("HADOOP_CLIENT_CONF_DIR"), getenv("HADOOP_CONF_DIR"), "/etc/hadoop/conf")
	startup := hadoopcmd.ReadStartup(script, confDir, os.Environ())
	java, err := findJava(getenv("JAVA_HOME"), startup.JavaHome())
	if err != nil {
		return install{}, err
	}
	classpath := scriptClasspath(ctx, script)
	if len(classpath) == 0 {
		classpath = layoutClasspath(dirs)
	}
	classpath = slices.Concat([]string{confDir}, classpath, filepath.SplitList(ofMaster["CLASSPATH"]), []string{jar})
	return install{java: java, classpath: classpath, properties: startup.Properties()}, nil
}

// firstProgram returns the program of that name in the first home that has it, or "".
func firstProgram(name string, homes []string) string {
	for _, home := range homes {
		if path, err := exec.LookPath(filepath.Join(home, "bin", name)); home != "" && err == nil {
			return path
		}
	}
	return ""
}

func findJava(named ...string) (string, error) {
	onPath, _ := exec.LookPath("java")
	if java := cmp.Or(firstProgram("java", named), onPath, firstProgram("java", matching(javaHomes))); java != "" {
		return java, nil
	}
	return "", errors.New("there is no Java in JAVA_HOME, on PATH or in the usual places: give its folder with -D yarn.app.mapreduce.am.env.JAVA_HOME=FOLDER")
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
