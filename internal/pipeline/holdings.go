package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// A holding is a workspace for as long as any run of the batch has use for it.
type holding struct {
	*workspace      // nil until a run has locked it
	users      int  // the runs that name it and have not ended
	shared     bool // there were several
	keep       bool // one of them has left work that a rerun may use

	lost  context.Context // ends when another process has taken it over
	stop  context.CancelCauseFunc
	heart sync.WaitGroup
}

// writers returns the steps whose outputs the run has to hold, in the order of the paths, so that of two
// runs that want the same ones, one gets all.
func (r *run) writers() []*step {
	writers := slices.DeleteFunc(slices.Clone(r.steps), func(s *step) bool { return s != r.home && (s.output == "" || !s.takesPart()) })
	slices.SortFunc(writers, func(a, b *step) int { return strings.Compare(a.output, b.output) })
	return writers
}

func (b *batch) expect(output string) *holding {
	h := b.holdings[output]
	if h == nil {
		h = &holding{}
		b.holdings[output] = h
	}
	h.users++
	h.shared = h.users > 1 || h.shared
	return h
}

// seat gives each step its slot in the workspaces that find returns.
func (r *run) seat(carrier Carrier, find func(output string) (*workspace, error)) error {
	// Runs that share a workspace have slots of their own in it.
	slotIn := func(w *workspace, owner *step, name string) slot {
		if r.holdings[owner.output].shared {
			name += "-" + shortDigest(r.label())
		}
		return slot{w, name}
	}
	for _, s := range r.writers() {
		w, err := find(s.output)
		if err != nil {
			return err
		}
		s.slot = slotIn(w, s, outputSlot)
	}
	if r.home == nil {
		return nil
	}
	w, err := r.intermediateWorkspace(carrier, find)
	for _, s := range r.steps {
		if s.output == "" {
			s.slot = slotIn(w, r.home, "step-"+s.Name)
		}
	}
	return err
}

// peek seats the steps without a lock, only to look, and reports whether any workspace is there.
func (r *run) peek() (leftovers bool, err error) {
	if err := r.loadTemplates(); err != nil {
		return false, err
	}
	err = r.seat(nil, func(output string) (*workspace, error) {
		if h := r.holdings[output]; h != nil && h.workspace != nil {
			return h.workspace, nil
		}
		w := newWorkspace(r.FS, output, r.me)
		found, err := w.look()
		leftovers = leftovers || found
		return w, err
	})
	return leftovers, err
}

// lockOutputs calls ousted if another process takes one over.
func (r *run) lockOutputs(ousted context.CancelCauseFunc) error {
	var fresh []*holding
	err := r.seat(r.Carrier, func(output string) (*workspace, error) {
		h := r.holdings[output]
		if h == nil || !slices.Contains(r.held, h) { // on the cluster, for intermediate data
			h = r.expect(output)
			r.held = slices.Insert(r.held, 0, h)
		}
		if h.workspace == nil {
			r.stopBeforeTakeover(output)
			w, err := lock(r.FS, output, r.me)
			if err != nil {
				return nil, err
			}
			h.hold(w)
			fresh = append(fresh, h)
		}
		lost := h.lost // which is replaced if the workspace is let go and locked again
		context.AfterFunc(lost, func() {
			if busy, ok := errors.AsType[*BusyError](context.Cause(lost)); ok {
				ousted(busy)
			}
		})
		return h.workspace, nil
	})
	for _, h := range fresh {
		if err != nil {
			break
		} else if _, err = h.tidy(r.stopOrphan); err != nil {
			err = fmt.Errorf("cannot recover what an earlier run left in %s: %w", h.root, err)
		}
	}
	for _, h := range fresh {
		if err != nil {
			h.keep = true
			err = r.letGo(h, err)
		}
	}
	return err
}

