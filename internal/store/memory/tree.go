package memory

import (
	"context"
	"io/fs"

	"bobbin/internal/hadoop/fspath"
)

// Tree is a store with folders. A file shows while it is written, and Promote renames.
type Tree struct{ *Flat }

// New returns an empty store with folders.
func New() Tree {
	s := NewFlat()
	s.folders = true
	return Tree{s}
}

func (s Tree) Promote(ctx context.Context, from, to string) error {
	return s.Rename(ctx, from, to, false)
}

func (s Tree) Mkdir(ctx context.Context, name string, perm fs.FileMode, parents bool) error {
	return s.locked(ctx, func() error {
		if n := s.find(name); parents && n != nil && n.entries != nil {
			return nil
		}
		return s.link(name, s.newFolder(perm), false, parents)
	})
}

func (s Tree) Rename(ctx context.Context, from, to string, overwrite bool) error {
	return s.at(ctx, from, func(n *node) error {
		if _, inside := fspath.Below(from, to); inside {
			return fs.ErrInvalid
		}
		err := s.link(to, n, overwrite, false)
		if err == nil {
			s.unlink(from)
		}
		return err
	})
}
