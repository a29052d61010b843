package staging

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Placed is something that a job ships, once it is on this machine.
type Placed struct{ Link, Path string }

// A Layout is what a task's working folder holds when its program starts.
type Layout struct {
	entries map[string]*Layout // of a folder; nil for a link or a copy
	source  string             // what a link leads to, or a copy is made from
	copied  fs.FileInfo        // of the source, for a copy
	merges  bool               // a link that becomes a folder of links when something else has its name
}

func newFolder() *Layout { return &Layout{entries: map[string]*Layout{}} }

// NewLayout has a link to each thing that is shipped. The entries of one whose link is "." are linked
// one by one, unless a name is taken by a named thing or by an earlier one. Folders of one name merge.
func NewLayout(shipped []Placed) (*Layout, error) {
	top := newFolder()
	for _, placed := range shipped {
		if placed.Link == "." {
			continue
		}
		folder, names := top, strings.Split(placed.Link, "/")
		for _, name := range names[:len(names)-1] {
			folder = folder.Folder(name)
		}
		folder.entries[names[len(names)-1]] = &Layout{source: placed.Path}
	}
	for _, placed := range shipped {
		if placed.Link == "." {
			if err := top.merge(placed.Path); err != nil {
				return nil, err
			}
		}
	}
	return top, nil
}

// Folder returns the entry of that name, which is a new empty folder if there was none.
func (l *Layout) Folder(name string) *Layout {
	if l.entries[name] == nil {
		l.entries[name] = newFolder()
	}
	return l.entries[name]
}

func (l *Layout) merge(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		source := filepath.Join(dir, entry.Name())
		if taken := l.entries[entry.Name()]; taken == nil {
			l.entries[entry.Name()] = &Layout{source: source, merges: entry.IsDir()}
		} else if entry.IsDir() && taken.open() {
			err = errors.Join(err, taken.merge(source))
		}
	}
	return err
}

// open reports whether entries may be added, and makes a folder of a link that allows it.
func (l *Layout) open() bool {
	if folder := newFolder(); l.merges && folder.merge(l.source) == nil {
		*l = *folder
	}
	return l.entries != nil
}

// untouched is the time that a folder has until a task adds, removes or renames something in it.
var untouched = time.Now().Add(-time.Minute).Truncate(2 * time.Second)

// Restore makes path what the layout says. Where an earlier call has been, it undoes only what a task
// has changed since, so that a large layout is paid for once.
func (l *Layout) Restore(path string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
	case l.entries != nil && info.IsDir() && info.Mode()&0o700 == 0o700:
		return l.restoreFolder(path, !info.ModTime().Equal(untouched))
	case l.copied != nil && info.Mode() == l.copied.Mode() && info.ModTime().Equal(l.copied.ModTime()):
		return nil
	default:
		if target, _ := os.Readlink(path); target == l.source && target != "" {
			return nil
		} else if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return l.make(path)
}

func (l *Layout) make(path string) error {
	if l.entries != nil {
		err := os.Mkdir(path, fs.ModePerm)
		for name, entry := range l.entries {
			if err != nil {
				break
			}
			if err = entry.make(filepath.Join(path, name)); errors.Is(err, fs.ErrExist) { // on a disk that ignores letter case
				err = entry.Restore(filepath.Join(path, name))
			}
		}
		if err != nil {
			return err
		}
		return os.Chtimes(path, time.Time{}, untouched)
	}
	if l.copied != nil {
		if err := l.copyTo(path); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		_ = os.Remove(path) // through a link, a task that wants the file meets the same error
	}
	return os.Symlink(l.source, path)
}

func (l *Layout) restoreFolder(path string, changed bool) (err error) {
	var present []fs.DirEntry
	if changed {
		present, err = os.ReadDir(path)
	}
	for _, entry := range present {
		if l.entries[entry.Name()] == nil {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(path, entry.Name())))
		}
	}
	for name, entry := range l.entries {
		if err == nil && (changed || entry.entries != nil || entry.copied != nil) {
			err = entry.Restore(filepath.Join(path, name))
		}
	}
	return cmp.Or(err, os.Chtimes(path, time.Time{}, untouched))
}

func (l *Layout) copyTo(path string) error {
	source, err := os.Open(l.source)
	if err != nil {
		return err
	}
	defer source.Close()
	// A child that inherited the open file would keep a script from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	// A file may grow as fast as it is copied, as a trace of this very process does.
	info, err := source.Stat()
	if err == nil {
		_, err = io.Copy(file, io.LimitReader(source, info.Size()))
	}
	return cmp.Or(err, file.Chmod(l.copied.Mode()), file.Close(), os.Chtimes(path, time.Time{}, l.copied.ModTime()))
}
