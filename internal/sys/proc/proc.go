// Package proc finds, starts, watches and ends users' programs. A program runs
// in a process group of its own, and nothing that it starts outlives it.
package proc

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// Shell runs pipelines, and scripts that have no #! line.
const Shell = "/bin/sh"

// Spec is a program to start.
type Spec struct {
	Path string
	Args []string // with the program's name first
	Dir  string
	Env  []string
	// Mark is one entry of Env that no other running program has. It tells
	// whose a process is once that has left its group and lost its parent.
	Mark string
}

// Process is a running program. Its pipes take deadlines.
type Process struct {
	Stdin, Stdout, Stderr *Pipe

	pid      int
	mark     string
	lifeline lifeline
	killed   sync.Once
	exited   chan struct{}
	exit     Exit

	stdinRest atomic.Pointer[os.File] // a reading end of Stdin, once that is closed
}

// Exit is how a program ended.
type Exit struct {
	Code   int    // -1 after a signal
	Signal string // "SIGKILL"
	CPU    time.Duration
}

// OK reports whether the program exited with status 0.
func (e Exit) OK() bool { return e.Code == 0 }

func (e Exit) String() string {
	if e.Signal != "" {
		return "killed by " + e.Signal
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// Usage is what a program and its living descendants use.
type Usage struct {
	RSS, Mapped int64 // bytes
	CPU         time.Duration
	// OnlySleep says that all that is left of it is sleep(1), which writes nothing.
	OnlySleep bool
	Runnable  bool // some process is running or waits for a core
}

// Activity is what a program and its descendants are doing at one moment.
type Activity struct {
	Processes int
	Busy      bool  // one of them is running, waits for a disk, or has yet to read what another sent it
	Asked     int64 // if one waits in a read of Stdin, the bytes that it has room for
	Piped     bool  // one waits in a read of another pipe
}

// Exited is closed when the program itself has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait returns how the program ended. Its descendants may still be running.
func (p *Process) Wait() Exit {
	<-p.exited
	return p.exit
}

// Close kills whatever is left and closes the pipes.
func (p *Process) Close() {
	p.Kill()
	p.Stdin.Close()
	p.stdinRest.Load().Close()
	p.Stdout.Close()
	p.Stderr.Close()
	p.lifeline.close()
}
