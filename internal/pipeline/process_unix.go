//go:build unix

package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// processExists does not count, on Linux, one that has died and that its parent has yet to collect.
func processExists(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) && !bytes.Contains(status, []byte("\nState:\tZ"))
}
