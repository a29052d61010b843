package disks

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	// dirMode lets the NodeManager read map output through its group. Folders inherit that group
	// by the setgid bit, which a chmod would clear, so modes are given only at creation.
	dirMode  = 0o750
	fileMode = 0o640

	// A file's share of its disk is 1/shareOfFree of the free space, up to maxShare.
	shareOfFree = 8
	maxShare    = 64 << 20
)

// File is a new file that is written from start to end. When its disk fills up or fails it moves to
// another, so its path is settled only after the last write.
type File struct {
	name    string
	file    *os.File
	size    int64
	share   int64
	spare   []disk // not tried yet
	several bool   // disks are in its Set
}

// Create makes a file of that name, and its folder if need be. size is a guess at what it will hold, or 0.
func (s Set) Create(name string, size int64) (*File, error) {
	f := &File{name: name, spare: s.draw(size), several: len(s) > 1}
	if err := tryNext(&f.spare, nil, f.moveTo); err != nil {
		return nil, err
	}
	return f, nil
}

// Move takes the file to a disk that it has not tried, for the sake of cause. It fails if there is none.
func (f *File) Move(cause error) error { return tryNext(&f.spare, cause, f.moveTo) }

func (f *File) moveTo(d disk) error {
	if err := os.MkdirAll(d.dir, dirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(d.dir, f.name), os.O_RDWR|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	if f.size > 0 {
		err = f.copyTo(file)
	}
	if err != nil {
		remove(file)
		return err
	}
	if f.file != nil {
		remove(f.file)
	}
	f.file, f.share = file, min(d.free/shareOfFree, maxShare)
	return nil
}

func (f *File) copyTo(to io.Writer) error {
	from, err := os.Open(f.Path())
	if err != nil {
		return err
	}
	defer from.Close()
	if _, err = io.CopyN(to, from, f.size); err != nil {
		return &fs.PathError{Op: "move", Path: f.Path(), Err: err}
	}
	return nil
}

// Write appends all of p, or fails on every disk.
func (f *File) Write(p []byte) (int, error) {
	for {
		_, err := f.file.WriteAt(p, f.size)
		if err == nil {
			f.size += int64(len(p))
			return len(p), nil
		}
		if err := f.Move(err); err != nil {
			return 0, err
		}
	}
}

// ReadAt reads what was written.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Truncate drops what was written from size on.
func (f *File) Truncate(size int64) error {
	f.size = size
	return f.file.Truncate(size)
}

// Path is where the file is now.
func (f *File) Path() string { return f.file.Name() }

// Size is how much it holds.
func (f *File) Size() int64 { return f.size }

// Outgrows reports whether so many more bytes had better start a new file, to give other disks their
// share. It never does where there is only one.
func (f *File) Outgrows(more int64) bool { return f.several && f.size > 0 && more > f.share-f.size }

// Close ends the writing. The file stays.
func (f *File) Close() error { return f.file.Close() }

// Remove closes the file if need be, and removes it.
func (f *File) Remove() { remove(f.file) }

func remove(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}
