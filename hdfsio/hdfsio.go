// Package hdfsio is one file system contract for HDFS and local files, with
// Hadoop's globs and input splits on top.
//
// Paths are strings and are never URL-escaped: "hdfs://nameservice/p",
// "viewfs://cluster/p", "file:/p", "/p" on fs.defaultFS, or "p" in the working
// folder. Any other scheme gives a *conf.NeedsJavaError.
package hdfsio

import (
	"context"
	"io"
	"io/fs"

	"bobbin/conf"
	"bobbin/internal/store"
)

// FS is safe for concurrent use. Its errors name the path, and match
// fs.ErrNotExist, fs.ErrExist and fs.ErrPermission under errors.Is. A perm of 0
// means the default under the umask; any other is applied exactly.
type FS interface {
	// Qualify returns Hadoop's full spelling: file:/a/b, hdfs://host:port/a/b.
	Qualify(path string) (string, error)
	Stat(path string) (Info, error)
	// List describes the entries of a folder, ordered by name.
	List(dir string) ([]Info, error)
	Open(path string) (File, error)
	// Create makes a file that does not exist, in a folder that does. The file
	// is complete when Close returns nil, and must be removed otherwise.
	Create(path string, perm fs.FileMode) (io.WriteCloser, error)
	// Mkdir makes a folder that does not exist, in one that does. HDFS cannot
	// do that atomically, so use Create or Rename to elect a winner.
	Mkdir(path string, perm fs.FileMode) error
	MkdirAll(path string, perm fs.FileMode) error
	// Rename is atomic, and fails if to exists, even as an empty folder.
	Rename(from, to string) error
	// Replace atomically moves a file to a name that may be another file's.
	Replace(from, to string) error
	// Remove deletes a file or an empty folder.
	Remove(path string) error
	// RemoveAll deletes a tree. A path that is absent is no error.
	RemoveAll(path string) error
	// Blocks says where the bytes of a file are stored.
	Blocks(file Info) ([]Block, error)
	Close() error
}

type (
	// Info describes a file or folder: its qualified Path, Size, BlockSize, Dir,
	// ModTime, AccessTime, Mode, Owner, Group and Replication, and whether it
	// HasACL or is ErasureCoded or Encrypted. Its Version changes with its content.
	Info = store.Info
	// Block is an Offset and Length in a file, and the Hosts that store them.
	Block = store.Block
	// File reads, seeks and closes. A local one is an *os.File.
	File = store.File
)

// New returns an FS that sends each path to its own file system. It logs in as
// Hadoop's client would, at the first path that is not local. When ctx ends, so
// does every remote operation.
func New(ctx context.Context, cfg *conf.Config) FS { return store.New(ctx, cfg, nil) }
