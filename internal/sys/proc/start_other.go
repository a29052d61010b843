//go:build unix && !linux

package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func newPipe(bool) (read, write int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var fds [2]int
	if err := unix.Pipe(fds[:]); err != nil {
		return 0, 0, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return fds[0], fds[1], nil
}

func ourEnd(fd int, name string, _ bool) (*Pipe, error) {
	_ = unix.SetNonblock(fd, true) // so that it takes deadlines; this cannot fail on a new pipe
	return os.NewFile(uintptr(fd), name), nil
}

func forkExec(spec Spec, attr *syscall.ProcAttr) (int, error) {
	attr.Sys = &syscall.SysProcAttr{Setpgid: true}
	return syscall.ForkExec(spec.Path, spec.Args, attr)
}

func awaitExit(int) {}

func newLifeline(int) lifeline { return lifeline{} }

func forgetLeader(int) {}

func (p *Process) killStrays() {}
