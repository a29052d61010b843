package staging

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"bobbin/hdfsio"
)

// runnable is the mode of every localized file: FSDownload ignores the source's.
const runnable = 0o500

// Localize copies and unpacks resources under dir, as a NodeManager does, and returns where each is.
func Localize(files hdfsio.FS, resources []Resource, dir string) ([]Placed, error) {
	targets := make([]Placed, len(resources))
	for i, resource := range resources {
		target := filepath.Join(dir, strconv.Itoa(i), hdfsio.Base(resource.Path))
		if err := localize(files, resource, target); err != nil {
			return nil, fmt.Errorf("cannot ship %s: %w", resource.Path, err)
		}
		targets[i] = Placed{resource.Link, target}
	}
	// A child that another job was starting meanwhile may hold a file open for writing, which keeps it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return targets, nil
}

func localize(files hdfsio.FS, resource Resource, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	if resource.Unpack {
		return unpack(files, resource, target)
	}
	top := hdfsio.Info{Path: resource.Path, Dir: resource.Folder}
	return hdfsio.Walk(files, top, func(name string, info hdfsio.Info) error {
		name = target + name
		if info.Dir {
			return os.Mkdir(name, 0o700)
		}
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, runnable)
		if err != nil {
			return err
		}
		return cmp.Or(copyFrom(files, info.Path, file), file.Close())
	})
}

func copyFrom(files hdfsio.FS, path string, w io.Writer) error {
	file, err := files.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
