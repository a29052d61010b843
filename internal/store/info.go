package store

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// Info describes a file or folder.
type Info struct {
	Path                string // qualified
	Size, BlockSize     int64
	Dir                 bool
	ModTime, AccessTime time.Time
	Mode                fs.FileMode // permission bits, fs.ModeSticky and, on a local disk, fs.ModeSetgid
	Owner, Group        string
	Replication         int
	HasACL              bool
	ErasureCoded        bool   // a striped file, or a folder whose new files are striped
	Encrypted           bool   // in an encryption zone
	Inode               uint64 // 0 where the system has none
	Flaw                Flaw

	blocks *[]Block // set by a listing with locations
}

// A Flaw is why a file's size does not say what a reader will get.
type Flaw int

// Only ListLocated and Locate know of the last two.
const (
	Special  Flaw = iota + 1 // a pipe, a socket or a device
	Dangling                 // a link to nothing
	BeingWritten
)

// Version is the same under every name of a file, and changes when it is written or replaced.
func (i Info) Version() string { return fmt.Sprintf("%d-%d-%d", i.Inode, i.Size, i.ModTime.UnixNano()) }

// Describe describes what an open file reads, whatever its path names by now. It has no Path.
func Describe(file File) (info Info, known bool) {
	switch file := file.(type) {
	case *os.File:
		if fi, err := file.Stat(); err == nil {
			return new(local).describe("", fi), true
		}
	case namedReader:
		return describe("", file.Status()), true
	}
	return info, false
}

// Block is a range of a file and the hosts that store it.
type Block struct {
	Offset, Length int64
	Hosts          []string
}

// File is an open file, for one goroutine at a time. A local one is an *os.File.
type File interface {
	io.ReadSeekCloser
}

// CreateOptions are the settings of a new file. Zero means the configured value.
type CreateOptions struct {
	Perm        fs.FileMode
	Replication int
}

// Summary totals a tree. A quota that is not set is -1.
type Summary struct {
	Folders, Files, Bytes int64
	Consumed              int64 // bytes, counting every replica
	Quota, SpaceQuota     int64
}

// The bits that a volume's access asks about.
const (
	mayWrite = 2
	mayRead  = 4
)

// A volume is one real file system. Names are absolute and clean, and so is the
// Path of each Info returned; the FS qualifies them and adds them to errors.
type volume interface {
	stat(name string) (Info, error)
	list(name string, located bool) ([]Info, error)
	open(name string) (File, error)
	create(name string, opts CreateOptions) (io.WriteCloser, error)
	mkdir(name string, perm fs.FileMode, parents bool) error
	rename(from, to string, overwrite bool) error
	remove(name string, recursive bool) error
	blocks(name string, size int64) (blocks []Block, beingWritten bool, err error)
	setTimes(name string, modified, accessed time.Time) error
	chmod(name string, perm fs.FileMode) error
	chown(name, owner, group string) error
	access(name string, bits uint32) error
	summary(name string) (Summary, error)
	close() error
}
