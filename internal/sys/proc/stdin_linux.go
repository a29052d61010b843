package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// SeesStdin says whether this system shows how far a program has read.
const SeesStdin = true

// Unread returns how many bytes were written to Stdin and not yet read.
func (p *Process) Unread() int {
	n, err := p.Stdin.unread()
	if rest := p.stdinRest.Load(); err != nil && rest != nil {
		if conn, err := rest.SyscallConn(); err == nil {
			_ = conn.Control(func(fd uintptr) { n = unread(int(fd)) })
		}
	}
	return n
}

func (p *Pipe) unread() (n int, err error) {
	err = p.control(func(fd int) { n = unread(fd) })
	return n, err
}

func unread(pipe int) int {
	n, _ := unix.IoctlGetInt(pipe, unix.TIOCINQ)
	return n
}

// EndStdin closes Stdin. It keeps a reading end of the pipe, through which Unread still sees what is left.
func (p *Process) EndStdin() {
	_ = p.Stdin.control(func(fd int) {
		if rest, err := unix.Open(fmt.Sprint("/proc/self/fd/", fd), unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
			p.stdinRest.Store(os.NewFile(uintptr(rest), "stdin"))
		}
	})
	p.Stdin.Close()
}

// AwaitRead waits until all that was written to Stdin has been read, and reports whether that came about. It
// leaves the pipe one page, since that is writable only when it is empty, which the poller can wait for.
func (p *Process) AwaitRead() (done bool) {
	var err error
	for over := false; err == nil && !over; {
		err = p.Stdin.await(func(fd int) bool {
			p.Stdin.narrowed = p.Stdin.narrowed || p.Stdin.resize(1)
			state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
			_, pollErr := unix.Poll(state, 0)
			done = unread(fd) == 0
			over = done || state[0].Revents&unix.POLLERR != 0
			return over || !p.Stdin.narrowed || errors.Is(pollErr, unix.EINTR)
		})
		if !over {
			time.Sleep(200 * time.Microsecond)
		}
	}
	return done
}

// WidenStdin gives the pipe back the room that AwaitRead took.
func (p *Process) WidenStdin() {
	_ = p.Stdin.control(func(int) {
		p.Stdin.narrowed = false
		p.Stdin.resize(dataPipeSize)
	})
}

// Activity looks at the program and its descendants.
func (p *Process) Activity() (a Activity) {
	var stdin string
	_ = p.Stdin.control(func(fd int) { stdin = openFile(os.Getpid(), int64(fd)) })
	for pending := []int{p.pid}; len(pending) > 0; pending = pending[1:] {
		pid := pending[0]
		call, _ := os.ReadFile(procPath(pid, "syscall"))
		var number int
		var fd, buffer, size int64
		if n, _ := fmt.Sscan(string(call), &number, &fd, &buffer, &size); n == 4 && number == unix.SYS_READ {
			// It may have woken meanwhile, and given the descriptor to another file, as a shell does.
			file := openFile(pid, fd)
			if again, _ := os.ReadFile(procPath(pid, "syscall")); !bytes.Equal(again, call) {
				a.Busy = true
			} else if file == stdin {
				a.Asked = size
			} else if strings.HasPrefix(file, "pipe:") {
				a.Piped = true
			}
		}
		s, ok := readStat(pid)
		if ok && !s.zombie {
			a.Processes++
		}
		a.Busy = a.Busy || s.Runnable || s.onDisk || strings.HasPrefix(string(call), "running") || lags(pid, stdin)
		pending = append(pending, children(pid)...)
	}
	return a
}

// lags reports whether a later stage of a pipeline has input waiting.
func lags(pid int, stdin string) bool {
	if file := openFile(pid, 0); file == stdin || !strings.HasPrefix(file, "pipe:") {
		return false
	}
	fd, err := unix.Open(procPath(pid, "fd/0"), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return unread(fd) > 0
}

func openFile(pid int, fd int64) string {
	target, _ := os.Readlink(procPath(pid, fmt.Sprint("fd/", fd)))
	return target
}
