package staging

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/sys/lazy"
)

const (
	parallelUploads = 4
	// worthResuming is the size above which an upload looks for what an earlier one has left.
	worthResuming = 1 << 20
)

// CacheFS is a file system that can hold a Cache.
type CacheFS interface {
	hdfsio.FS
	// Resolve follows a path through any viewfs mount table, which NodeManagers may not have.
	Resolve(path string) (string, error)
	// SetTimes leaves a zero time as it is.
	SetTimes(path string, modified, accessed time.Time) error
	// SetReplication does not wait for the copies.
	SetReplication(path string, copies int) error
	// IsBucket reports whether a path is on an object store.
	IsBucket(path string) bool
	// MakeFolder is MkdirAll for a folder that is to be seen while it is empty.
	MakeFolder(path string, perm fs.FileMode) error
	// ListDated is List, in which an object store's folder has the time of its newest file.
	ListDated(dir string) ([]hdfsio.Info, error)
}

// Cache keeps uploads as DIR/HASH/NAME. A sound file there is never rewritten, so any number of jobs can
// share it and a NodeManager downloads it once. The time of the HASH folder says when it was last
// used; that of the file must stay, because YARN checks it. An empty folder DIR/HASH/.whole-VERSION
// says that this version of the file had the right bytes. On an object store the time of use is that of
// DIR/HASH/.used.
type Cache struct {
	FS  CacheFS
	Dir string // private to one user
	// Replication, if set, is how many copies each upload is to have, for many nodes to fetch at once.
	Replication int
	// Progress, if set, is told of the bytes uploaded, from several goroutines.
	Progress func(done, total int64)

	done, total atomic.Int64
	reached     sync.Map // whether everyone may enter a folder, by its path
}

// A NodeManager writes a resource's name into a shell script without escaping it.
var unsafeInScript = lazy.Pattern{Text: `[^\w.+=@-]|^\.`}

// Stage returns the resources as YARN is to fetch them, having uploaded what it could not.
func (c *Cache) Stage(ctx context.Context, resources []Resource) ([]Resource, error) {
	staged := make([]Resource, len(resources))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	for i, resource := range resources {
		group.Go(func() (err error) {
			if staged[i], err = c.stage(ctx, resource); err != nil {
				return fmt.Errorf("cannot stage %s in %s: %w", resource.Path, c.Dir, err)
			}
			return nil
		})
	}
	return staged, group.Wait()
}

func (c *Cache) stage(ctx context.Context, resource Resource) (Resource, error) {
	path, err := c.FS.Resolve(resource.Path)
	if err != nil {
		return resource, err
	}
	name := unsafeInScript.Get().ReplaceAllString(hdfsio.Base(path), "_")
	// A node may lack a bucket's settings and keys, unless jobs are staged there. Its folders have no time
	// for YARN to check.
	fetchable := !c.FS.IsBucket(path) || !resource.Folder && fspath.Parse(path).Root() == fspath.Parse(c.Dir).Root()
	if !hdfsio.IsLocal(path) && name == hdfsio.Base(path) && fetchable {
		return c.inPlace(resource, path)
	}
	return c.keep(ctx, resource, name)
}

// Separate gives each further name of one staged file a copy of its own. It is for containers that
// Hadoop's jar describes: a NodeManager that is asked for one file twice makes only one of the links.
func (c *Cache) Separate(ctx context.Context, resources []Resource) (_ []Resource, err error) {
	resources, seen := slices.Clone(resources), map[Source]bool{}
	for i, resource := range resources {
		again := seen[resource.Source()]
		if seen[resource.Source()] = true; again && !resource.ModTime.IsZero() {
			name := fmt.Sprintf("%d-%s", i+1, unsafeInScript.Get().ReplaceAllString(hdfsio.Base(resource.Path), "_"))
			if resources[i], err = c.keep(ctx, resource, name); err != nil {
				return nil, fmt.Errorf("cannot copy %s for its further name %s: %w", resource.Path, resource.Link, err)
			}
		}
	}
	return resources, nil
}

// keep returns the cache's copy of a resource, under that name.
func (c *Cache) keep(ctx context.Context, resource Resource, name string) (Resource, error) {
	if err := c.checkZones(resource); err != nil {
		return resource, err
	}
	if resource.Folder {
		name += ".tar"
	}
	meter := &meter{ctx: ctx}
	digest := sync.OnceValues(func() ([]byte, error) {
		sum := sha256.New()
		err := c.write(resource, io.MultiWriter(sum, meter))
		return sum.Sum(nil), err
	})
	identity, err := c.identify(resource, digest)
	if err != nil {
		return resource, err
	}
	entry := hdfsio.Join(c.Dir, fmt.Sprintf("%x", identity[:20]))
	path := hdfsio.Join(entry, name)
	// Marking comes before looking, so that Prune cannot take what has just been found.
	if err := c.markUsed(entry); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return resource, err
	}
	info, err := c.find(ctx, path, digest)
	if damaged := errors.Is(err, errDamaged); damaged || errors.Is(err, fs.ErrNotExist) {
		var want []byte
		if want, err = digest(); err != nil {
			return resource, err
		}
		if err = c.upload(ctx, resource, want, meter.bytes, path, damaged); err == nil {
			info, err = c.find(ctx, path, digest)
		}
	}
	if err != nil {
		return resource, err
	}
	if c.Replication > 0 && info.Replication != c.Replication {
		// As in JobResourceUploader, this comes after the write. A quota or the NameNode's own limit
		// may forbid it, which costs only speed.
		_ = c.FS.SetReplication(path, c.Replication)
	}
	path, err = c.FS.Resolve(path)
	return Resource{Link: resource.Link, Path: path, Size: info.Size, ModTime: info.ModTime, Unpack: resource.Unpack || resource.Folder}, err
}

