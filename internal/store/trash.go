package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"bobbin/hdfsio/driver"
	"bobbin/internal/hadoop/fspath"
)

// Trash moves a file or folder to the trash as TrashPolicyDefault does, files it there under the
// path as, and returns where it is. That is "" if the trash is off, or if it is there already.
func (f *FS) Trash(file driver.Info, as string) (string, error) {
	if on, err := f.trashIsOn(file.Path); !on {
		return "", err
	}
	resolved, err := f.Resolve(as)
	if err != nil {
		return "", err
	}
	source := fspath.Parse(resolved)
	trash, err := f.trashFor(source, file.Encrypted)
	if err != nil {
		return "", err
	}
	if _, inTrash := fspath.Below(trash.String(), resolved); inTrash {
		return "", nil
	}
	if _, holdsTrash := fspath.Below(resolved, trash.String()); holdsTrash {
		return "", fmt.Errorf("Cannot move %q to the trash, as it contains the trash", resolved) //nolint:staticcheck // Hadoop's words
	}
	folder, err := f.makeTrashFolder(trash.Join("Current"), source.Dir().Name)
	if err != nil {
		return "", err
	}
	target := folder.Join(source.Base()).String()
	// Renaming the path as given keeps the target of a mount point from being moved.
	for err = f.Rename(file.Path, target); errors.Is(err, fs.ErrExist); err = f.Rename(file.Path, target) {
		target = folder.Join(source.Base() + timeSuffix()).String()
	}
	return target, err
}

// TrashFolders returns the user's trash in each store of a file system, where there is one. The file
// system is spelled as in fs.defaultFS, and is that one if it is "".
func (f *FS) TrashFolders(fileSystem string) (folders []string, err error) {
	root, err := f.qualify(rootOf(cmp.Or(fileSystem, f.settings.defaultFS)).String())
	if err != nil {
		return nil, err
	}
	d, err := f.driver(root)
	if err != nil {
		return nil, err
	}
	stores := []fspath.Path{root}
	if mounts, ok := d.(mountTable); ok {
		stores = mounts.Targets("/")
	}
	seen := map[fspath.Path]bool{}
	for _, p := range stores {
		if seen[key(p)] {
			continue
		}
		seen[key(p)] = true
		trash, err := f.trashFor(p, false)
		if err == nil {
			_, err = f.Stat(trash.String())
		}
		if err == nil {
			folders = append(folders, trash.String())
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return folders, nil
}

// trashIsOn asks the store, whose setting outranks the client's.
func (f *FS) trashIsOn(path string) (bool, error) {
	return query(f, "ask about the trash for", path, func(at place) (bool, error) {
		if admin, ok := at.driver.(driver.Admin); ok {
			if interval, err := admin.TrashInterval(f.ctx); err != nil || interval > 0 {
				return err == nil, err
			}
		}
		return f.settings.trash, nil
	})
}

// trashFor is in the user's home, or at the top of an encryption zone, which no
// file may leave.
func (f *FS) trashFor(path fspath.Path, encrypted bool) (fspath.Path, error) {
	home, err := f.homeOn(path)
	trash := home.Join(".Trash")
	for dir := path; err == nil && encrypted && dir != dir.Dir(); {
		dir = dir.Dir()
		var info driver.Info
		if info, err = f.Stat(dir.String()); info.Encrypted {
			trash = dir.Join(".Trash", home.Base())
		}
	}
	return trash, err
}

// makeTrashFolder mirrors dir below current. A file trashed earlier may hold one
// of its names, which then gets a suffix.
func (f *FS) makeTrashFolder(current fspath.Path, dir string) (fspath.Path, error) {
	if folder := current.Join(dir); f.MkdirAll(folder.String(), 0o700) == nil {
		return folder, nil
	}
	for name := range strings.SplitSeq(dir, "/") {
		parent := current
		for current = parent.Join(name); f.isFile(current); {
			current = parent.Join(name + timeSuffix())
		}
	}
	return current, f.MkdirAll(current.String(), 0o700)
}

func (f *FS) isFile(path fspath.Path) bool {
	info, err := f.Stat(path.String())
	return err == nil && !info.Dir
}

func timeSuffix() string { return strconv.FormatInt(time.Now().UnixMilli(), 10) }
