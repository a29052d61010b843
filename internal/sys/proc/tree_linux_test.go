package proc

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

const ownerVariable = "PROC_TEST_OWNER"

// TestMain doubles as a process that starts a program and waits to be killed.
func TestMain(m *testing.M) {
	if os.Getenv(ownerVariable) == "" {
		AdoptOrphans()
		os.Exit(m.Run())
	}
	_, pids, err := startShell("trap '' TERM IO; sleep 600 & echo $$ $!; wait", "M=owned", 2)
	if err == nil {
		fmt.Println(pids[0], pids[1])
		time.Sleep(time.Minute)
	}
	os.Exit(1)
}

// startShell starts a script and reads the process IDs that it prints.
func startShell(script, mark string, count int) (*Process, []int, error) {
	p, err := Start(Spec{Path: Shell, Args: []string{"sh", "-c", script}, Env: append(os.Environ(), mark), Mark: mark})
	pids := make([]int, count)
	for i := 0; i < count && err == nil; i++ {
		_, err = fmt.Fscan(p.Stdout, &pids[i])
	}
	return p, pids, err
}

func alive(pid int) bool {
	s, ok := readStat(pid)
	return ok && !s.zombie
}

func TestCloseEndsDaemonsOfItsOwnProgramOnly(t *testing.T) {
	const script = `sleep 600 & echo $!; (setsid sh -c 'sleep 600 & echo $$ $!; wait' &)`
	mine, myPids, err := startShell(script, "M=1", 3)
	if err != nil {
		t.Fatal(err)
	}
	other, otherPids, err := startShell(script, "M=2", 3)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	if exit := mine.Wait(); !exit.OK() {
		t.Error(exit)
	}
	if use, _ := mine.Usage(); use.RSS == 0 {
		t.Error("the orphans' memory is not counted")
	}
	mine.Close()
	for i := range myPids {
		if alive(myPids[i]) || !alive(otherPids[i]) {
			t.Errorf("process %d: mine alive %v, the other's alive %v", i, alive(myPids[i]), alive(otherPids[i]))
		}
	}
}

func TestGrandchildrenDieWithTheOwner(t *testing.T) {
	owner := exec.Command(os.Args[0])
	owner.Env = append(os.Environ(), ownerVariable+"=1")
	stdout, err := owner.StdoutPipe()
	if err == nil {
		err = owner.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var child, grandchild int
	_, err = fmt.Fscan(stdout, &child, &grandchild)
	if err != nil || !alive(grandchild) || !slices.Contains(scanForChildren(child), grandchild) {
		t.Errorf("the grandchild is not running: %v", err)
	}
	_ = owner.Process.Kill()
	_ = owner.Wait()
	for deadline := time.Now().Add(30 * time.Second); alive(child) || alive(grandchild); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("child alive %v, grandchild alive %v", alive(child), alive(grandchild))
		}
	}
}
