package dfs

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func renameNoReplace(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

func accessTime(st *syscall.Stat_t) time.Time { return time.Unix(st.Atim.Unix()) }
