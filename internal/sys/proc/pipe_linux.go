package proc

import (
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// dataPipeSize cuts the switches between bobbin and a program. It is small
	// enough for a hundred programs to stay under a user's quota of pipe memory.
	dataPipeSize = 256 << 10
	// A busy pipe grows to largePipeSize. For the quota's sake only so many of a process do, and none on a
	// machine with more cores than that, since each core may have a container.
	largePipeSize, maxLargePipes = 1 << 20, 16

	// A nap that would be shorter than minNap is not taken, so a short program meets none.
	minNap, maxNap = 64 * time.Microsecond, 8 * time.Millisecond
)

var largePipes = make(chan struct{}, maxLargePipes)

// Pipe is our end of one of a program's streams, with the methods of an os.File.
//
// Most programs read and write a few kilobytes at a time, and to wake us for each costs both sides more than
// the bytes do. So a Pipe that has moved little takes a nap, in which only the closing of the other end wakes
// it. Go's poller cannot stop listening, so it watches an epoll set of ours that holds the pipe and a timer.
type Pipe struct {
	name  string
	fd    int
	ready uint32 // the event that lets it move on

	set  *os.File // has the deadline, and keeps fd open while that is in use
	conn syscall.RawConn

	pausing sync.Mutex // orders what a pause acquires before a Close from another goroutine

	size     int  // as the kernel has it
	narrowed bool // to one page
	large    bool
	total    int64

	timer   int // -1 until the first nap
	napping bool
	nap     time.Duration
	moved   int // since the last wait
}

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

// ourEnd takes over fd, even if it fails.
func ourEnd(fd int, name string, writes bool) (*Pipe, error) {
	p := &Pipe{name: name, fd: fd, ready: unix.EPOLLIN, timer: -1}
	if writes {
		p.ready = unix.EPOLLOUT
	}
	set, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		unix.Close(fd)
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	// These cannot fail on new descriptors.
	p.size, _ = unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0)
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_NONBLOCK)
	_, _ = unix.FcntlInt(uintptr(set), unix.F_SETFL, unix.O_NONBLOCK)
	err = unix.EpollCtl(set, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: p.ready})
	p.set = os.NewFile(uintptr(set), name)
	if p.conn, _ = p.set.SyscallConn(); err != nil {
		p.Close()
		return nil, os.NewSyscallError("epoll_ctl", err)
	}
	return p, nil
}

func (p *Pipe) Read(b []byte) (int, error) {
	n, err := p.transfer(unix.SYS_READ, b)
	if n == 0 && err == nil && len(b) > 0 {
		err = io.EOF
	}
	return n, err
}

func (p *Pipe) Write(b []byte) (written int, err error) {
	for written < len(b) && err == nil {
		var n int
		n, err = p.transfer(unix.SYS_WRITE, b[written:])
		written += n
	}
	return written, err
}

// transfer tells the scheduler nothing of a call that cannot block, or that would wake a thread to stand in.
func (p *Pipe) transfer(call uintptr, b []byte) (int, error) {
	return p.move(func() (int, error) {
		n, _, errno := unix.RawSyscall(call, uintptr(p.fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
		if errno != 0 {
			return 0, errno
		}
		return int(n), nil
	})
}

// move calls try until the pipe lets it through.
func (p *Pipe) move(try func() (int, error)) (n int, err error) {
	waitErr := p.conn.Read(func(set uintptr) (done bool) {
		for n, err = try(); errors.Is(err, unix.EAGAIN); n, err = try() {
			// The set may keep quiet about what came before it listened again.
			wasNapping := p.napping
			if p.pause(int(set)); p.napping || !wasNapping {
				return false
			}
		}
		p.moved += n
		return true
	})
	if waitErr != nil {
		n, err = 0, waitErr
	}
	if err != nil {
		return n, &os.PathError{Op: "use", Path: p.name, Err: err}
	}
	return n, nil
}

// pause chooses what ends the coming wait. It aims for naps in which the program moves a quarter of the pipe.
func (p *Pipe) pause(set int) {
	p.pausing.Lock()
	defer p.pausing.Unlock()
	switch {
	case p.moved > p.size/2:
		p.nap /= 4
	case p.moved > p.size*3/8:
		p.nap /= 2
	case p.moved > 0 && p.moved < p.size*3/16:
		p.nap = min(2*p.nap+time.Microsecond, maxNap)
	}
	if p.total += int64(p.moved); p.total > 2*dataPipeSize && !p.large && !p.narrowed && runtime.NumCPU() <= maxLargePipes {
		select {
		case largePipes <- struct{}{}:
			p.large = true
			p.resize(largePipeSize)
		default:
		}
	}
	// After a nap for nothing the program may be idle for long.
	p.listen(set, p.moved == 0 || p.nap < minNap || !p.setTimer(set))
	p.moved = 0
}

func (p *Pipe) resize(size int) (ok bool) {
	size, err := unix.FcntlInt(uintptr(p.fd), unix.F_SETPIPE_SZ, size)
	if err == nil {
		p.size = size
	}
	return err == nil
}

func (p *Pipe) listen(set int, on bool) {
	if p.napping == on {
		var event unix.EpollEvent
		if p.napping = !on; on {
			event.Events = p.ready
		}
		_ = unix.EpollCtl(set, unix.EPOLL_CTL_MOD, p.fd, &event) // it is in the set, so this cannot fail
	}
}

func (p *Pipe) setTimer(set int) (ok bool) {
	if p.timer < 0 {
		timer, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC)
		if err != nil {
			return false
		}
		if unix.EpollCtl(set, unix.EPOLL_CTL_ADD, timer, &unix.EpollEvent{Events: unix.EPOLLIN}) != nil {
			unix.Close(timer)
			return false
		}
		p.timer = timer
	}
	return unix.TimerfdSettime(p.timer, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(p.nap))}, nil) == nil
}

// await calls done at once, and then whenever the pipe may have become ready, until it returns true.
func (p *Pipe) await(done func(fd int) bool) error {
	return p.conn.Read(func(set uintptr) bool {
		p.listen(int(set), true)
		return done(p.fd)
	})
}

// control lends the descriptor, unless the pipe is closed.
func (p *Pipe) control(do func(fd int)) error { return p.conn.Control(func(uintptr) { do(p.fd) }) }

// SetDeadline is as for an os.File.
func (p *Pipe) SetDeadline(t time.Time) error { return p.set.SetReadDeadline(t) }

// Close ends a Read or Write that is waiting.
func (p *Pipe) Close() error {
	if err := p.set.Close(); err != nil {
		return err
	}
	p.pausing.Lock()
	defer p.pausing.Unlock()
	if p.timer >= 0 {
		unix.Close(p.timer)
	}
	if p.large {
		<-largePipes
	}
	return unix.Close(p.fd)
}
