package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/store"
)

// byNumber is the lock on an object store: the highest holder-N in the root, each put once.
type byNumber struct {
	w      *workspace
	number int
}

func (l *byNumber) file(number int) string {
	return hdfsio.Join(l.w.root, holderName(strconv.Itoa(number)))
}

// numbers returns those of the holders, lowest first.
func (l *byNumber) numbers() (numbers []int, err error) {
	entries, err := l.w.fs.List(l.w.root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if n, err := strconv.Atoi(strings.TrimPrefix(hdfsio.Base(entry.Path), holderName(""))); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// allGone returns the numbers of the other holders, or a *BusyError if one of them is at work.
func (l *byNumber) allGone() ([]int, error) {
	numbers, err := l.numbers()
	numbers = slices.DeleteFunc(numbers, func(n int) bool { return n == l.number })
	for _, n := range numbers {
		var other holder
		if err := readState(l.w.fs, l.file(n), holderVersion, &other); err != nil {
			return nil, err
		} else if !other.gone(l.w.me) {
			return nil, &BusyError{Output: l.w.output, holder: &other}
		}
	}
	return numbers, err
}

func (l *byNumber) look() (found bool, err error) {
	numbers, err := l.allGone()
	return len(numbers) > 0, err
}

func (l *byNumber) take() error {
	l.number = 0
	earlier, err := l.allGone()
	if err != nil {
		return err
	}
	l.number = slices.Max(append(earlier, 0)) + 1
	if err := writeState(l.w.fs, l.file(l.number), hdfsio.PutOptions{Once: true}, l.w.signature()); err != nil {
		return err
	}
	// Numbers start again once a workspace has been dropped, so this one may come from an old listing.
	if earlier, err = l.allGone(); err != nil {
		_ = l.w.fs.Remove(l.file(l.number)) // or else it goes stale
		return err
	}
	for _, n := range slices.Backward(earlier) {
		if err := l.w.fs.RemoveAll(l.file(n)); err != nil {
			return err
		}
	}
	return nil
}

func (l *byNumber) fence() error {
	numbers, err := l.numbers()
	var highest holder
	if err == nil && len(numbers) > 0 && slices.Max(numbers) == l.number {
		err = readState(l.w.fs, l.file(l.number), holderVersion, &highest)
	}
	if me := l.w.me; err == nil && (highest.Machine != me.Machine || highest.PID != me.PID || !highest.Started.Equal(me.Started)) {
		return &BusyError{Output: l.w.output}
	}
	return err
}

func (l *byNumber) ousted() bool { return errors.As(l.fence(), new(*BusyError)) }

func (l *byNumber) renew() error {
	if err := l.fence(); err != nil {
		return err
	}
	return writeState(l.w.fs, l.file(l.number), hdfsio.PutOptions{}, l.w.signature())
}

func (*byNumber) abandon() {}

func (l *byNumber) drop() error {
	for _, path := range []string{l.w.path(), l.w.dir(), l.file(l.number)} { // receipts go before their data
		if err := l.w.fs.RemoveAll(path); err != nil {
			return errors.Join(err, l.w.release())
		}
	}
	_ = l.w.fs.Remove(l.w.root) // fails, as it should, if another run has just come
	return nil
}

// checkBucketSettings refuses a step's own settings for a bucket. The run lists, locks and copies with the
// shared ones, so it would look at another service, or leave a replaced output without the step's encryption.
func (r *run) checkBucketSettings(shared *conf.Config) error {
	last := r.steps[len(r.steps)-1]
	for _, s := range r.steps {
		if !slices.ContainsFunc(append(slices.Clone(s.inputs), cmp.Or(s.output, last.output)), r.FS.IsBucket) {
			continue
		}
		for name := range s.template.Props.All() {
			// The size of a block only cuts splits.
			if store.IsBucketProperty(name) && !strings.HasSuffix(name, ".block.size") && s.template.Props.Get(name) != shared.Get(name) {
				return s.Locate(fmt.Errorf("%s cannot be set for one step; set it at the top of the file, for one bucket if need be", name))
			}
		}
	}
	return nil
}

// publishByCopy is publish on an object store. From the old _SUCCESS's removal to the new one's arrival
// the output is not whole, and a run that dies then leaves the next to do it again.
func (s slot) publishByCopy(replace bool) error {
	own, err := s.load()
	if err != nil {
		return err
	}
	if replace {
		if err := s.removeFromBucket(s.output); err != nil {
			return err
		}
	}
	if err := s.fence(); err != nil {
		return err
	}
	if err := s.fs.Move(s.data(), s.output); err != nil {
		return err
	}
	own.InPlace = true
	return s.finish(own)
}

// removeFromBucket takes away a folder or a file that is being replaced.
func (w *workspace) removeFromBucket(path string) error {
	old, err := w.fs.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := w.fence(); err != nil {
		return err
	}
	if _, err := w.fs.Trash(old, path); err != nil {
		return fmt.Errorf("the old %s cannot go to the trash: %w. Mend that, or delete it, and the finished result is used", path, err)
	}
	if old.Dir {
		if err := w.fs.RemoveAll(hdfsio.Join(path, successMarker)); err != nil {
			return err
		}
	}
	return w.fs.RemoveAll(path)
}
