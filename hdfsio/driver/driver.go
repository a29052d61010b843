// Package driver is what a store implements so that bobbin can use it. [Driver] is all that a job
// needs. What only some stores can do is a capability, which the router finds by type assertion, so
// no driver pretends. One suite holds every driver to these promises.
//
// Names are absolute and clean, with no scheme, and so is the Path of each Info returned. Errors
// match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission, and need not name the path. Any other error
// leaves it open whether the call took effect. A call returns soon after its context ends, and so do
// the reads and writes of a file that it opened.
package driver

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"syscall"
	"time"
)

// Driver is one store. It is safe for concurrent use.
//
// A store without [Folders] has only files. A folder there is a prefix of some file's name, and comes
// and goes with its files. With Folders, a name can be made only in a folder that exists.
type Driver interface {
	Stat(ctx context.Context, name string) (Info, error)
	// List describes the entries of a folder, in any order.
	List(ctx context.Context, dir string) ([]Info, error)
	Open(ctx context.Context, name string) (File, error)
	// Create makes a file that does not exist. Others may see it before it is complete.
	Create(ctx context.Context, name string, opts CreateOptions) (Writer, error)
	// Put makes a file of what fill writes. Others see it whole or not at all.
	Put(ctx context.Context, name string, opts PutOptions, fill func(io.Writer) error) error
	// Promote gives a file the name to, whole, unless that is taken. It is a rename, the end of a pending
	// upload, or else a copy inside the store, so from may remain.
	Promote(ctx context.Context, from, to string) error
	// Remove deletes a file or an empty folder or, with tree, all below name. A tree may be left half
	// removed, and one that is absent is no error.
	Remove(ctx context.Context, name string, tree bool) error
}

// ErrNotEmpty is the refusal to remove a folder that holds something.
var ErrNotEmpty error = syscall.ENOTEMPTY

// ErrTaken is the fs.ErrExist of a Promote whose store can tell that the name is another file's.
var ErrTaken = fmt.Errorf("%w, with other content", fs.ErrExist)

// ErrLost is the fs.ErrNotExist of a Promote whose store has lost some of a pending file.
var ErrLost = fmt.Errorf("%w, since the store has lost a part of its upload", fs.ErrNotExist)

// File is an open file. ReadAt may be called from several goroutines, and the rest from one.
type File interface {
	io.ReadSeekCloser
	io.ReaderAt
}

// Ranged is a File that reads ahead, and does better for knowing where its caller means to stop.
type Ranged interface{ ReadsUntil(end int64) }

// Writer is a new file. It is complete when Close returns nil. Otherwise Abort follows.
type Writer interface {
	io.WriteCloser
	// Abort stops writing and removes the file, as far as the store can be reached.
	Abort()
}

// SeekTarget is where a Seek leads from the position at, in a file of that size.
func SeekTarget(offset int64, whence int, at, size int64) int64 {
	switch whence {
	case io.SeekCurrent:
		return at + offset
	case io.SeekEnd:
		return size + offset
	}
	return offset
}

// Sender is a Writer that holds bytes back, and so knows better than its caller how far it has got.
type Sender interface {
	// OnSent comes before the first Write. tell gets the total so far, which a broken connection may set back.
	OnSent(tell func(bytes int64))
}

// CreateOptions are the settings of a new file. Zero means the configured value.
type CreateOptions struct {
	Perm fs.FileMode
	// Replication, unless it is 0, also keeps the file from being erasure-coded as its folder asks.
	Replication int
	// Final, if set, is the one name to which the file may be promoted. A store that cannot rename then
	// keeps it Pending, to spare a copy.
	Final string
}

// Replicated is the Replication that means the configured number of copies, and no erasure coding.
const Replicated = -1

// PutOptions are the settings of a file that is put.
type PutOptions struct {
	Perm fs.FileMode // 0 is the default under the umask
	Once bool        // refuse a name that is taken, so that of several writers one wins
	// Data is the user's, and is erasure-coded if its folder asks. Bookkeeping never is, as in JobResourceUploader.
	Data bool
	// Resume lets a store go on from what an earlier Put of the name has left, having compared that with what
	// fill writes. fill may then be called a second time, and a Put that fails may leave a draft.
	Resume bool
}

// Folders is a store with real folders, and renames that are atomic.
type Folders interface {
	// Mkdir makes a folder. With parents it makes those too, and one that exists is no error.
	Mkdir(ctx context.Context, name string, perm fs.FileMode, parents bool) error
	// Rename moves a file or folder. Only a file may overwrite, and only a file.
	Rename(ctx context.Context, from, to string, overwrite bool) error
}

// A Lister is List for the folders of one tree.
type Lister func(ctx context.Context, dir string) ([]Info, error)

// Trees is a store that lists a whole tree in as few calls as one folder.
type Trees interface {
	ListTree(ctx context.Context, top string) (Lister, error)
}

// Locator is a store that knows which hosts hold a file's bytes.
type Locator interface {
	// ListLocated is List with the flaws of each entry, and the Blocks of those that come for free.
	ListLocated(ctx context.Context, dir string) ([]Info, error)
	Blocks(ctx context.Context, name string, size int64) (blocks []Block, beingWritten bool, err error)
}

// Owners is a store whose files have owners, modes and times that can be set.
type Owners interface {
	// SetTimes leaves a zero time as it is, and Chown an empty name.
	SetTimes(ctx context.Context, name string, modified, accessed time.Time) error
	Chown(ctx context.Context, name, owner, group string) error
	Chmod(ctx context.Context, name string, perm fs.FileMode) error
	// Access returns nil if the user has the permission bits: MayRead or MayWrite.
	Access(ctx context.Context, name string, bits uint32) error
}

// The bits that Access asks about.
const (
	MayWrite = 2
	MayRead  = 4
)

// ACLs is a store whose files have rights beyond their modes.
type ACLs interface {
	// ACL returns a value that only the same kind of store understands, or nil if the file has none.
	ACL(ctx context.Context, name string, file Info) (any, error)
	// SetACL replaces the file's ACL, or with nil removes it. mode is that of the file that it came from.
	SetACL(ctx context.Context, name string, file Info, acl any, mode fs.FileMode) error
}

// Admin is a store whose server keeps totals, quotas and a setting for the trash, and can be made read-only.
type Admin interface {
	Summary(ctx context.Context, name string) (Summary, error)
	TrashInterval(ctx context.Context) (time.Duration, error)
	InSafeMode(ctx context.Context) (bool, error)
}
