package datanode

import (
	"net"
	"testing"
	"time"
)

func TestLessThanABatchIsNotTakenForSilence(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	socket, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	peer, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer peer.Close()
	defer time.AfterFunc(batchPatience/10, func() { _, _ = peer.Write([]byte("a")) }).Stop()
	timed := &timedSocket{socket: socket, timeout: 20 * time.Second, due: 2 * readBatch}
	if n, err := timed.Read(make([]byte, 9)); n != 1 || err != nil {
		t.Errorf("it read %d: %v", n, err)
	}
}
