package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// Backlog says whether Stdin is open with nothing in it, and whether Stdout holds what has not been read.
func (p *Process) Backlog() (starved, unheard bool) {
	in, open := inPipe(p.Stdin)
	out, _ := inPipe(p.Stdout)
	return open && in == 0, out > 0
}

func inPipe(end *os.File) (n int, open bool) {
	conn, err := end.SyscallConn()
	if err == nil {
		err = conn.Control(func(fd uintptr) { n, _ = unix.IoctlGetInt(int(fd), unix.TIOCINQ) })
	}
	return n, err == nil
}
