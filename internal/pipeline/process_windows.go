package pipeline

import (
	"errors"
	"os"
)

func processExists(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return errors.Is(err, os.ErrPermission)
	}
	_ = process.Release()
	return true
}