// hold shows other processes that this one is alive, until it lets go or one of them has taken over.
func (h *holding) hold(w *workspace) {
	h.workspace = w
	h.lost, h.stop = context.WithCancelCause(context.Background())
	h.heart.Go(func() {
		for beats := time.Tick(heartbeatInterval); h.lost.Err() == nil; {
			select {
			case <-h.lost.Done():
			case <-beats:
				if w.renew() != nil && w.ousted() {
					h.stop(&BusyError{Output: w.output})
				}
			}
		}
	})
}

// stopBeforeTakeover lets a dead run's job that is just committing end while its folder still has the old name,
// so that the result can be used. What fails here is done again once the workspace is held.
func (r *run) stopBeforeTakeover(output string) {
	left := newWorkspace(r.FS, output, r.me)
	if left.inBucket() {
		return
	}
	if found, err := left.look(); found && err == nil {
		slots, _ := left.slots()
		for _, s := range slots {
			if own, _ := s.load(); own.Result == "" && !own.Unfetched {
				r.stopOrphan(own)
			}
		}
	}
}

// stopOrphan mostly saves the cluster's time: the job loses its output folder when the workspace is renamed
// or its slot is cleared.
func (r *run) stopOrphan(left receipt) (succeeded bool) {
	if succeeded, stopped := r.stopped[left.Job]; stopped || left.Job == "" {
		return succeeded
	}
	r.Info(fmt.Sprintf("Stopping %s, which an earlier run left unfinished", left.Job))
	succeeded, err := r.Cluster.Kill(r.ctx, left.Job)
	if err != nil {
		r.warn("cannot stop %s, which can do no harm but may still be running: %v", left.Job, err)
	}
	r.stopped[left.Job] = succeeded
	return succeeded
}

// leave gives up the workspaces that no other run is to use.
func (r *run) leave(failure error) error {
	keep := failure != nil || r.keepsIntermediate()
	for _, s := range r.steps {
		if !keep && !r.DryRun && s.output == "" && s.needed && r.holdings[r.home.output].shared {
			_ = s.slot.clear() // or else it goes with the workspace
		}
	}
	for _, h := range r.held {
		h.keep = h.keep || keep
		if h.users--; h.users == 0 && h.workspace != nil {
			failure = r.letGo(h, failure)
		}
	}
	return failure
}

// letGo removes a workspace, unless it is to be kept and has something that a rerun can use.
func (r *run) letGo(h *holding, failure error) error {
	h.stop(nil)
	h.heart.Wait()
	w, keep := h.workspace, h.keep
	h.workspace, h.keep = nil, false
	if w.ousted() {
		if w.abandon(); failure != nil {
			return &BusyError{Output: w.output}
		}
		return nil
	}
	var err error
	if keep {
		keep, err = w.tidy(r.confirmEnded)
	}
	if keep || err != nil {
		err = errors.Join(err, w.release())
	} else {
		err = w.drop()
	}
	if err != nil {
		r.warn("cannot clean up %s, which the next run will do: %v", w.root, err)
	}
	return failure
}

// confirmEnded covers a job that this run lost sight of, as when the ResourceManager could not be reached.
func (r *run) confirmEnded(own receipt) (succeeded bool) {
	if !own.OnYARN && !own.InPlace {
		return false
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), 30*time.Second)
	defer cancel()
	succeeded, err := r.Cluster.Kill(ctx, own.Job)
	if err != nil {
		r.warn("cannot make sure that %s has ended: %v", own.Job, err)
	}
	return succeeded
}

// excludeTwin keeps out a second backfill that starts with the same value. The two would take the runs in
// turns, and each find some of its inputs busy.
func (b *batch) excludeTwin() (release func(), err error) {
	if len(b.runs) == 1 || b.DryRun {
		return func() {}, nil
	}
	first := b.runs[0].steps
	output := first[len(first)-1].output
	w, err := lock(b.FS, output+".backfill", b.me)
	if busy, ok := errors.AsType[*BusyError](err); ok {
		busy.Output = output + " and the rest of this backfill"
	}
	if err != nil {
		return nil, err
	}
	h := &holding{}
	h.hold(w)
	return func() { _ = b.runs[0].letGo(h, nil) }, nil
}
