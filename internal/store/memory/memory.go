// Package memory is the driver of a store in this process, for tests and the simulation. [Flat]
// behaves as an object store does, and [Tree] as HDFS.
package memory

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"bobbin/hdfsio/driver"
)

// Flat is a store without folders. A file appears when it is closed, and Promote copies.
type Flat struct {
	mu      sync.Mutex
	root    *node
	folders bool
	made    uint64
}

type node struct {
	entries map[string]*node // nil for a file
	data    []byte
	mode    fs.FileMode
	inode   uint64
}

// NewFlat returns an empty store without folders.
func NewFlat() *Flat { return &Flat{root: &node{entries: map[string]*node{}}} }

// locked runs op unless ctx has ended.
func (s *Flat) locked(ctx context.Context, op func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return op()
}

func (s *Flat) find(name string) *node {
	n := s.root
	for part := range strings.SplitSeq(name, "/") {
		if part != "" && n != nil {
			n = n.entries[part]
		}
	}
	return n
}

func (s *Flat) newFile(data []byte, perm fs.FileMode) *node {
	s.made++
	return &node{data: data, mode: cmp.Or(perm, 0o644), inode: s.made}
}

func (s *Flat) newFolder(perm fs.FileMode) *node {
	n := s.newFile(nil, cmp.Or(perm, 0o755))
	n.entries = map[string]*node{}
	return n
}

func (s *Flat) link(name string, n *node, overwrite, parents bool) error {
	dir, base := path.Split(name)
	parent := s.find(dir)
	if parent == nil && parents {
		parent = s.newFolder(0)
		if err := s.link(path.Clean(dir), parent, false, true); err != nil {
			return err
		}
	}
	switch {
	case parent == nil:
		return fs.ErrNotExist
	case parent.entries == nil:
		return syscall.ENOTDIR
	case base == "":
		return fs.ErrExist
	}
	if old := parent.entries[base]; old != nil && (!overwrite || old.entries != nil || n.entries != nil) {
		return fs.ErrExist
	}
	parent.entries[base] = n
	return nil
}

func (s *Flat) unlink(name string) {
	dir := path.Dir(name)
	parent := s.find(dir)
	delete(parent.entries, path.Base(name))
	if !s.folders && len(parent.entries) == 0 && dir != "/" {
		s.unlink(dir)
	}
}

// describe gives each file a time of its own, and reads no clock.
func (n *node) describe(name string) driver.Info {
	return driver.Info{
		Path: name, Size: int64(len(n.data)), BlockSize: 128 << 20, Dir: n.entries != nil, Mode: n.mode,
		Inode: n.inode, ModTime: time.UnixMilli(int64(n.inode)), Owner: "memory", Group: "memory", Replication: 1,
	}
}

// at runs op on a name that exists.
func (s *Flat) at(ctx context.Context, name string, op func(*node) error) error {
	return s.locked(ctx, func() error {
		if n := s.find(name); n != nil {
			return op(n)
		}
		return fs.ErrNotExist
	})
}

func (s *Flat) Stat(ctx context.Context, name string) (info driver.Info, err error) {
	err = s.at(ctx, name, func(n *node) error { info = n.describe(name); return nil })
	return info, err
}

func (s *Flat) List(ctx context.Context, dir string) (entries []driver.Info, err error) {
	err = s.at(ctx, dir, func(n *node) error {
		if n.entries == nil {
			return syscall.ENOTDIR
		}
		entries = make([]driver.Info, 0, len(n.entries))
		for name, entry := range n.entries {
			entries = append(entries, entry.describe(strings.TrimSuffix(dir, "/")+"/"+name))
		}
		return nil
	})
	return entries, err
}

type reader struct{ *bytes.Reader }

func (reader) Close() error { return nil }

func (s *Flat) Open(ctx context.Context, name string) (file driver.File, err error) {
	err = s.at(ctx, name, func(n *node) error {
		if n.entries != nil {
			return syscall.EISDIR
		}
		file = reader{bytes.NewReader(n.data)}
		return nil
	})
	return file, err
}

func (s *Flat) Create(ctx context.Context, name string, opts driver.CreateOptions) (driver.Writer, error) {
	w := &writer{store: s, ctx: ctx, name: name}
	err := s.locked(ctx, func() error {
		if w.file = s.newFile(nil, opts.Perm); s.folders {
			return s.link(name, w.file, false, false)
		} else if s.find(name) != nil {
			return fs.ErrExist
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

type writer struct {
	store  *Flat
	ctx    context.Context
	name   string
	file   *node
	closed bool
}

func (w *writer) Write(p []byte) (int, error) {
	if w.closed {
		return 0, fs.ErrClosed
	}
	return len(p), w.store.locked(w.ctx, func() error { w.file.data = append(w.file.data, p...); return nil })
}

func (w *writer) Close() error {
	w.closed = true
	if w.store.folders {
		return nil
	}
	return w.store.locked(w.ctx, func() error { return w.store.link(w.name, w.file, false, true) })
}

func (w *writer) Abort() {
	w.closed = true
	_ = w.store.at(w.ctx, w.name, func(n *node) error {
		if n == w.file {
			w.store.unlink(w.name)
		}
		return nil
	})
}

func (s *Flat) Put(ctx context.Context, name string, opts driver.PutOptions, fill func(io.Writer) error) error {
	var content bytes.Buffer
	if err := fill(&content); err != nil {
		return err
	}
	return s.locked(ctx, func() error { return s.link(name, s.newFile(content.Bytes(), opts.Perm), !opts.Once, !s.folders) })
}

func (s *Flat) Promote(ctx context.Context, from, to string) error {
	return s.at(ctx, from, func(n *node) error {
		if n.entries != nil {
			return syscall.EISDIR
		}
		return s.link(to, s.newFile(slices.Clip(n.data), n.mode), false, true)
	})
}

func (s *Flat) Remove(ctx context.Context, name string, tree bool) error {
	return s.at(ctx, name, func(n *node) error {
		if len(n.entries) > 0 && !tree {
			return driver.ErrNotEmpty
		}
		s.unlink(name)
		return nil
	})
}
