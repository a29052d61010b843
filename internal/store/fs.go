// Package store routes each path to its file system: the local disk, an HDFS
// nameservice, or whichever of those a viewfs mount table names. It implements
// hdfsio.FS, and adds what only bobbin itself needs: an identity, delegation
// tokens, and the operations of `bobbin fs`.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"bobbin/conf"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/namenode"
)

// FS is safe for concurrent use. It connects to a file system at its first use.
type FS struct {
	ctx      context.Context
	cfg      *conf.Config
	identity func() (*login.Identity, error)

	issuers sync.Map // the identifier of each token fetched, to its *namenode.Client

	mu      sync.Mutex
	volumes map[string]volume      // by root
	tables  map[string]*mountTable // by viewfs authority
}

// New returns an FS that acts as whoever identity returns. That is called at most
// once, and never for local paths; nil means login.Login with this process's
// environment. When ctx ends, so does every remote operation, so cleaning up
// after a cancellation needs an FS with a context of its own.
func New(ctx context.Context, cfg *conf.Config, identity func() (*login.Identity, error)) *FS {
	if identity == nil {
		identity = func() (*login.Identity, error) { return login.Login(ctx, cfg, os.Getenv) }
	}
	once := sync.OnceValues(func() (*login.Identity, error) {
		id, err := identity()
		return id, namenode.NotAboutPath(err)
	})
	return &FS{
		ctx: ctx, cfg: cfg, identity: once,
		volumes: map[string]volume{}, tables: map[string]*mountTable{},
	}
}

// As is the login of an identity already at hand.
func As(id *login.Identity) func() (*login.Identity, error) {
	return func() (*login.Identity, error) { return id, nil }
}

// Close ends every connection. Files still being written are left incomplete.
func (f *FS) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var errs []error
	for _, v := range f.volumes {
		errs = append(errs, v.close())
	}
	clear(f.volumes)
	return errors.Join(errs...)
}

// query runs op where path leads, and names the path in op's error.
func query[T any](f *FS, verb, path string, op func(place) (T, error)) (T, error) {
	at, err := f.locate(path)
	if err != nil {
		var none T
		return none, err
	}
	result, err := op(at)
	return result, pathError(verb, at.asked.String(), err)
}

func (f *FS) change(verb, path string, op func(place) error) error {
	_, err := query(f, verb, path, func(at place) (struct{}, error) { return struct{}{}, op(at) })
	return err
}

func pathError(verb, path string, err error) error {
	switch e := err.(type) { //nolint:errorlint // only an outermost path would be said twice
	case nil:
		return nil
	case *conf.NeedsJavaError:
		return err
	case *fs.PathError:
		err = e.Err
	case *os.LinkError:
		err = e.Err
	}
	return &fs.PathError{Op: verb, Path: path, Err: err}
}

// Stat describes path.
func (f *FS) Stat(path string) (Info, error) {
	return query(f, "stat", path, func(at place) (Info, error) {
		info, err := at.volume.stat(at.real.Name)
		info.Path = at.asked.String()
		return info, err
	})
}

// List describes the entries of a folder, ordered by name.
func (f *FS) List(dir string) ([]Info, error) { return f.list(dir, false) }

// ListLocated is List, after which Blocks needs no further call for an entry. It shows dangling links.
func (f *FS) ListLocated(dir string) ([]Info, error) { return f.list(dir, true) }

func (f *FS) list(dir string, located bool) ([]Info, error) {
	return query(f, "list", dir, func(at place) ([]Info, error) {
		entries, err := at.volume.list(at.real.Name, located)
		for i := range entries {
			name := entries[i].Path
			entries[i].Path = at.asked.Join(name[strings.LastIndexByte(name, '/')+1:]).String()
		}
		slices.SortFunc(entries, func(a, b Info) int { return strings.Compare(a.Path, b.Path) })
		return entries, err
	})
}

// Open opens a file for reading.
func (f *FS) Open(path string) (File, error) {
	return query(f, "open", path, func(at place) (File, error) { return at.volume.open(at.real.Name) })
}

// Create makes a file that does not exist, in a folder that does.
func (f *FS) Create(path string, perm fs.FileMode) (io.WriteCloser, error) {
	return f.CreateWith(path, CreateOptions{Perm: perm})
}

// CreateWith is Create with more settings.
func (f *FS) CreateWith(path string, opts CreateOptions) (io.WriteCloser, error) {
	return query(f, "create", path, func(at place) (io.WriteCloser, error) {
		return at.volume.create(at.real.Name, opts)
	})
}

