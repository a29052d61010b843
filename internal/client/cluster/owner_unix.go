//go:build unix

package cluster

import (
	"cmp"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"syscall"

	"bobbin/internal/app/binaries"
	"bobbin/job/ids"
)

// inheritedOwner is the descriptor of the owner file in a detached process.
const inheritedOwner = 3

// own names the file only once it is locked, so that nobody takes its process for dead.
func own(path string) (*os.File, error) {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = file.Close()
	}
	return file, err
}

// maxLastWords is far more than an error message.
const maxLastWords = 64 << 10

// readOwner does not trust the lock alone: a child that has yet to exec holds it a moment longer.
func readOwner(path string) (held bool, words string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, "", err
	}
	defer file.Close()
	held = syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
	text, err := io.ReadAll(io.LimitReader(file, maxLastWords))
	return held && string(text) != lastWordsOK, string(text), err
}

// OwnedByUser reports whether a local file belongs to whoever runs this process.
func OwnedByUser(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// detach hands the job and its lock to a new process, which no terminal can signal.
func detach(owner *os.File, job ids.Job, secrets map[string]string) error {
	bobbin, err := binaries.Local()
	if err != nil {
		return err
	}
	command := &exec.Cmd{
		Path: bobbin, Args: []string{"bobbin", "container", "local", job.String()},
		ExtraFiles: []*os.File{owner}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	stdin, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	err = cmp.Or(gob.NewEncoder(stdin).Encode(secrets), stdin.Close())
	go func() { _ = command.Wait() }() // so that a program that goes on is left no zombie
	return err
}

// inheritOwner keeps the lock from the user's programs, which could outlive the job with it.
func inheritOwner() *os.File {
	syscall.CloseOnExec(inheritedOwner)
	return os.NewFile(inheritedOwner, ownerName)
}
