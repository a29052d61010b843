package pipeline

import (
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAProcessThatAwaitsCollectionIsGone(t *testing.T) {
	child := exec.Command("sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = child.Wait() }()
	alive := processExists(child.Process.Pid)
	_ = child.Process.Kill()
	for unix.Waitid(unix.P_PID, child.Process.Pid, nil, unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR { //nolint:errorlint
	}
	if dead := !processExists(child.Process.Pid); !alive || !dead {
		t.Errorf("alive before the kill: %t; dead after it: %t", alive, dead)
	}
}
