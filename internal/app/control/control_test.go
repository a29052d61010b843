package control

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"sync"
	"testing"
)

// serve answers each Hello with an order that holds the same text.
func serve(t *testing.T, secret string) (address string, greeted chan string) {
	listener, err := Listen("127.0.0.1:0", []byte(secret))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	greeted = make(chan string, 10)
	go listener.Serve(t.Context(), func(worker *Worker) {
		if report, err := worker.Receive(); err == nil {
			greeted <- report.Hello.Worker
			worker.Send(Order{Spec: []byte(report.Hello.Worker)})
		}
	})
	return listener.Addr().String(), greeted
}

func greet(t *testing.T, address, secret, text string) (string, error) {
	master, err := Dial(t.Context(), address, []byte(secret))
	if err != nil {
		return "", err
	}
	defer master.Close()
	master.Send(Report{Hello: &Hello{Worker: text}})
	order, err := master.Receive()
	return string(order.Spec), err
}

func TestTheMasterRefusesAnyoneWithoutTheSecret(t *testing.T) {
	address, greeted := serve(t, "right")
	if _, err := greet(t, address, "wrong", "stranger"); err == nil {
		t.Error("a worker of another job got an order")
	}
	plain, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer plain.Close()
	_ = gob.NewEncoder(plain).Encode(Report{Hello: &Hello{Worker: "stranger"}})
	_, _ = io.Copy(io.Discard, plain)

	// A peer that does not care who the master is must still prove itself.
	config, _ := tlsConfig([]byte("wrong"))
	config.VerifyConnection = nil
	careless, err := dialWith(t.Context(), address, config)
	if err == nil {
		careless.Send(Report{Hello: &Hello{Worker: "stranger"}})
		_, err = careless.Receive()
	}
	if err == nil {
		t.Error("a peer with another key got an order")
	}

	if got, err := greet(t, address, "right", "worker"); got != "worker" || err != nil {
		t.Fatal(got, err)
	}
	if first := <-greeted; first != "worker" {
		t.Fatalf("the master heard from %q", first)
	}
}

func TestNothingTravelsInClear(t *testing.T) {
	const marker = "/user/alice/marker-path"
	address, _ := serve(t, "secret")
	tap, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer tap.Close()
	var up, down bytes.Buffer
	var copying sync.WaitGroup
	copying.Go(func() {
		worker, _ := tap.Accept()
		master, _ := net.Dial("tcp", address)
		copying.Go(func() { _, _ = io.Copy(io.MultiWriter(&down, worker), master) })
		_, _ = io.Copy(io.MultiWriter(&up, master), worker)
		_ = master.Close()
	})
	if got, err := greet(t, tap.Addr().String(), "secret", marker); got != marker || err != nil {
		t.Fatal(got, err)
	}
	copying.Wait()
	for _, seen := range [][]byte{up.Bytes(), down.Bytes()} {
		if len(seen) == 0 || bytes.Contains(seen, []byte("marker-path")) || bytes.Contains(seen, []byte("secret")) {
			t.Errorf("the wire carried %q", seen)
		}
	}
}

func TestAPipeDeliversInOrderAndThenEnds(t *testing.T) {
	worker, master := Pipe()
	worker.Send(Order{Spec: []byte("a")})
	worker.Send(Order{Spec: []byte("b")})
	worker.Close()
	first, _ := master.Receive()
	second, _ := master.Receive()
	if _, err := master.Receive(); string(first.Spec) != "a" || string(second.Spec) != "b" || !errors.Is(err, io.EOF) {
		t.Fatal(first, second, err)
	}
}
