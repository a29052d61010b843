package job_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/job"
)

// home holds all that the tests write. bobbin is there too, and on PATH.
var home, project string

func TestMain(m *testing.M) {
	home, project = must(os.MkdirTemp("", "bobbin-job-")), must(filepath.Abs(".."))
	build := exec.Command("go", "build", "-o", filepath.Join(home, "bin", "bobbin"), "../cmd/bobbin")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())
	check(os.Setenv("PATH", filepath.Join(home, "bin")+string(os.PathListSeparator)+os.Getenv("PATH")))
	status := m.Run()
	check(os.RemoveAll(home))
	os.Exit(status)
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// inNewFolder gives an example a working folder with the file fruit.txt, and no earlier jobs.
func inNewFolder() {
	dir := must(os.MkdirTemp(home, ""))
	check(os.Chdir(dir))
	check(os.Setenv("XDG_STATE_HOME", dir))
	check(os.WriteFile("fruit.txt", []byte("pear\napple\npear\n"), 0o600))
}

// newClient returns one for local mode, in a new folder.
func newClient() *job.Client {
	inNewFolder()
	return must(job.Open(conf.New()))
}

// withMapper is a job from fruit.txt to out.
func withMapper(client *job.Client, mapper string) *conf.Job {
	return must(client.Parse("-input", "fruit.txt", "-output", "out", "-mapper", mapper, "-numReduceTasks", "0"))
}

func printFile(name string) {
	for line := range strings.Lines(string(must(os.ReadFile(name)))) {
		fmt.Println(strings.TrimSpace(line))
	}
}