// identify knows an object by its version, so that one which is in the cache is not downloaded again.
func (c *Cache) identify(resource Resource, digest func() ([]byte, error)) ([]byte, error) {
	if resource.Fingerprint != "" {
		sum := sha256.Sum256(fmt.Appendf(nil, "%d\x00%s", resource.Size, resource.Fingerprint))
		return sum[:], nil
	}
	if resource.Folder || !c.FS.IsBucket(resource.Path) {
		return digest()
	}
	info, err := c.FS.Stat(resource.Path)
	sum := sha256.Sum256([]byte(info.Path + "\x00" + info.Version()))
	return sum[:], err
}

// checkZones keeps a copy of an encryption zone's file from staying in the cache in the clear.
func (c *Cache) checkZones(resource Resource) error {
	if encrypted, err := hdfsio.HoldsEncrypted(c.FS, resource.Path); !encrypted || err != nil {
		return err
	}
	if safe, err := hdfsio.InZone(c.FS, c.Dir); safe || err != nil {
		return err
	}
	return errors.New("that would copy it out of its encryption zone: ship it once, from a path that ends in letters, digits and . _ - only")
}

var errDamaged = errors.New("its copy there is damaged")

func sealOf(entry string, file hdfsio.Info) string {
	return hdfsio.Join(entry, ".whole-"+file.Version())
}

// find describes a file of the cache. It reads the file only if that has changed since it was sealed.
func (c *Cache) find(ctx context.Context, path string, digest func() ([]byte, error)) (hdfsio.Info, error) {
	info, err := c.FS.Stat(path)
	if err != nil {
		return info, err
	}
	seal := sealOf(hdfsio.Dir(path), info)
	if _, err := c.FS.Stat(seal); !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	want, err := digest()
	if err != nil {
		return info, err
	}
	sum := sha256.New()
	if err := copyFrom(c.FS, path, io.MultiWriter(sum, &meter{ctx: ctx})); err != nil || !bytes.Equal(sum.Sum(nil), want) {
		return info, cmp.Or(context.Cause(ctx), errDamaged)
	}
	return info, c.FS.MakeFolder(seal, 0o700)
}

func (c *Cache) upload(ctx context.Context, resource Resource, want []byte, size int64, path string, replace bool) error {
	c.total.Add(size)
	entry := hdfsio.Dir(path)
	if err := c.FS.MkdirAll(entry, 0o700); err != nil {
		return err
	}
	tell := c.newShare()
	err := c.FS.Put(path, hdfsio.PutOptions{Perm: 0o600, Once: !replace, Resume: size > worthResuming}, func(file io.Writer) error {
		sum, written := sha256.New(), &meter{ctx: ctx}
		if sender, buffers := file.(driver.Sender); buffers {
			sender.OnSent(tell)
		} else {
			written.tell = tell
		}
		err := c.write(resource, io.MultiWriter(sum, file, written))
		if err == nil && !bytes.Equal(sum.Sum(nil), want) {
			err = errors.New("it changed while it was being uploaded: submit the job again")
		}
		return err
	})
	if errors.Is(err, fs.ErrExist) { // another job uploaded the same bytes meanwhile
		tell(size)
		return nil
	} else if err != nil {
		return err
	}
	info, err := c.FS.Stat(path)
	if err != nil {
		return err
	}
	return c.FS.MakeFolder(sealOf(entry, info), 0o700)
}

// write gives a folder as a tar archive that depends only on its names and bytes.
func (c *Cache) write(resource Resource, w io.Writer) error {
	if !resource.Folder {
		return copyFrom(c.FS, resource.Path, w)
	}
	archive := tar.NewWriter(w)
	err := hdfsio.Walk(c.FS, hdfsio.Info{Path: resource.Path, Dir: true}, func(name string, info hdfsio.Info) error {
		name = "." + name
		if info.Dir {
			return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o700})
		}
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: info.Size, Mode: 0o700}); err != nil {
			return err
		}
		return copyFrom(c.FS, info.Path, archive)
	})
	return cmp.Or(err, archive.Close())
}
