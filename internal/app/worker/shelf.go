package worker

import (
	"context"
	"fmt"
	"os"
	"slices"

	"bobbin/hdfsio"
	"bobbin/internal/app/launch"
	"bobbin/internal/sys/disks"
	"bobbin/staging"
)

// The copies that no job is using are kept, the latest first, up to so many and so many bytes as shipped.
const (
	mostShelved      = 64
	mostShelvedBytes = 1 << 30
)

// A shelf has the shipped files that a container has fetched for itself, since YARN localizes only when one
// starts. The next jobs are likely to ship the same.
type shelf struct {
	dirs   disks.Set
	prefix string        // of its folders' names
	turn   chan struct{} // held by whoever uses copies
	copies []*shelved    // the last to be wanted comes last
}

type shelved struct {
	name, dir, path string
	size            int64
	users           int
}

func newShelf(container *launch.Container) *shelf {
	return &shelf{dirs: container.LocalDirs, prefix: "shipped-" + container.ID.String() + "-", turn: make(chan struct{}, 1)}
}

// take returns where a resource is until putBack is called.
func (s *shelf) take(ctx context.Context, files hdfsio.FS, resource staging.Resource) (path string, putBack func(), err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return "", nil, context.Cause(ctx)
	}
	item := &shelved{name: resource.CopyName(), size: resource.Size}
	if at := slices.IndexFunc(s.copies, func(other *shelved) bool { return other.name == item.name }); at >= 0 {
		item = s.copies[at]
		s.copies = slices.Delete(s.copies, at, at+1)
	} else if err := s.fetch(files, resource, item); err != nil {
		return "", nil, err
	}
	item.users++
	s.copies = append(s.copies, item)
	return item.path, func() {
		s.turn <- struct{}{}
		defer func() { <-s.turn }()
		item.users--
		s.trim()
	}, nil
}

func (s *shelf) fetch(files hdfsio.FS, resource staging.Resource, item *shelved) error {
	// As in FSDownload, or else two tasks of one job could get different files.
	if info, err := files.Stat(resource.Path); err != nil {
		return fmt.Errorf("cannot ship %s: %w", resource.Path, err)
	} else if info.ModTime.Unix() != resource.ModTime.Unix() { // a bucket may give only seconds
		return fmt.Errorf("cannot ship %s, which has changed since the job was submitted: leave it alone while the job runs", resource.Path)
	}
	return s.dirs.Try(func(dir string) (err error) {
		if item.dir, err = os.MkdirTemp(dir, s.prefix); err != nil {
			return err
		}
		placed, err := staging.Localize(files, []staging.Resource{resource}, item.dir)
		if err != nil {
			RemoveTree(item.dir)
			return err
		}
		item.path = placed[0].Path
		return nil
	})
}

func (s *shelf) trim() {
	var count, bytes int64
	for at, item := range slices.Backward(s.copies) {
		if item.users > 0 {
			continue
		}
		if count, bytes = count+1, bytes+item.size; count > mostShelved || bytes > mostShelvedBytes {
			RemoveTree(item.dir)
			s.copies = slices.Delete(s.copies, at, at+1)
		}
	}
}

// clear is for a container that ends. YARN would keep its copies until the application does.
func (s *shelf) clear() {
	for _, item := range s.copies {
		RemoveTree(item.dir)
	}
}
