package storetest

import (
	"cmp"
	"io/fs"

	"bobbin/hdfsio/driver"
)

// parents is what keeps a straggler from bringing back a folder that has been cleaned up.
func parents(f Folder) {
	f.Put("file", nil)
	f.Want(errorOf(f.FS.Create(f.Path("no/parent"), 0)), fs.ErrNotExist)
	f.Want(f.FS.Put(f.Path("no/parent"), driver.PutOptions{}, text("")), fs.ErrNotExist)
	f.Want(f.FS.Promote(f.Path("file"), f.Path("no/parent")), fs.ErrNotExist)
	f.Want(errorOf(f.FS.Stat(f.Path("no"))), fs.ErrNotExist)
}

func mkdir(f Folder) {
	f.Want(f.FS.Mkdir(f.Path("a/b"), 0), fs.ErrNotExist)
	f.Want(f.FS.MkdirAll(f.Path("a/b"), 0o700), nil)
	f.Want(f.FS.MkdirAll(f.Path("a/b"), 0), nil)
	f.Want(f.FS.Mkdir(f.Path("a/b"), 0), fs.ErrExist)
	if info := f.Stat("a/b"); !info.Dir || info.Mode != 0o700 {
		f.T.Errorf("got %+v", info)
	}
	f.Put("file", nil)
	f.Want(f.FS.MkdirAll(f.Path("file"), 0), fs.ErrExist)
}

func rename(f Folder) {
	f.Put("a", []byte("a"))
	f.Put("dir/b", []byte("b"))
	f.Want(f.FS.Mkdir(f.Path("empty"), 0), nil)
	for _, pair := range [][2]string{{"a", "dir/b"}, {"a", "empty"}, {"dir", "empty"}, {"dir", "a"}, {"empty", "dir"}} {
		f.Want(f.FS.Rename(f.Path(pair[0]), f.Path(pair[1])), fs.ErrExist)
	}
	f.Want(f.FS.Rename(f.Path("no"), f.Path("new")), fs.ErrNotExist)
	f.Want(f.FS.Rename(f.Path("a"), f.Path("no/parent")), fs.ErrNotExist)
	f.Want(f.FS.Rename(f.Path("dir"), f.Path("moved")), nil)
	f.Holds("moved/b", []byte("b"))
	f.Want(f.FS.Replace(f.Path("a"), f.Path("moved/b")), nil)
	f.Holds("moved/b", []byte("a"))
	f.Want(errorOf(f.FS.Stat(f.Path("a"))), fs.ErrNotExist)
}

func electFolder(f Folder) {
	oneWins(f, func(own string) error {
		return cmp.Or(f.FS.Mkdir(f.Path(own), 0), f.FS.Rename(f.Path(own), f.Path("folder")))
	})
}
