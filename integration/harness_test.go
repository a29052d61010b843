//go:build integration

package integration

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// commandTimeout turns a hang into a failure that shows the command's output.
const commandTimeout = 6 * time.Minute

var (
	clusterScript string // absolute, so that a command may run in any folder
	projectRoot   string
	buildFolder   string
)

func TestMain(m *testing.M) {
	if os.Args[0] == laptopRole {
		if err := holdLaptop(os.Args[1], os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	var err error
	if projectRoot, err = filepath.Abs(".."); err == nil {
		buildFolder, err = os.MkdirTemp("", "bobbin-integration-")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	clusterScript = filepath.Join(projectRoot, "integration", "cluster")
	// No program under test may ask a cloud's metadata address for credentials. Nothing listens on this port.
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Setenv("GCE_METADATA_HOST", "127.0.0.1:22999")
	// `bobbin job list` would show the developer's own local jobs, and try to finish them.
	os.Setenv("XDG_STATE_HOME", filepath.Join(buildFolder, "state"))
	status := m.Run()
	if err := errors.Join(stopOwnCluster(), stopOwnStores(), os.RemoveAll(buildFolder)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// noPackagedSite keeps this machine's /etc/hadoop/conf, if it has one, out of the tests.
const noPackagedSite = "-X bobbin/conf.PackagedSiteDir="

var buildBobbin = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(buildFolder, "bobbin")
	build := exec.Command("go", "build", "-trimpath", "-ldflags", noPackagedSite, "-o", binary, "./cmd/bobbin")
	build.Dir = projectRoot
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building bobbin: %w\n%s", err, out)
	}
	return binary, nil
})

// bobbinBinary returns the path of the static binary, built on first use.
func bobbinBinary(t testing.TB) string {
	t.Helper()
	binary, err := buildBobbin()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// localEnv is this process's environment less all that would lead to a cluster.
func localEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "HADOOP_") || strings.HasPrefix(name, "YARN_") ||
			strings.HasPrefix(name, "KRB5") || strings.HasPrefix(name, "BOBBIN_GATEWAY") || name == "BOBBIN_KEYTAB" || name == "BOBBIN_PRINCIPAL"
	})
}

// localBobbin runs bobbin with no cluster configured.
func localBobbin(t testing.TB, args ...string) outcome {
	t.Helper()
	return invocation{Env: localEnv()}.Run(t, bobbinBinary(t), args...)
}

// localStock runs the stock streaming jar in Hadoop's local mode.
func localStock(t testing.TB, args ...string) outcome {
	t.Helper()
	return invocation{Env: localEnv()}.Run(t, clusterScript, append([]string{"--local", "streaming"}, args...)...)
}

// javaClasspath returns the class path of Hadoop's jars, and fetches them if need be.
func javaClasspath(t testing.TB) string {
	t.Helper()
	return strings.TrimSpace(invocation{}.Run(t, clusterScript, "classpath").OK(t).Stdout)
}

// An invocation says how to run a program. Zero fields mean this process's
// folder and environment, and no input. Of two entries for a name, the later counts.
type invocation struct {
	Dir   string
	Env   []string
	Stdin string
}

// Run runs a program to its end. Any exit status is an outcome, not a test failure.
func (in invocation) Run(t testing.TB, program string, args ...string) outcome {
	t.Helper()
	return in.Start(t, program, args...).Wait(t)
}

// Start starts a program, which is ended with the test at the latest.
func (in invocation) Start(t testing.TB, program string, args ...string) *runningProgram {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	p := &runningProgram{cmd: exec.CommandContext(ctx, program, args...), done: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdin = in.Dir, in.Env, strings.NewReader(in.Stdin)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	// SIGTERM first, so that a client takes its job off the cluster.
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(syscall.SIGTERM) }
	p.cmd.WaitDelay = 15 * time.Second
	if err := p.cmd.Start(); err != nil {
		cancel()
		t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // the status is read from ProcessState
		p.timedOut = errors.Is(ctx.Err(), context.DeadlineExceeded)
	}()
	t.Cleanup(func() {
		cancel()
		<-p.done
	})
	return p
}

type runningProgram struct {
	cmd            *exec.Cmd
	stdout, stderr liveOutput
	done           chan struct{}
	timedOut       bool
}

// Wait returns when the program has ended.
func (p *runningProgram) Wait(t testing.TB) outcome {
	t.Helper()
	<-p.done
	out := outcome{Command: p.cmd.String(), Status: p.cmd.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.Stderr()}
	if p.timedOut {
		t.Fatalf("no end after %v: %v", commandTimeout, out)
	}
	return out
}

// Stderr returns what the program has written there so far.
func (p *runningProgram) Stderr() string { return p.stderr.String() }

// Ended reports whether Wait would return at once.
func (p *runningProgram) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// AwaitStderr returns once the program has written text there.
func (p *runningProgram) AwaitStderr(t testing.TB, text string) {
	t.Helper()
	for !p.Ended() && !strings.Contains(p.Stderr(), text) {
		time.Sleep(50 * time.Millisecond)
	}
	if !strings.Contains(p.Stderr(), text) {
		t.Fatalf("ended without writing %q: %v", text, p.Wait(t))
	}
}

func (p *runningProgram) Signal(t testing.TB, signal os.Signal) {
	t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		t.Fatalf("%v: %v\n%s", p.cmd, err, p.Stderr())
	}
}

// An outcome is how a program ended. Status is -1 if a signal ended it.
type outcome struct {
	Command        string
	Status         int
	Stdout, Stderr string
}

func (o outcome) String() string {
	return fmt.Sprintf("%s\nexit status %d\nstdout:\n%s\nstderr:\n%s", o.Command, o.Status, o.Stdout, o.Stderr)
}

// OK fails the test unless the program succeeded.
func (o outcome) OK(t testing.TB) outcome {
	t.Helper()
	if o.Status != 0 {
		t.Fatal(o)
	}
	return o
}

// liveOutput can be read while a program writes to it.
type liveOutput struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *liveOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *liveOutput) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// awaitCondition polls until condition holds, and fails the test after two minutes.
func awaitCondition(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
