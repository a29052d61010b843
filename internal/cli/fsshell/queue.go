package fsshell

import (
	"slices"
	"strings"

	"bobbin/internal/hadoop/fspath"
)

// A queue runs steps side by side, with the results that they would have one at a time: errors are
// reported in the order of adding, and a step waits for earlier ones that touch its paths. Only the
// command's own goroutine calls it.
type queue struct {
	report  func(error)
	threads chan struct{}
	limit   int // of steps
	steps   []*step
}

type step struct {
	claim
	done    chan struct{} // nil for a step that runs in its turn
	outcome func() error
}

// A claim is the trees that a step reads and changes.
type claim struct {
	reads   string
	changes []string
}

// claimOf folds case, as some local disks do.
func claimOf(reads string, changes []string) claim {
	for i, path := range changes {
		changes[i] = strings.ToLower(path)
	}
	return claim{strings.ToLower(reads), changes}
}

func (c claim) clashes(other claim) bool {
	return c.alters(other.reads) || other.alters(c.reads) || slices.ContainsFunc(other.changes, c.alters)
}

func (c claim) alters(path string) bool {
	return path != "" && slices.ContainsFunc(c.changes, func(changed string) bool { return holds(changed, path) || holds(path, changed) })
}

func holds(dir, path string) bool {
	_, below := fspath.Below(dir, path)
	return below
}

// start runs work beside other steps.
func (q *queue) start(c claim, work func() error) {
	q.await(c)
	q.threads <- struct{}{}
	var err error
	next := &step{claim: c, done: make(chan struct{}), outcome: func() error { return err }}
	go func() {
		err = work()
		close(next.done)
		<-q.threads
	}()
	q.add(next)
}

// then runs work once all earlier steps have ended.
func (q *queue) then(c claim, work func() error) { q.add(&step{claim: c, outcome: work}) }

// fail reports an error in its turn.
func (q *queue) fail(err error) {
	if err != nil {
		q.then(claim{}, func() error { return err })
	}
}

func (q *queue) add(next *step) {
	q.steps = append(q.steps, next)
	for len(q.steps) > q.limit || len(q.steps) > 0 && !q.steps[0].running() {
		q.settle(1)
	}
}

func (st *step) running() bool {
	select {
	case <-st.done:
		return false
	default:
		return st.done != nil
	}
}

// await returns when no step is in the way of a claim.
func (q *queue) await(c claim) {
	for i, earlier := range slices.Backward(q.steps) {
		if (earlier.done == nil || earlier.running()) && earlier.clashes(c) {
			q.settle(i + 1)
			return
		}
	}
}

// settle waits for the first n steps, and reports their errors.
func (q *queue) settle(n int) {
	for _, first := range q.steps[:n] {
		if first.done != nil {
			<-first.done
		}
		q.report(first.outcome())
	}
	q.steps = q.steps[n:]
}

func (q *queue) drain() { q.settle(len(q.steps)) }
