package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"syscall"
	"time"

	"bobbin/conf"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/namenode"
)

const stickyBit = 0o1000

// remote is one HDFS nameservice.
type remote struct {
	client *namenode.Client
	root   string
	umask  fs.FileMode
}

func newHDFS(ctx context.Context, cfg *conf.Config, id *login.Identity, p fspath.Path) (volume, error) {
	umask, err := readUmask(cfg)
	if err != nil {
		return nil, err
	}
	client, err := namenode.New(ctx, cfg, id, p.Authority)
	return &remote{client: client, root: p.Root(), umask: umask}, err
}

func hdfsBits(mode fs.FileMode) uint32 {
	if mode&fs.ModeSticky != 0 {
		return uint32(mode.Perm()) | stickyBit
	}
	return uint32(mode.Perm())
}

func (r *remote) perm(mode fs.FileMode, widest uint32) namenode.Perm {
	if mode == 0 {
		return namenode.Perm{Bits: widest, Umask: uint32(r.umask)}
	}
	return namenode.Perm{Bits: hdfsBits(mode)}
}

func describe(name string, s namenode.Status) Info {
	info := Info{
		Path: name, Size: s.Size, BlockSize: s.BlockSize, Dir: s.Dir, ModTime: s.Modified, AccessTime: s.Accessed,
		Mode: fs.FileMode(s.Bits).Perm(), Owner: s.Owner, Group: s.Group, Replication: s.Replication,
		HasACL: s.HasACL, ErasureCoded: s.Striped, Encrypted: s.Encrypted, Inode: s.Inode,
	}
	if s.BeingWritten {
		info.Flaw = BeingWritten
	}
	if s.Bits&stickyBit != 0 {
		info.Mode |= fs.ModeSticky
	}
	if s.Blocks != nil {
		info.blocks = new(convertBlocks(s.Blocks))
	}
	return info
}

func convertBlocks(from []namenode.Block) []Block {
	blocks := make([]Block, len(from))
	for i, block := range from {
		blocks[i] = Block(block)
	}
	return blocks
}

func (r *remote) stat(name string) (Info, error) {
	status, err := r.client.Stat(name)
	return describe(name, status), err
}

func (r *remote) list(dir string, located bool) ([]Info, error) {
	entries, err := r.client.List(dir, located)
	infos := make([]Info, len(entries))
	for i, entry := range entries {
		infos[i] = describe(path.Join(dir, entry.Name), entry)
	}
	return infos, err
}

func (r *remote) needsJava(name string, err error) error {
	switch {
	case errors.Is(err, namenode.ErrEncrypted):
		return errEncrypted(r.root + name)
	case errors.Is(err, namenode.ErrStriped):
		return errStriped(r.root + name)
	}
	return err
}

func (r *remote) open(name string) (File, error) {
	reader, err := r.client.Open(name)
	if err != nil {
		return nil, r.needsJava(name, err)
	}
	return namedReader{reader, r.root + name}, nil
}

func (r *remote) create(name string, opts CreateOptions) (io.WriteCloser, error) {
	writer, err := r.client.Create(name, r.perm(opts.Perm, 0o666), opts.Replication)
	if err != nil {
		return nil, r.needsJava(name, err)
	}
	return namedWriter{writer, r.root + name}, nil
}

func (r *remote) mkdir(name string, perm fs.FileMode, parents bool) error {
	if !parents {
		if _, err := r.client.Stat(name); err == nil {
			return fs.ErrExist
		}
	}
	return r.client.Mkdir(name, r.perm(perm, 0o777), parents)
}

func (r *remote) rename(from, to string, overwrite bool) error {
	return r.client.Rename(from, to, overwrite)
}

func (r *remote) remove(name string, recursive bool) error {
	err := r.client.Remove(name, recursive)
	if errors.Is(err, syscall.ENOTDIR) {
		return fs.ErrNotExist
	}
	return err
}

func (r *remote) blocks(name string, size int64) ([]Block, bool, error) {
	blocks, beingWritten, err := r.client.Blocks(name, size)
	return convertBlocks(blocks), beingWritten, err
}

func (r *remote) setTimes(name string, modified, accessed time.Time) error {
	return r.client.SetTimes(name, modified, accessed)
}

func (r *remote) chmod(name string, perm fs.FileMode) error {
	return r.client.Chmod(name, hdfsBits(perm))
}

func (r *remote) chown(name, owner, group string) error { return r.client.Chown(name, owner, group) }

func (r *remote) access(name string, bits uint32) error { return r.client.Access(name, bits) }

func (r *remote) summary(name string) (Summary, error) {
	total, err := r.client.Summary(name)
	return Summary(total), err
}

func (r *remote) close() error { return r.client.Close() }

// namedReader and namedWriter put the path in errors, as an *os.File does.
type namedReader struct {
	*namenode.Reader
	path string
}

func (r namedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		return n, err
	}
	return n, pathError("read", r.path, err)
}

type namedWriter struct {
	writer *namenode.Writer
	path   string
}

func (w namedWriter) Write(p []byte) (int, error) {
	n, err := w.writer.Write(p)
	return n, pathError("write", w.path, err)
}

func (w namedWriter) Close() error { return pathError("write", w.path, w.writer.Close()) }

// TrashInterval is the fs.trash.interval of the NameNode that holds path, and 0
// for any other file system.
func (f *FS) TrashInterval(path string) (time.Duration, error) {
	return query(f, "ask about the trash for", path, func(at place) (time.Duration, error) {
		if r, ok := at.volume.(*remote); ok {
			return r.client.TrashInterval()
		}
		return 0, nil
	})
}
