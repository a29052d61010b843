//go:build unix

package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// CanStart says why no program can be started on this system, if that is so.
func CanStart() error { return nil }

// IsBrokenPipe reports whether a write failed because its reader has gone.
func IsBrokenPipe(err error) bool { return errors.Is(err, unix.EPIPE) }

// Start starts a program, which must be closed.
func Start(spec Spec) (*Process, error) {
	var ours []*Pipe
	var theirs []uintptr
	defer func() {
		for _, fd := range theirs {
			unix.Close(int(fd))
		}
	}()
	fail := func(err error) (*Process, error) {
		for _, f := range ours {
			f.Close()
		}
		return nil, err
	}
	for stream, name := range []string{"stdin", "stdout", "stderr"} {
		their, our, err := newPipe(stream != 2)
		if err != nil {
			return fail(os.NewSyscallError("pipe", err))
		}
		if stream != 0 {
			their, our = our, their
		}
		theirs = append(theirs, uintptr(their))
		end, err := ourEnd(our, name, stream == 0)
		if err != nil {
			return fail(err)
		}
		ours = append(ours, end)
	}
	pid, err := launch(spec, &syscall.ProcAttr{Dir: spec.Dir, Env: spec.Env, Files: theirs})
	if err != nil {
		return fail(err)
	}
	p := &Process{
		Stdin: ours[0], Stdout: ours[1], Stderr: ours[2],
		pid: pid, mark: spec.Mark, lifeline: newLifeline(pid), exited: make(chan struct{}),
	}
	go p.reap()
	return p, nil
}

func launch(spec Spec, attr *syscall.ProcAttr) (int, error) {
	pid, err := forkExec(spec, attr)
	// A file that was just written stays busy while a concurrent fork holds a
	// copy of its descriptor.
	for pause := time.Millisecond; errors.Is(err, unix.ETXTBSY) && pause < time.Second; pause *= 2 {
		time.Sleep(pause)
		pid, err = forkExec(spec, attr)
	}
	// As Java does, leave a script without a #! line to the shell.
	if errors.Is(err, unix.ENOEXEC) && !bytes.Contains(firstLine(spec.Path), []byte{0}) {
		spec.Path, spec.Args = Shell, append([]string{Shell, spec.Path}, spec.Args[1:]...)
		return forkExec(spec, attr)
	}
	return pid, err
}

func (p *Process) reap() {
	defer close(p.exited)
	defer forgetLeader(p.pid)
	awaitExit(p.pid)
	var status unix.WaitStatus
	var usage unix.Rusage
	_, err := unix.Wait4(p.pid, &status, 0, &usage)
	for errors.Is(err, unix.EINTR) {
		_, err = unix.Wait4(p.pid, &status, 0, &usage)
	}
	p.exit = Exit{Code: status.ExitStatus(), CPU: time.Duration(usage.Utime.Nano() + usage.Stime.Nano())}
	if err != nil {
		p.exit.Code = -1
	} else if status.Signaled() {
		p.exit.Signal = SignalName(int(status.Signal()))
	}
}

// SignalName returns a name such as "SIGKILL".
func SignalName(number int) string {
	if name := unix.SignalName(syscall.Signal(number)); name != "" {
		return name
	}
	return "signal " + strconv.Itoa(number)
}

// Kill ends the program and its descendants. It may be called again.
func (p *Process) Kill() {
	p.killed.Do(func() {
		_ = unix.Kill(-p.pid, unix.SIGKILL)
		p.killStrays()
	})
}
