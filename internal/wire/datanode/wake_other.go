//go:build !linux

package datanode

import "net"

func wakeAfter(net.Conn, int) {}
