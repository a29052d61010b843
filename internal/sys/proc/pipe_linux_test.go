package proc

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"testing"
	"time"
)

func startScript(t *testing.T, script string) *Process {
	p, err := Start(Spec{Path: Shell, Args: []string{Shell, "-c", script}, Env: os.Environ()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func TestSmallMovesLoseNothing(t *testing.T) {
	p, sent := startScript(t, "exec dd bs=500"), make([]byte, 4*largePipeSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	written := make(chan error)
	go func() {
		_, err := p.Stdin.Write(sent)
		written <- errors.Join(err, p.Stdin.Close())
	}()
	got, err := io.ReadAll(p.Stdout)
	if err = errors.Join(err, <-written); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("%d bytes of %d came back: %v", len(got), len(sent), err)
	}
	if p.Close(); len(largePipes) > 0 {
		t.Error("a closed pipe still counts as a large one")
	}
}

func TestWhatEndsANap(t *testing.T) {
	p, buffer := startScript(t, "read word; echo $word; read word"), make([]byte, 9)
	readInNap := func(meanwhile func()) (string, error) {
		p.Stdout.moved, p.Stdout.nap = 1, maxNap
		defer time.AfterFunc(maxNap/4, meanwhile).Stop()
		n, err := p.Stdout.Read(buffer)
		return string(buffer[:n]), err
	}
	if got, err := readInNap(func() { _, _ = io.WriteString(p.Stdin, "hello\n") }); got != "hello\n" || err != nil {
		t.Errorf("its time: %q, %v", got, err)
	}
	if _, err := readInNap(func() { _ = p.Stdout.SetDeadline(time.Now()) }); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a deadline: %v", err)
	}
	_ = p.Stdout.SetDeadline(time.Time{})
	if _, err := readInNap(func() { p.Stdin.Close() }); !errors.Is(err, io.EOF) {
		t.Errorf("the program's end: %v", err)
	}
}

func TestCloseEndsANap(t *testing.T) {
	p := startScript(t, "read word")
	p.Stdout.moved, p.Stdout.nap = 1, maxNap
	closed := make(chan error)
	time.AfterFunc(maxNap/4, func() { closed <- p.Stdout.Close() })
	if _, err := p.Stdout.Read(make([]byte, 9)); err == nil || errors.Is(err, io.EOF) {
		t.Errorf("the read gave %v", err)
	}
	if err := <-closed; err != nil {
		t.Error(err)
	}
}
