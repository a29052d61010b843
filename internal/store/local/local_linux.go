package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bobbin/hdfsio/driver"
)

func renameNoReplace(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

func accessTime(st *syscall.Stat_t) time.Time { return time.Unix(st.Atim.Unix()) }

var aclAttributes = []string{"system.posix_acl_access", "system.posix_acl_default"}

type acl map[string][]byte // by extended attribute

func noACL(err error) bool { return errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) }

func (Driver) ACL(_ context.Context, name string, _ driver.Info) (any, error) {
	found := acl{}
	for _, attribute := range aclAttributes {
		size, err := unix.Getxattr(name, attribute, nil)
		if noACL(err) {
			continue
		}
		value := make([]byte, max(size, 0)) // the kernel keeps it to 64 KiB
		if size, err = unix.Getxattr(name, attribute, value); err != nil {
			return nil, err
		}
		found[attribute] = value[:size]
	}
	if len(found) == 0 {
		return nil, nil
	}
	return found, nil
}

func (Driver) SetACL(_ context.Context, name string, _ driver.Info, from any, _ fs.FileMode) error {
	wanted, _ := from.(acl)
	for _, attribute := range aclAttributes {
		if value, has := wanted[attribute]; has {
			if err := unix.Setxattr(name, attribute, value, 0); err != nil {
				return err
			}
		} else if err := unix.Removexattr(name, attribute); err != nil && !noACL(err) {
			return err
		}
	}
	return nil
}

// HasWriter reports whether a local file is open for writing. It tries for a read lease, which the
// kernel then refuses. That works only for the file's owner, and a network disk may always refuse.
func HasWriter(file driver.File) bool {
	local, ok := file.(*os.File)
	var disk unix.Statfs_t
	if !ok || unix.Fstatfs(int(local.Fd()), &disk) != nil {
		return false
	}
	switch uint32(disk.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		_, err := unix.FcntlInt(local.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
		_, _ = unix.FcntlInt(local.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
		return errors.Is(err, unix.EAGAIN)
	}
	return false
}
