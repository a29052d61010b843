// Package hadoopcmd finds Hadoop's own programs, for what bobbin passes on to them.
package hadoopcmd

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Find returns the first program of that name on PATH that is not a bobbin, or "".
func Find(name string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err == nil && filepath.IsAbs(path) && !isBobbin(path) {
			return path
		}
	}
	return ""
}

func isBobbin(program string) bool {
	info, err := buildinfo.ReadFile(program)
	return err == nil && info.Main.Path == "bobbin"
}

// IsBobbinsHome reports whether a folder such as HADOOP_HOME holds bobbin in place of Hadoop.
func IsBobbinsHome(dir string) bool {
	program, err := exec.LookPath(filepath.Join(dir, "bin", "hadoop"))
	return dir != "" && err == nil && isBobbin(program)
}

// HomeVariables name the folders of a Hadoop.
var HomeVariables = []string{"HADOOP_MAPRED_HOME", "HADOOP_HOME", "HADOOP_COMMON_HOME", "HADOOP_YARN_HOME", "HADOOP_HDFS_HOME", "HADOOP_PREFIX"}

// Environ is this process's environment less the homes that are bobbin's, where Hadoop's scripts would
// look for their other parts.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, dir, _ := strings.Cut(variable, "=")
		return slices.Contains(HomeVariables, name) && IsBobbinsHome(dir)
	})
}

// passedOn holds the arguments that a bobbin above this process passed on.
const passedOn = "BOBBIN_PASSED_ON"

// Command prepares to run a program that Find returned.
func Command(path string, args []string) *exec.Cmd {
	command := exec.Command(path, args...)
	command.Env = append(Environ(), passedOn+"="+mark(args))
	return command
}

// CameBack reports whether these very arguments were passed on to what proved to be a script
// around bobbin. Passing them on again would never end.
func CameBack(args []string) bool { return os.Getenv(passedOn) == mark(args) }

func mark(args []string) string {
	text := "[" + strings.Join(args, " ")
	return text[:min(len(text), 4096)]
}
