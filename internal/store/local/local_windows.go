package local

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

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

func (Driver) Space(_ context.Context, name string) (size, used, free int64, err error) {
	folder, err := windows.UTF16PtrFromString(filepath.Dir(osName(name)))
	var total, left uint64
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(folder, nil, &total, &left)
	}
	return int64(total), int64(total - left), int64(left), err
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
