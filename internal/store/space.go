package store

import (
	"context"
	"maps"
	"slices"

	"bobbin/internal/hadoop/fspath"
)

// sizedStore is a store that knows how many bytes it can hold.
type sizedStore interface {
	Space(ctx context.Context, name string) (size, used, free int64, err error)
}

// A Volume is a store, or a disk, and how full it is.
type Volume struct {
	URI              string
	MountedOn        string // in a mount table, or else ""
	Size, Used, Free int64
}

// Volumes returns the one that holds path. For a folder above the links of a mount table it returns
// that of every link, as ViewFileSystemUtil.getStatus does.
func (f *FS) Volumes(path string) ([]Volume, error) {
	p, err := f.qualify(path)
	if err != nil {
		return nil, err
	}
	d, err := f.driver(p)
	if err != nil {
		return nil, err
	}
	mounts, ok := d.(mountTable)
	if !ok {
		volume, err := f.volume(p)
		if volume.URI = p.Root(); p.Authority == "" {
			volume.URI += "///"
		}
		return []Volume{volume}, err
	}
	var volumes []Volume
	links := mounts.Links(p.Name)
	for _, source := range slices.Sorted(maps.Keys(links)) {
		target := links[source]
		volume, err := f.volume(target)
		if err != nil {
			return nil, err
		}
		volume.URI, volume.MountedOn = target.Scheme+"://"+target.Authority+target.Name, source
		volumes = append(volumes, volume)
	}
	return volumes, nil
}

func (f *FS) volume(p fspath.Path) (Volume, error) {
	return query(f, "measure", p.String(), func(at place) (v Volume, err error) {
		d, ok := at.driver.(sizedStore)
		if !ok {
			return v, lacks("size")
		}
		v.Size, v.Used, v.Free, err = d.Space(f.ctx, at.real.Name)
		return v, err
	})
}
