package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
)

const (
	noteName    = "exchange"
	noteVersion = 1

	previousPartition  = "partition"
	discardedPartition = "discarded-partition"

	parallelCopies = 32
)

// A note is in a workspace while partitions are being exchanged, and names the only one that may not be whole.
type note struct {
	Version         int
	Slot, Partition string
	// In a bucket:
	Files int               `json:",omitempty"` // how many the new partition has
	Old   map[string]string `json:",omitempty"` // the old one's, with their versions
}

func (w *workspace) readNote() (n note, found bool, err error) {
	if err = readState(w.fs, w.path(noteName), noteVersion, &n); errors.Is(err, fs.ErrNotExist) {
		return n, false, nil
	}
	return n, err == nil, err
}

func (s slot) writeNote(n note) error {
	n.Version, n.Slot = noteVersion, s.name
	if err := s.fence(); err != nil {
		return err
	}
	if err := writeState(s.fs, s.path(noteName), hdfsio.PutOptions{}, n); err != nil || !hdfsio.IsLocal(s.root) {
		return err
	}
	written, err := s.fs.Stat(s.path(noteName))
	if err != nil {
		return err
	}
	return syncLocal(written)
}

func (w *workspace) partitionSwap(name string) swap {
	return swap{w.fs, hdfsio.Join(w.output, name), w.path(previousPartition), w.path(discardedPartition), true}
}

// exchange makes the moves. The table's _SUCCESS waits in the workspace meanwhile, so it never vouches for a table with a gap.
func (p *partitioning) exchange(own receipt) (err error) {
	s := p.s.slot
	switch {
	case p.table == nil && !s.inBucket():
		for _, name := range p.fresh[""].files() {
			if name != successMarker {
				err = cmp.Or(err, s.fs.Remove(hdfsio.Join(s.data(), name)))
			}
		}
		if err != nil {
			return err
		}
		return takenMeanwhile(s.output, s.fs.Rename(s.data(), s.output))
	case p.table != nil && len(p.moves)+len(own.Partitions) == 0:
		return nil
	}
	defer func() { err = cmp.Or(err, s.settleExchange()) }()
	if err := s.writeNote(note{}); err != nil {
		return err
	}
	marker := hdfsio.Join(s.output, successMarker)
	if err := s.moveMarker(marker, s.path(successMarker)); err != nil {
		return err
	}
	for _, m := range p.moves {
		if err := takenMeanwhile(hdfsio.Join(s.output, m.name), s.movePartition(m)); err != nil {
			return err
		}
	}
	return s.moveMarker(hdfsio.Join(s.data(), successMarker), marker)
}

func takenMeanwhile(dir string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return &ExistsError{dir, ": something else created it during this run; run again, and the finished result replaces it"}
	}
	return err
}

// moveMarker moves a _SUCCESS if there is one. Where there is one already, that will do.
func (w *workspace) moveMarker(from, to string) error {
	if err := w.fence(); err != nil {
		return err
	}
	err := w.fs.Move(from, to)
	if errors.Is(err, fs.ErrExist) {
		return w.fs.RemoveAll(from)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s slot) movePartition(m move) error {
	from, n := hdfsio.Join(s.data(), m.name), note{Partition: m.name}
	if s.inBucket() {
		n.Files, n.Old = len(m.fresh.files()), m.old.versions()
		if err := s.writeNote(n); err != nil {
			return err
		}
		return s.copyPartition(n, m.fresh)
	}
	if m.old == nil {
		return s.fs.Rename(from, hdfsio.Join(s.output, m.name))
	}
	// The partitions in it have left, but not the folders on the way to them.
	left, err := readFolder(s.fs, from)
	for _, name := range left.folders() {
		err = cmp.Or(err, s.fs.RemoveAll(left[name].Path))
	}
	if err != nil {
		return err
	}
	if err := s.writeNote(n); err != nil {
		return err
	}
	return s.partitionSwap(m.name).replaceBy(from)
}

func (t tree) versions() map[string]string {
	versions := map[string]string{}
	for _, name := range t.files() {
		versions[name] = t[name].Version()
	}
	return versions
}

// copyPartition may be cut off anywhere and begun again, until it starts on removing the originals.
func (s slot) copyPartition(n note, fresh tree) error {
	dir := hdfsio.Join(s.output, n.Partition)
	old, err := readFolder(s.fs, dir)
	if err != nil {
		return err
	}
	going := slices.DeleteFunc(old.files(), func(name string) bool { // what has been put there since it was inspected
		return n.Old[name] == "" && fresh[name].Path == "" && !isPart(old[name])
	})
	if len(going) > 0 && len(going) == len(old)-1 {
		going = []string{""}
	}
	for _, name := range going {
		if err := s.removeFromBucket(old[name].Path); err != nil {
			return err
		}
	}
	if err := s.fence(); err != nil {
		return err
	}
	err = eachFile(fresh, func(name string) error { return s.fs.Promote(fresh[name].Path, hdfsio.Join(dir, name)) })
	if err == nil {
		return s.removeOriginals(fresh)
	}
	if !errors.Is(err, fs.ErrExist) && s.fence() == nil { // no partition is better than half of one
		_ = eachFile(fresh, func(name string) error { return s.fs.RemoveAll(hdfsio.Join(dir, name)) })
	}
	return err
}

func (s slot) removeOriginals(fresh tree) error {
	if err := s.fence(); err != nil {
		return err
	}
	return eachFile(fresh, func(name string) error { return s.fs.RemoveAll(fresh[name].Path) })
}

func eachFile(t tree, do func(name string) error) error {
	var group errgroup.Group
	group.SetLimit(parallelCopies)
	for _, name := range t.files() {
		group.Go(func() error { return do(name) })
	}
	return group.Wait()
}

// settleExchange leaves every partition whole, old or new, and the table with its _SUCCESS. It needs only the note,
// so it is done whether or not the rest of that job's result is still wanted.
func (w *workspace) settleExchange() error {
	n, found, err := w.readNote()
	switch {
	case !found:
		return err
	case n.Partition == "":
	case !fs.ValidPath(n.Partition):
		return fmt.Errorf("%s is damaged; remove it", w.path(noteName))
	case w.inBucket():
		err = slot{w, n.Slot}.settleCopy(n)
	default:
		err = w.settlePartition(n.Partition)
	}
	if err != nil {
		return err
	}
	if err := w.moveMarker(w.path(successMarker), hdfsio.Join(w.output, successMarker)); err != nil && !errors.Is(err, driver.ErrCrossFS) {
		return err
	}
	return w.fs.RemoveAll(w.path(noteName))
}

func (w *workspace) settlePartition(name string) error {
	x := w.partitionSwap(name)
	aside, err := hdfsio.Exists(w.fs, x.previous)
	if aside {
		err = w.fs.MkdirAll(hdfsio.Dir(x.target), 0) // someone may have tidied an empty folder away
	}
	if err != nil {
		return err
	}
	return x.settle()
}

// settleCopy can only go forward, unless the old partition has not been touched.
func (s slot) settleCopy(n note) error {
	fresh, err := readFolder(s.fs, hdfsio.Join(s.data(), n.Partition))
	if err != nil {
		return err
	} else if len(fresh.files()) < n.Files {
		return s.removeOriginals(fresh)
	}
	old, err := s.published(n.Partition)
	if err != nil || maps.Equal(old.versions(), n.Old) {
		return err
	}
	return s.copyPartition(n, fresh)
}
