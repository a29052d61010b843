package pipeline

import (
	"errors"
	"io/fs"
	"strings"

	"bobbin/hdfsio"
)

const (
	receiptSuffix = ".json"
	dataSuffix    = ".data"

	outputSlot = "output"
	previous   = "previous"
	discarded  = "discarded"
)

// A slot is the place in a workspace of one step's receipt and data.
type slot struct {
	*workspace
	name string
}

// receipt is written before a job is submitted, and again when it has succeeded.
type receipt struct {
	Version   int
	Job       string
	OnYARN    bool
	Recipe    string     // a digest of all that went into the job
	Named     namedFiles // nil in version 1
	Private   bool       // a secret went into Recipe, against which others could try guesses
	InPlace   bool       `json:",omitempty"` // the data is under the output's own name, and not in the slot
	Unfetched bool       `json:",omitempty"` // the job has succeeded, and its data is still on the cluster
	Result    string     // a digest of the listing of what came out; "" until then
	// Partitions are the folders that the job wrote, from the start of their way into a table. Result then covers only them.
	Partitions []string `json:",omitzero"`
	Exchanging bool     `json:",omitempty"` // some of them may still be in the slot
}

func (s slot) data() string { return hdfsio.Join(s.dir(), s.name+dataSuffix) }

// place is where a receipt's data is.
func (s slot) place(r receipt) string {
	if r.InPlace {
		return s.output
	}
	return s.data()
}

// load returns the zero receipt if there is none.
func (s slot) load() (receipt, error) {
	var r receipt
	if err := readState(s.fs, s.path(s.name+receiptSuffix), receiptVersion, &r); !errors.Is(err, fs.ErrNotExist) {
		return r, err
	}
	return r, nil
}

func (s slot) save(r receipt) error {
	var opts hdfsio.PutOptions
	if r.Version = receiptVersion; r.Private {
		opts.Perm = 0o600
	}
	if err := s.fence(); err != nil {
		return err
	}
	return writeState(s.fs, s.path(s.name+receiptSuffix), opts, r)
}

// finish records that the slot's data is whole.
func (s slot) finish(r receipt) (err error) {
	r.Unfetched = false
	if r.Result, err = listingDigest(s.fs, s.place(r)); err != nil {
		return err
	}
	return s.save(r)
}

// clear removes the receipt first, so that half-removed data is never taken for a finished job's.
func (s slot) clear() error {
	if err := s.fence(); err != nil {
		return err
	}
	if err := s.fs.RemoveAll(s.path(s.name + receiptSuffix)); err != nil {
		return err
	}
	return s.fs.RemoveAll(s.data())
}

// holds reports whether dir is what the receipt's job wrote.
func (s slot) holds(r receipt, dir string) (bool, error) {
	if r.Result == "" {
		return false, nil
	} else if r.Partitions != nil {
		return s.holdsPartitions(r, dir)
	}
	digest, err := listingDigest(s.fs, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return digest == r.Result, err
}

// tidy brings a workspace to rest after a failure, this run's or an earlier
// one's, and reports whether it holds anything that a run could resume from.
// stop is called for each job that may still be running.
func (w *workspace) tidy(stop func(receipt) (succeeded bool)) (resumable bool, err error) {
	if err := w.settle(); err != nil {
		return false, err
	}
	slots, err := w.slots()
	for _, s := range slots {
		kept, err := s.tidy(stop)
		if err != nil {
			return false, err
		}
		resumable = resumable || kept
	}
	return resumable, err
}

// slots returns those that have a receipt.
func (w *workspace) slots() (slots []slot, err error) {
	entries, err := w.fs.List(w.path())
	if err != nil && (!w.inBucket() || !errors.Is(err, fs.ErrNotExist)) { // there it comes with the first receipt
		return nil, err
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(hdfsio.Base(entry.Path), receiptSuffix); ok {
			slots = append(slots, slot{w, name})
		}
	}
	return slots, nil
}

func (s slot) tidy(stop func(receipt) (succeeded bool)) (kept bool, err error) {
	r, err := s.load()
	if err != nil || r.Result != "" {
		return true, err
	}
	if r.InPlace { // where a _SUCCESS may be anyone's
		if stop(r) {
			if err := s.finish(r); !errors.Is(err, fs.ErrNotExist) {
				return true, err
			}
		}
		return false, s.clear()
	}
	// A job on the cluster outlives its client, and may have succeeded since.
	succeeded, err := hdfsio.Exists(s.fs, hdfsio.Join(s.data(), successMarker))
	if err != nil {
		return false, err
	}
	if !succeeded {
		if r.Unfetched || stop(r) {
			if kept, err := s.awaitsFetch(r); kept {
				return true, err
			}
		}
		return false, s.clear()
	}
	if err := s.fs.RemoveAll(hdfsio.Join(s.data(), "_temporary")); err != nil {
		return false, err
	}
	return true, s.finish(r)
}

// publish gives the slot's data the output's name.
func (s slot) publish(replace bool) (err error) {
	switch {
	case s.inBucket():
		err = s.publishByCopy(replace)
	case replace:
		err = s.outputSwap().replaceBy(s.data())
	default:
		err = s.fs.Rename(s.data(), s.output)
	}
	if errors.Is(err, fs.ErrExist) {
		return createdMeanwhile(s.output)
	}
	return err
}

// settle ends the replacement that was under way, if one was.
func (w *workspace) settle() error {
	if err := w.settleExchange(); err != nil || w.inBucket() {
		return err
	}
	for _, name := range []string{previous, discarded} {
		if left, err := hdfsio.Exists(w.fs, w.path(name)); err != nil {
			return err
		} else if left {
			return w.outputSwap().settle()
		}
	}
	return nil
}
