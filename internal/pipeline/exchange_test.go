package pipeline

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
)

var (
	oldTable  = parts("old", "a", "a/kept", "y=1/m=1", "y=1/m=2").with(contents{"README": "r", successMarker: ""})
	newParts  = parts("fresh", "a", "y=1/m=2", "y=2/m=1")
	laterPart = parts("the latest", "z")
)

// expectWhole checks that each partition is old or new. Only a table without its _SUCCESS may have a gap,
// which in a bucket may be part of one version.
func (w *tableWorld) expectWhole(old contents, gapAllowed bool) {
	w.Helper()
	got, updated := w.read("table"), old.after(newParts)
	_, marked := got[successMarker]
	if !marked && !gapAllowed && len(old) > 0 {
		w.Fatalf("the table has no _SUCCESS: %q", got)
	}
	delete(got, successMarker)
	for name := range old.with(newParts) {
		folder, fits := parent(name), false
		for _, version := range []contents{old, updated} {
			own, want := got.in(folder), version.in(folder)
			delete(want, successMarker)
			fits = fits || maps.Equal(own, want) || gapAllowed && !marked && (len(own) == 0 || w.bucket != nil && maps.Equal(want.with(own), want))
		}
		if !fits {
			w.Fatalf("%q is neither old nor new in %q", folder, got)
		}
	}
}

// expectRecovery runs again after a fault: as it was, or with other input, of which the job makes another partition.
func (w *tableWorld) expectRecovery(old contents, inputChanges bool) {
	w.Helper()
	if inputChanges {
		w.put("in", contents{"late": "more"})
		w.writes = laterPart
		w.check(w.run())
		w.expectWhole(old, false)
		if got := w.read("table").in("z"); !maps.Equal(got, laterPart) {
			w.Fatalf("the later job's partition is %q", got)
		}
	} else {
		midway := !maps.Equal(w.read("table"), old) && !maps.Equal(w.read("table"), old.after(newParts))
		w.check(w.run())
		if w.expectTable(old.after(newParts)); midway && w.jobs != 1 {
			w.Fatalf("the job ran %d times", w.jobs)
		}
	}
	w.expectNoLitter()
}

func TestEveryOperationOfAnExchangeFails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode         faultMode
		old          contents
		inputChanges bool
	}{
		"once":             {refused, oldTable, false},
		"unknown to it":    {replyLost, oldTable, true},
		"for good":         {crash, oldTable, false},
		"before new input": {crash, oldTable, true},
		"of a new table":   {crash, contents{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachFault(t, c.mode, func(t *testing.T, faulty *faultyFS) {
				w := newTableWorld(t, false, c.old, newParts)
				faulty.FS = w.fs
				if w.runAs(doomed(), faulty) == nil {
					w.expectTable(c.old.after(newParts))
				}
				w.expectWhole(c.old, c.mode == crash)
				w.expectRecovery(c.old, c.inputChanges)
			})
		})
	}
}

// hookedFS calls before ahead of each rename or copy, which fails with its error.
type hookedFS struct {
	FS
	before func(from, to string) error
}

func (f hookedFS) Rename(from, to string) error {
	if err := f.before(from, to); err != nil {
		return err
	}
	return f.FS.Rename(from, to)
}

func (f hookedFS) Promote(from, to string) error {
	if err := f.before(from, to); err != nil {
		return err
	}
	return f.FS.Promote(from, to)
}

// crashAt runs until the new partition is about to arrive, and the old one has left.
func (w *tableWorld) crashAt(partition string) {
	dying := &faultyFS{FS: w.fs}
	_ = w.runAs(doomed(), hookedFS{dying, func(_, to string) error {
		dying.down = dying.down || strings.HasSuffix(to, "/table/"+partition) && len(w.read("table").in(partition)) == 0
		return nil
	}})
	if !dying.down {
		w.Fatalf("%s never arrived", partition)
	}
}

func TestEveryOperationOfAnExchangesRecoveryFails(t *testing.T) {
	t.Parallel()
	eachFault(t, crash, func(t *testing.T, faulty *faultyFS) {
		w := newTableWorld(t, false, oldTable, newParts)
		w.crashAt("a")
		faulty.FS = w.fs
		_ = w.runAs(doomed(), faulty)
		w.expectWhole(oldTable, true)
		w.expectRecovery(oldTable, false)
	})
}

