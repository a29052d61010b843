// Package disks spreads files over a machine's local disks as Hadoop's LocalDirAllocator does: each
// goes to a folder drawn by free space, and a folder that fails is passed over.
package disks

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
)

// A Set has one folder for each disk. They need not exist yet.
type Set []string

// Try calls use with one folder after another, until it succeeds. use cleans up after its failures.
func (s Set) Try(use func(dir string) error) error {
	left := s.draw(0)
	return tryNext(&left, nil, func(d disk) error { return use(d.dir) })
}

type disk struct {
	dir  string
	free int64
	lot  float64
}

// draw orders the disks at random, each with a chance to lead that goes by its free space. Those
// without room for size bytes come last and are not left out, since sizes are estimates.
func (s Set) draw(size int64) []disk {
	disks := make([]disk, len(s))
	for i, dir := range s {
		disks[i] = disk{dir: dir, lot: math.Inf(1)}
		if len(s) == 1 {
			break
		}
		if disks[i].free = freeNear(dir); disks[i].free > size {
			disks[i].lot = rand.ExpFloat64() / float64(disks[i].free)
		}
	}
	slices.SortStableFunc(disks, func(a, b disk) int { return cmp.Or(cmp.Compare(a.lot, b.lot), cmp.Compare(b.free, a.free)) })
	return disks
}

// freeNear returns the bytes that are free where dir is or would be, and 0 if the disk does not say.
func freeNear(dir string) int64 {
	for {
		free, err := freeSpace(dir)
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return free
		}
		dir = filepath.Dir(dir)
	}
}

// tryNext uses up disks until one serves. If none does, the error has what each said, after failed.
func tryNext(left *[]disk, failed error, use func(disk) error) error {
	for len(*left) > 0 {
		err := use((*left)[0])
		if *left = (*left)[1:]; err == nil {
			return nil
		}
		if failed != nil {
			err = fmt.Errorf("%w; on another disk, %w", failed, err)
		}
		failed = err
	}
	return cmp.Or(failed, errors.New("there is no local folder to write in"))
}
