package proc

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// dataPipeSize cuts the switches between bobbin and a program. It is small
// enough for a hundred programs to stay under a user's quota of pipe memory.
const dataPipeSize = 256 << 10

func newPipe(forData bool) (read, write int, err error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return 0, 0, err
	}
	if forData {
		_, _ = unix.FcntlInt(uintptr(fds[0]), unix.F_SETPIPE_SZ, dataPipeSize)
	}
	return fds[0], fds[1], nil
}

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
	conn, err := p.Stdin.SyscallConn()
	if err != nil {
		return 0
	}
	_ = conn.Write(func(pipe uintptr) (done bool) {
		n, err := unix.Splice(int(file.Fd()), &offset, int(pipe), nil, size, unix.SPLICE_F_NONBLOCK)
		sent = max(int(n), 0)
		return !errors.Is(err, unix.EAGAIN)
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
