// Package storetest is the test suite that every *store.FS must pass.
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/store"
)

// Run tests fsys in the existing folder root. Blocks should be 1 MB, so that
// files of several are cheap.
func Run(t *testing.T, fsys *store.FS, root string) {
	for name, test := range map[string]func(Folder){
		"create": create, "mkdir": mkdir, "list": list, "rename": rename, "remove": remove,
		"elect": elect, "sizes": sizes, "seek": seek,
	} {
		t.Run(name, func(t *testing.T) {
			f := Folder{t, fsys, fspath.Parse(root).Join(name).String()}
			f.Want(fsys.Mkdir(f.Dir, 0), nil)
			test(f)
		})
	}
}

// A Folder is where one test works. Its methods end the test on a surprise.
type Folder struct {
	T   testing.TB
	FS  *store.FS
	Dir string
}

// Path is name's place in the folder.
func (f Folder) Path(name string) string { return fspath.Parse(f.Dir).Join(name).String() }

// Want checks that err is want.
func (f Folder) Want(err, want error) {
	f.T.Helper()
	if !errors.Is(err, want) {
		f.T.Fatalf("got error %v, want %v", err, want)
	}
}

// Put writes a file and any missing parents.
func (f Folder) Put(name string, data []byte) {
	f.T.Helper()
	f.Want(f.FS.MkdirAll(fspath.Parse(f.Path(name)).Dir().String(), 0), nil)
	w, err := f.FS.Create(f.Path(name), 0)
	f.Want(err, nil)
	_, err = w.Write(data)
	f.Want(errors.Join(err, w.Close()), nil)
}

// Holds checks the contents of a file.
func (f Folder) Holds(name string, want []byte) {
	f.T.Helper()
	r, err := f.FS.Open(f.Path(name))
	f.Want(err, nil)
	defer r.Close()
	got, err := io.ReadAll(r)
	f.Want(err, nil)
	if !bytes.Equal(got, want) {
		f.T.Fatalf("%s holds %d bytes that differ from the %d written", name, len(got), len(want))
	}
}

// Stat describes name.
func (f Folder) Stat(name string) store.Info {
	f.T.Helper()
	info, err := f.FS.Stat(f.Path(name))
	f.Want(err, nil)
	return info
}

// Noise is size bytes that are the same on each call.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func errorOf[T any](_ T, err error) error { return err }

