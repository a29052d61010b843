package hadoopcmd

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"bobbin/internal/sys/lazy"
)

const (
	maxScriptBytes = 1 << 20
	scriptTimeout  = 10 * time.Second
)

// OptionVariables hold the options that Hadoop's scripts give a client's JVM. The last one wins.
var OptionVariables = []string{"HADOOP_OPTS", "HADOOP_CLIENT_OPTS"}

// Startup is what a site's `hadoop` script does before it starts a JVM.
type Startup struct {
	text   string
	result func() outcome
}

type outcome struct{ javaHome, options string }

// A distribution's `hadoop` is a list of exports and an exec of Apache's, which reads hadoop-env.sh.
var exportLine = lazy.Pattern{Text: `(?m)^export \w+=.*$`}

const startupProgram = `envFile=$1; shift
{ for line; do eval "$line"; done; set --; [ -f "$envFile" ] && . "$envFile"; } >/dev/null
printf '%s\0%s %s' "$JAVA_HOME" "$HADOOP_OPTS" "$HADOOP_CLIENT_OPTS"`

// ReadStartup reads a `hadoop` script, which may be "", and a folder's hadoop-env.sh. They run in
// env, once, when their result is first asked for. If they fail, or take 10 s, they have set nothing.
func ReadStartup(script, confDir string, env []string) *Startup {
	envFile := filepath.Join(confDir, "hadoop-env.sh")
	exports := exportLine.Get().FindAllString(readScript(script), -1)
	s := &Startup{text: strings.Join(exports, "\n") + readScript(envFile)}
	s.result = sync.OnceValue(func() (o outcome) {
		if s.text == "" {
			return o
		}
		ctx, cancel := context.WithTimeout(context.Background(), scriptTimeout)
		defer cancel()
		command := exec.CommandContext(ctx, "/bin/bash", append([]string{"-c", startupProgram, "hadoop", envFile}, exports...)...)
		if bash, err := exec.LookPath("bash"); err == nil {
			command.Path = bash
		}
		command.Env, command.WaitDelay = append(env[:len(env):len(env)], "HADOOP_CONF_DIR="+confDir), time.Second
		out, _ := command.Output() // a script that fails has printed nothing
		o.javaHome, o.options, _ = strings.Cut(string(out), "\x00")
		return o
	})
	return s
}

func readScript(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxScriptBytes))
	return string(text)
}

// Mentions reports, without running anything, whether the scripts name a JVM property.
func (s *Startup) Mentions(name string) bool { return strings.Contains(s.text, "-D"+name+"=") }

// JavaHome is the JAVA_HOME that the scripts end with, or "".
func (s *Startup) JavaHome() string { return s.result().javaHome }

// Properties are those that the scripts give the JVM. An empty one is left out: it comes of files that
// were copied to a machine which lacks what they refer to.
func (s *Startup) Properties() map[string]string {
	properties := map[string]string{}
	for _, p := range Definitions(s.result().options) {
		if p.Value != "" {
			properties[p.Name] = p.Value
		}
	}
	return properties
}

// Definition is one -D option of a JVM.
type Definition struct{ Name, Value string }

// Definitions picks the -D options out of a JVM's, in their order.
func Definitions(options string) (all []Definition) {
	for option := range strings.FieldsSeq(options) {
		if definition, ok := strings.CutPrefix(option, "-D"); ok {
			name, value, _ := strings.Cut(definition, "=")
			all = append(all, Definition{name, value})
		}
	}
	return all
}
