package datanode

import (
	"net"
	"syscall"
)

// wakeAfter has a read wait until so many bytes have come, or the connection has ended.
func wakeAfter(socket net.Conn, size int) {
	if tcp, ok := socket.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, size) })
		}
	}
}
