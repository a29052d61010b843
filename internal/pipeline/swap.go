package pipeline

import (
	"errors"
	"fmt"
	"io/fs"

	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
)

// A swap replaces a folder: an output, or a partition. Neither HDFS nor POSIX can exchange
// two folders, so the old one steps aside first, to where settle finds it.
type swap struct {
	fs                  FS
	target              string
	previous, discarded string // in the workspace
	keepsFolders        bool   // those in the old folder are not part of it
}

func (w *workspace) outputSwap() swap {
	return swap{w.fs, w.output, w.path(previous), w.path(discarded), false}
}

func (x swap) replaceBy(fresh string) error {
	if err := x.fs.Rename(x.target, x.previous); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := x.fs.Rename(fresh, x.target); err != nil {
		return err
	}
	return x.settle()
}

// settle ends a replacement: the old folder goes back if no new one took its place, and is discarded otherwise.
func (x swap) settle() error {
	if err := x.discard(); err != nil {
		return err
	}
	// Only a rename finds a relative link, which leads nowhere while it is aside.
	if err := x.fs.Rename(x.previous, x.target); errors.Is(err, fs.ErrNotExist) || errors.Is(err, driver.ErrCrossFS) {
		return nil
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if x.keepsFolders {
		if err := x.returnFolders(); err != nil {
			return err
		}
	}
	// Under another name, half of it cannot be put back later.
	if err := x.fs.Rename(x.previous, x.discarded); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return x.discard()
}

func (x swap) returnFolders() error {
	old, err := readFolder(x.fs, x.previous)
	for _, name := range old.folders() {
		to := hdfsio.Join(x.target, name)
		if err := x.fs.Rename(old[name].Path, to); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("something else created %s while the old one was aside in %s; remove one of the two", to, old[name].Path)
		} else if err != nil {
			return err
		}
	}
	return err
}

// discard puts the replaced folder in the trash, under its old name, or removes it if its disk has none.
func (x swap) discard() error {
	old, err := x.fs.Stat(x.discarded)
	if err == nil {
		if _, err := x.fs.Trash(old, x.target); err != nil && !errors.Is(err, driver.ErrCrossFS) {
			return fmt.Errorf("%s is the new output, but the old one cannot go to the trash: %w. Mend that, or delete it with `bobbin fs -rm -r -skipTrash %s`", x.target, err, old.Path)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return x.fs.RemoveAll(x.discarded)
}
