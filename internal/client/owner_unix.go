//go:build unix

package client

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"bobbin/hdfsio"
	"bobbin/internal/outcome/history"
)

// A local job's process holds a lock on a file with its process ID. The lock goes when the process
// does, however it ends, so the ID is never taken for another process's.
func ownerPath(folder history.Folder) string {
	return filepath.Join(hdfsio.LocalPath(folder.Dir), "owner")
}

// inheritedOwner is the descriptor of that file in a detached process.
const inheritedOwner = 3

func own(folder history.Folder) (*os.File, error) {
	file, err := os.OpenFile(ownerPath(folder), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err == nil {
		err = name(file, os.Getpid())
	}
	if err != nil {
		_ = file.Close()
	}
	return file, err
}

func ownedByUser(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

func name(owner *os.File, pid int) error {
	_, err := owner.WriteAt(fmt.Appendf(nil, "%10d\n", pid), 0)
	return err
}

// detach hands the job and its lock to a new process, which no terminal can signal.
func detach(owner *os.File, jobID string, secrets map[string]string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := &exec.Cmd{
		Path: self, Args: []string{"bobbin", "container", "local", jobID},
		ExtraFiles: []*os.File{owner}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	stdin, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err == nil {
		err = cmp.Or(gob.NewEncoder(stdin).Encode(secrets), stdin.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot start the job in the background: %w", err)
	}
	return name(owner, command.Process.Pid)
}

// keepOwnership keeps the lock from the user's programs, which could outlive the job with it.
func keepOwnership() { syscall.CloseOnExec(inheritedOwner) }

func localOwner(folder history.Folder) (pid int, running bool) {
	file, err := os.Open(ownerPath(folder))
	if err != nil {
		return 0, false
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		return 0, false
	}
	_, _ = fmt.Fscan(file, &pid) // 0 while the owner has yet to write it
	return pid, true
}

func killLocal(ctx context.Context, folder history.Folder) error {
	signalled := 0
	for began := time.Now(); ; {
		pid, running := localOwner(folder)
		if !running {
			return nil
		}
		if pid > 0 && pid != signalled {
			signalled = pid
			if err := syscall.Kill(pid, syscall.SIGTERM); err != nil && err != syscall.ESRCH {
				return fmt.Errorf("cannot signal process %d: %w", pid, err)
			}
		}
		if err := pause(ctx, began); err != nil {
			return err
		}
	}
}