// Mkdir makes a folder that does not exist, in one that does.
func (f *FS) Mkdir(path string, perm fs.FileMode) error {
	return f.change("mkdir", path, func(at place) error { return at.volume.mkdir(at.real.Name, perm, false) })
}

// MkdirAll makes a folder and any missing parents.
func (f *FS) MkdirAll(path string, perm fs.FileMode) error {
	return f.change("mkdir", path, func(at place) error { return at.volume.mkdir(at.real.Name, perm, true) })
}

// Rename moves from to a name that is not taken, atomically.
func (f *FS) Rename(from, to string) error { return f.rename(from, to, false) }

// Replace moves a file over another, atomically.
func (f *FS) Replace(from, to string) error { return f.rename(from, to, true) }

// ErrCrossFS is the refusal to rename from one file system to another.
var ErrCrossFS = errors.New("the two paths are on different file systems; copy instead")

func (f *FS) rename(from, to string, overwrite bool) error {
	src, err := f.locate(from)
	if err != nil {
		return err
	}
	dst, err := f.locate(to)
	if err != nil {
		return err
	}
	switch {
	case src.mountPoint:
		err = errMountTable
	case src.volume != dst.volume:
		err = ErrCrossFS
	default:
		err = src.volume.rename(src.real.Name, dst.real.Name, overwrite)
	}
	return pathError("rename", src.asked.String()+" to "+dst.asked.String(), err)
}

// Remove deletes a file or an empty folder.
func (f *FS) Remove(path string) error { return f.remove(path, false) }

// RemoveAll deletes a tree, if it is there.
func (f *FS) RemoveAll(path string) error {
	if err := f.remove(path, true); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *FS) remove(path string, recursive bool) error {
	return f.change("remove", path, func(at place) error {
		switch {
		case at.mountPoint:
			return errMountTable
		case at.real.Name == "/":
			return errors.New("the root folder cannot be removed")
		}
		return at.volume.remove(at.real.Name, recursive)
	})
}

// Blocks says where the bytes of a file are stored.
func (f *FS) Blocks(file Info) ([]Block, error) {
	if file.Size == 0 {
		return nil, nil
	}
	file, err := f.Locate(file)
	if err != nil {
		return nil, err
	}
	return *file.blocks, nil
}

// Locate adds to a file's description what ListLocated would have known.
func (f *FS) Locate(file Info) (Info, error) {
	if file.blocks != nil {
		return file, nil
	}
	return query(f, "locate", file.Path, func(at place) (Info, error) {
		blocks, beingWritten, err := at.volume.blocks(at.real.Name, file.Size)
		if file.blocks = &blocks; beingWritten {
			file.Flaw = BeingWritten
		}
		return file, err
	})
}

// SetTimes sets the times of path. A zero time is left as it is.
func (f *FS) SetTimes(path string, modified, accessed time.Time) error {
	return f.change("set times of", path, func(at place) error {
		return at.volume.setTimes(at.real.Name, modified, accessed)
	})
}

// Chmod sets the permission bits and the sticky bit.
func (f *FS) Chmod(path string, perm fs.FileMode) error {
	return f.change("chmod", path, func(at place) error { return at.volume.chmod(at.real.Name, perm) })
}

// Chown sets the owner and the group. An empty name is left as it is.
func (f *FS) Chown(path, owner, group string) error {
	return f.change("chown", path, func(at place) error { return at.volume.chown(at.real.Name, owner, group) })
}

// Access returns nil if the user may read path, or else write it.
func (f *FS) Access(path string, write bool) error {
	bits := uint32(mayRead)
	if write {
		bits = mayWrite
	}
	return f.change("access", path, func(at place) error { return at.volume.access(at.real.Name, bits) })
}

// Summary totals the tree at path.
func (f *FS) Summary(path string) (Summary, error) {
	return query(f, "count", path, func(at place) (Summary, error) { return at.volume.summary(at.real.Name) })
}

// sumByListing totals a tree on a volume that keeps no totals.
func sumByListing(v volume, info Info) (Summary, error) {
	if !info.Dir {
		return Summary{Files: 1, Bytes: info.Size, Consumed: info.Size, Quota: -1, SpaceQuota: -1}, nil
	}
	total := Summary{Folders: 1, Quota: -1, SpaceQuota: -1}
	entries, err := v.list(info.Path, false)
	if err != nil {
		return total, err
	}
	for _, entry := range entries {
		part, err := v.summary(entry.Path)
		if err != nil {
			return total, err
		}
		total.Folders += part.Folders
		total.Files += part.Files
		total.Bytes += part.Bytes
		total.Consumed += part.Consumed
	}
	return total, nil
}
