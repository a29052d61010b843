package store

import (
	"errors"
	"io/fs"
	"syscall"
	"time"
)

func addSystemFields(info *Info, fi fs.FileInfo) {
	info.AccessTime = time.Unix(0, fi.Sys().(*syscall.Win32FileAttributeData).LastAccessTime.Nanoseconds())
}

func chownByName(_, _, _ string) error {
	return errors.New("the owner of a local file cannot be set on Windows")
}

func (l *local) access(name string, bits uint32) error {
	info, err := l.stat(name)
	if err == nil && uint32(info.Mode.Perm())&bits == 0 {
		return fs.ErrPermission
	}
	return err
}

func renameExclusive(from, to string) error {
	src, err := syscall.UTF16PtrFromString(from)
	if err != nil {
		return err
	}
	dst, err := syscall.UTF16PtrFromString(to)
	if err != nil {
		return err
	}
	return syscall.MoveFile(src, dst)
}

// HasWriter cannot tell here.
func HasWriter(File) bool { return false }
