package local

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bobbin/hdfsio/driver"
)

func renameNoReplace(from, to string) error {
	return unix.RenamexNp(from, to, unix.RENAME_EXCL)
}

func accessTime(st *syscall.Stat_t) time.Time { return time.Unix(st.Atimespec.Unix()) }

// HasWriter cannot tell here.
func HasWriter(driver.File) bool { return false }
