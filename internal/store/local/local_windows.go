package local

import (
	"context"
	"errors"
	"io/fs"
	"syscall"
	"time"

	"bobbin/hdfsio/driver"
)

func addSystemFields(info *driver.Info, fi fs.FileInfo) {
	info.AccessTime = time.Unix(0, fi.Sys().(*syscall.Win32FileAttributeData).LastAccessTime.Nanoseconds())
}

func chownByName(_, _, _ string) error {
	return errors.New("the owner of a local file cannot be set on Windows")
}

func (l Driver) Access(ctx context.Context, name string, bits uint32) error {
	info, err := l.Stat(ctx, name)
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
func HasWriter(driver.File) bool { return false }
