package proc

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// awaitExit waits in Go's poller, because a goroutine that blocks in wait4 keeps its processor from
// the program's pipes for a while. It returns at once on a kernel before 5.10.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	handle := os.NewFile(uintptr(fd), "pidfd")
	defer handle.Close()
	if conn, err := handle.SyscallConn(); err == nil {
		_ = conn.Read(func(uintptr) (done bool) {
			return !errors.Is(unix.Waitid(unix.P_PIDFD, fd, nil, unix.WEXITED|unix.WNOWAIT, nil), unix.EAGAIN)
		})
	}
}

func forkExec(spec Spec, attr *syscall.ProcAttr) (int, error) {
	attr.Sys = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL}
	starting.RLock()
	defer starting.RUnlock()
	pid, err := syscall.ForkExec(spec.Path, spec.Args, attr)
	if err == nil {
		leaders.Store(pid, true)
	}
	return pid, err
}

// Splice passes up to size bytes of a file to Stdin without copying them, and
// returns how many. Whatever stops it is left for a plain write to report.
func (p *Process) Splice(file *os.File, offset int64, size int) (sent int) {
	sent, _ = p.Stdin.move(func() (int, error) {
		n, err := unix.Splice(int(file.Fd()), &offset, p.Stdin.fd, nil, size, unix.SPLICE_F_NONBLOCK)
		return max(int(n), 0), err
	})
	return sent
}

// lifeline makes the kernel kill a process group when this process dies, even
// of SIGKILL; Pdeathsig reaches only the leader. It is a pipe of which we hold
// both ends. Each is set to send SIGKILL to the group when the other closes.
// It can name the group only once the program runs, so Start sets it before any input.
type lifeline []int

func newLifeline(group int) lifeline {
	read, write, err := newPipe(false)
	if err != nil {
		return nil
	}
	ends := lifeline{read, write}
	for _, fd := range ends {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETOWN, -group)
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETSIG, int(unix.SIGKILL))
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_ASYNC)
	}
	return ends
}

func (l *lifeline) close() {
	for _, fd := range *l {
		unix.Close(fd)
	}
	*l = nil
}