func create(f Folder) {
	const name = "two words 5%20 é#?"
	f.Put(name, []byte("first"))
	f.Want(errorOf(f.FS.Create(f.Path(name), 0)), fs.ErrExist)
	f.Want(errorOf(f.FS.Create(f.Dir, 0)), fs.ErrExist)
	f.Holds(name, []byte("first"))
	f.Want(errorOf(f.FS.Create(f.Path("no/parent"), 0)), fs.ErrNotExist)
	f.Want(errorOf(f.FS.Stat(f.Path("no"))), fs.ErrNotExist)
	f.Want(errorOf(f.FS.Stat(f.Path(name+"/below"))), fs.ErrNotExist)
	f.Want(errorOf(f.FS.Open(f.Path("no"))), fs.ErrNotExist)
	if _, err := f.FS.Open(f.Dir); err == nil || !strings.Contains(err.Error(), f.Dir) {
		f.T.Errorf("opening a folder gave %v", err)
	}

	w, err := f.FS.Create(f.Path("exact"), 0o666)
	f.Want(err, nil)
	f.Want(errorOf(f.FS.Create(f.Path("exact"), 0)), fs.ErrExist)
	f.Want(w.Close(), nil)
	f.Want(errorOf(w.Write([]byte("late"))), fs.ErrClosed)
	if info := f.Stat("exact"); info.Mode != 0o666 || info.Dir || info.Size != 0 || info.Owner == "" {
		f.T.Errorf("got %+v", info)
	}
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

func list(f Folder) {
	for _, name := range []string{"é", "b/inner", "a.b", "_x", "B", "a", ".h"} {
		f.Put(name, nil)
	}
	entries, err := f.FS.List(f.Dir)
	f.Want(err, nil)
	var names []string
	for _, entry := range entries {
		name := fspath.Parse(entry.Path).Base()
		names = append(names, name)
		if info := f.Stat(name); info.Path != entry.Path || entry.Dir != (name == "b") || !info.ModTime.Equal(entry.ModTime) {
			f.T.Errorf("listed as %+v, but is %+v", entry, info)
		}
	}
	if want := []string{".h", "B", "_x", "a", "a.b", "b", "é"}; !slices.Equal(names, want) {
		f.T.Errorf("listed %q, want %q", names, want)
	}
	f.Want(errorOf(f.FS.List(f.Path("no"))), fs.ErrNotExist)
	if _, err := f.FS.List(f.Path("a")); err == nil {
		f.T.Error("a file was listed")
	}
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

func remove(f Folder) {
	f.Put("dir/sub/a", nil)
	if f.FS.Remove(f.Path("dir/sub")) == nil {
		f.T.Error("a folder with a file in it was removed")
	}
	f.Want(f.FS.Remove(f.Path("dir/sub/a")), nil)
	f.Want(f.FS.Remove(f.Path("dir/sub/a")), fs.ErrNotExist)
	f.Want(f.FS.RemoveAll(f.Path("dir")), nil)
	f.Want(f.FS.RemoveAll(f.Path("dir")), nil)
	f.Want(errorOf(f.FS.Stat(f.Path("dir"))), fs.ErrNotExist)
}

func elect(f Folder) {
	var renamed, created atomic.Int32
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			own := f.Path(fmt.Sprint(i))
			if f.FS.Mkdir(own, 0) == nil && f.FS.Rename(own, f.Path("folder")) == nil {
				renamed.Add(1)
			}
			if w, err := f.FS.Create(f.Path("file"), 0); err == nil && w.Close() == nil {
				created.Add(1)
			}
		})
	}
	if group.Wait(); renamed.Load() != 1 || created.Load() != 1 {
		f.T.Errorf("%d renames and %d creates won", renamed.Load(), created.Load())
	}
}

// sizes covers the edges of checksum chunks, packets and blocks.
func sizes(f Folder) {
	for _, size := range []int{0, 1, 512, 513, 256 << 10, 256<<10 + 1, 1 << 20, 2<<20 + 1} {
		name, data := fmt.Sprint(size), Noise(size)
		f.Put(name, data)
		f.Holds(name, data)
		blocks, err := f.FS.Blocks(f.Stat(name))
		f.Want(err, nil)
		end := int64(0)
		for _, block := range blocks {
			if block.Offset != end || len(block.Hosts) == 0 {
				f.T.Errorf("%s has the block %+v", name, block)
			}
			end += block.Length
		}
		if end != int64(size) {
			f.T.Errorf("the blocks of %s end at %d", name, end)
		}
	}
}

func seek(f Folder) {
	data := Noise(12<<20 + 77)
	f.Put("file", data)
	f.Holds("file", data)
	r, err := f.FS.Open(f.Path("file"))
	f.Want(err, nil)
	defer r.Close()
	// The third returns to the first block, just past where the second stopped in its own.
	for _, offset := range []int{3, 1<<20 + 5, 40_000, 41_500, 11 << 20, 1<<20 - 100, 10<<20 - 1, len(data) - 1000} {
		f.Want(errorOf(r.Seek(int64(offset), io.SeekStart)), nil)
		got := make([]byte, 1000)
		f.Want(errorOf(io.ReadFull(r, got)), nil)
		if at, _ := r.Seek(0, io.SeekCurrent); at != int64(offset+1000) || !bytes.Equal(got, data[offset:][:1000]) {
			f.T.Errorf("misread at %d", offset)
		}
	}
	f.Want(errorOf(r.Seek(5, io.SeekEnd)), nil)
	f.Want(errorOf(r.Read(make([]byte, 1))), io.EOF)
}
