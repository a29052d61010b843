// Package standin is bobbin under the names hadoop, hdfs, mapred and yarn.
package standin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bobbin/conf"
	"bobbin/internal/cli/exit"
	"bobbin/internal/cli/jobshell"
	"bobbin/internal/sys/hadoopcmd"
)

// hadoopVersion is the release whose behaviour bobbin matches. mrjob reads it.
const hadoopVersion = "3.4.2"

// Name returns hadoop, hdfs, mapred or yarn if the program was started under that name.
func Name(program string) (string, bool) {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe")
	return name, slices.Contains([]string{"hadoop", "hdfs", "mapred", "yarn"}, name)
}

// Bobbin is the commands that stand in for Hadoop's.
type Bobbin struct {
	Version               string
	Streaming, FileSystem func(ctx context.Context, args []string) error
}

// A call is one command line.
type call struct {
	Bobbin
	ctx   context.Context
	name  string
	typed []string
	args  []string // after the verb
	taken []string // the verbs, for a message
}

// verbs is all that bobbin does under Hadoop's names. Anything else is passed on.
var verbs = []struct {
	spellings []string
	shown     string
	run       func(call) error
}{
	{[]string{"hadoop jar", "yarn jar"}, "hadoop jar hadoop-streaming*.jar", call.jar},
	{[]string{"hadoop fs", "hadoop dfs", "hdfs dfs"}, "hadoop fs, hdfs dfs", func(c call) error { return c.FileSystem(c.ctx, c.args) }},
	{[]string{"hdfs getconf"}, "hdfs getconf", call.getconf},
	{[]string{"hadoop version", "hdfs version", "mapred version", "yarn version"}, "hadoop version", call.version},
	{[]string{"mapred streaming", "hadoop streaming"}, "mapred streaming", func(c call) error { return c.Streaming(c.ctx, c.args) }},
	{[]string{"mapred job", "hadoop job"}, "mapred job", withJobShell(jobshell.Shell.Job)},
	{[]string{"yarn application", "yarn app"}, "yarn application", withJobShell(jobshell.Shell.Application)},
	{[]string{"yarn logs"}, "yarn logs", withJobShell(jobshell.Shell.Logs)},
}

// scriptOptions come before the verb, and each sets a variable.
var scriptOptions = map[string]string{"--config": "HADOOP_CONF_DIR", "--loglevel": "HADOOP_LOGLEVEL"}

// Run does what the script of that name would. program is the path or name that it was started by.
func (b Bobbin) Run(ctx context.Context, program string, typed []string) error {
	name, _ := Name(program)
	c, args := call{Bobbin: b, ctx: ctx, name: name, typed: typed}, typed
	for ; len(args) > 1 && scriptOptions[args[0]] != ""; args = args[2:] {
		if err := os.Setenv(scriptOptions[args[0]], args[1]); err != nil {
			return err
		}
	}
	if err := useRealSite(program); err != nil {
		return err
	}
	run := call.lack
	for _, verb := range verbs {
		if c.taken = append(c.taken, verb.shown); len(args) > 0 && slices.Contains(verb.spellings, name+" "+args[0]) {
			run, c.args = verb.run, args[1:]
		}
	}
	err := run(c)
	if errors.As(err, new(*exit.LackError)) {
		return c.passOn(err)
	}
	return err
}

// lack says that bobbin does not have this command.
func (c call) lack() error {
	return &exit.LackError{What: "`" + strings.Join(append([]string{c.name}, c.typed[:min(len(c.typed), 2)]...), " ") + "`"}
}

func (c call) version() error {
	fmt.Printf("Hadoop %s\nbobbin %s, standing in for Hadoop\n", hadoopVersion, c.Version)
	return nil
}

// useRealSite lets a script go on with the site's files that Hadoop's script would find from its own
// place, if nothing else names any. Without them `hadoop fs -rm` would work on the local disk.
func useRealSite(program string) error {
	if os.Getenv("HADOOP_CONF_DIR") != "" || conf.HasSite(os.Getenv) {
		return nil
	}
	typed, _ := exec.LookPath(program)
	genuine, _ := filepath.EvalSymlinks(hadoopcmd.Find("hadoop"))
	for _, script := range []string{typed, genuine} {
		dir, _ := filepath.Abs(filepath.Join(script, "..", "..", "etc", "hadoop"))
		if _, err := os.Stat(filepath.Join(dir, "core-site.xml")); err == nil && filepath.Base(filepath.Dir(script)) == "bin" {
			return os.Setenv("HADOOP_CONF_DIR", dir)
		}
	}
	return nil
}

// passOn gives the command to the real program of that name.
func (c call) passOn(lack error) error {
	ctx, name, args := c.ctx, c.name, c.typed
	program := hadoopcmd.Find(name)
	if program == "" || hadoopcmd.CameBack(args) {
		return &exit.Error{Status: exit.Lacking, Err: fmt.Errorf(
			"%w, and there is no real `%s` on PATH to pass it to. Under Hadoop's names bobbin takes: %s", lack, name, strings.Join(c.taken, ", "))}
	}
	command := hadoopcmd.Command(program, args)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := command.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = command.Process.Signal(syscall.SIGTERM) })()
	err := command.Wait()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		return &exit.Error{Status: ended.ExitCode() & 0xff}
	}
	return err
}