func TestAnExchangeInABucketDiesAtEveryWrite(t *testing.T) {
	t.Parallel()
	for _, old := range []contents{oldTable, {}} {
		for _, inputChanges := range []bool{false, true} {
			for writes, died := 0, true; died; writes++ {
				w := newTableWorld(t, true, old, newParts)
				dying := &dyingBucket{Bucket: w.bucket, left: writes}
				if w.runAs(doomed(), onBucket(dying)) == nil {
					w.expectTable(old.after(newParts))
				}
				w.expectWhole(old, true)
				if died = dying.left < 0; died && writes%3 == 0 { // and so does the next run
					_ = w.runAs(doomed(), onBucket(&dyingBucket{Bucket: w.bucket, left: 3 + writes%11}))
					w.expectWhole(old, true)
				}
				if w.expectRecovery(old, inputChanges); !died && writes < 20 {
					t.Fatalf("only %d writes were seen", writes)
				}
			}
		}
	}
}

func TestWhatIsLeftOfAnExchangeIsNotTakenForTheWhole(t *testing.T) {
	for _, change := range []func(w *tableWorld){
		func(w *tableWorld) { w.check(w.fs.RemoveAll(w.at("table"))) },
		func(w *tableWorld) { w.define(strings.Replace(tableJob, "replace_partitions", "replace", 1)) },
	} {
		w := newTableWorld(t, false, parts("old", "a", "y=1/m=2", "z"), newParts)
		w.crashAt("y=1/m=2")
		change(w)
		w.check(w.run())
		w.expectTable(contents{}.after(newParts))
	}
}

// In a backfill the next run's exchange follows at once.
func TestOneSlotsFailureDoesNotSpoilAnothersExchange(t *testing.T) {
	onBothStores(t, func(t *testing.T, inBucket bool) {
		w := newTableWorld(t, inBucket, oldTable, nil)
		failing := true
		files := hookedFS{w.fs, func(_, to string) error {
			if failing && strings.Contains(to, "/table/y=1/m=2") {
				return errInjected
			}
			return nil
		}}
		shared, err := lock(files, w.at("table"), thisProcess())
		w.check(err)
		r := &run{batch: &batch{Runner: Runner{FS: files}}}
		first, second := w.finished(shared, "output-1", newParts), w.finished(shared, "output-2", laterPart)
		if err := r.publish(first); !errors.Is(err, errInjected) {
			t.Fatal(err)
		}
		w.expectHeld(first, "data")
		failing = false
		w.check(r.publish(second))
		w.expectWhole(oldTable, false)
		w.expectHeld(first, "data")
		w.check(r.publish(first))
		w.expectHeld(first, "output")
		w.expectTable(oldTable.after(newParts).after(laterPart))
	})
}

// pausedFS lets something happen before one of its listings or renames. In a bucket a look at the lock is a listing.
type pausedFS struct {
	FS
	left      int
	meanwhile func()
}

func (f *pausedFS) pause() {
	if f.left--; f.left == 0 {
		f.meanwhile()
	}
}

func (f *pausedFS) List(dir string) ([]hdfsio.Info, error) { f.pause(); return f.FS.List(dir) }

func (f *pausedFS) Rename(from, to string) error { f.pause(); return f.FS.Rename(from, to) }

func TestARunThatIsOustedInAnExchangeChangesNoMore(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, inBucket bool) {
		latest := parts("the latest", "a", "y=1/m=2", "y=2/m=1")
		for at, ousted := 1, true; ousted; at++ {
			w := newTableWorld(t, inBucket, oldTable, newParts)
			ousted = false
			paused := &pausedFS{FS: w.fs}
			w.during = func(*conf.Job) { paused.left = at }
			paused.meanwhile = func() {
				ousted, w.writes = true, latest
				w.put("in", contents{"late": "more"})
				later := thisProcess()
				later.Started = later.Started.Add(time.Second)
				w.check(w.runAs(later, w.fs))
			}
			if err := w.runAs(doomed(), paused); ousted {
				w.expectTable(oldTable.after(latest))
			} else if err != nil || at < 20 {
				t.Fatalf("after %d operations: %v", at, err)
			}
		}
	})
}
