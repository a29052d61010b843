package handover

import (
	"bufio"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/sys/hadoopcmd"
	"bobbin/internal/sys/proc"
)

// running is a Java program whose stderr is being read.
type running struct {
	process *proc.Process
	lines   chan string // closed when the program has ended
}

// start runs a program that ends with this process at the latest.
func start(spec proc.Spec, stdout io.Writer) (*running, error) {
	process, err := proc.Start(spec)
	if err != nil {
		return nil, err
	}
	_ = process.Stdin.Close() // nothing was written
	r := &running{process: process, lines: make(chan string, 64)}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(stdout, process.Stdout) // it ends when the pipe is closed
	}()
	go func() {
		<-process.Exited()
		process.Kill() // whatever it left behind would hold the pipes open
		deadline := time.Now().Add(10 * time.Second)
		_, _ = process.Stdout.SetDeadline(deadline), process.Stderr.SetDeadline(deadline)
	}()
	go func() {
		defer close(r.lines)
		// ReadLine gives a longer line in pieces.
		for reader := bufio.NewReaderSize(process.Stderr, maxKeptBytes); ; {
			line, _, err := reader.ReadLine()
			if err != nil {
				break
			}
			r.lines <- string(line)
		}
		<-process.Exited()
		<-copied
	}()
	return r, nil
}

// stop ends the program if need be, and says how it ended.
func (r *running) stop() proc.Exit {
	r.process.Kill()
	for range r.lines { //nolint:revive // drains
	}
	defer r.process.Close()
	return r.process.Wait()
}

// environment is this process's, less a gateway's login, with the given entries in place of any of the same name.
func environment(entries ...string) []string {
	env := slices.DeleteFunc(hadoopcmd.Environ(), func(old string) bool {
		name, _, _ := strings.Cut(old, "=")
		return conf.IsGatewayLogin(name) || slices.ContainsFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	})
	return append(env, entries...)
}

// utf8Locale names a locale of this node's in which Java reads its arguments as UTF-8.
func utf8Locale() string {
	if found, _ := filepath.Glob("/usr/lib/locale/C.[uU][tT][fF]*"); len(found) > 0 {
		return "C.UTF-8"
	}
	return "en_US.UTF-8"
}
