package history

import (
	"sync"
	"time"

	"bobbin/conf"
)

// Writer stores a running job's record in the background, so that a slow NameNode never holds up
// the master. A write that fails costs only freshness; Finish reports its own. One goroutine
// calls it.
type Writer struct {
	folder          Folder
	secrets         *conf.Secrets
	master, batches int
	statusBusy      sync.Mutex
	journal         sync.WaitGroup
	shown           shown
	shownAt         time.Time
}

// shown is the part of a status whose change is worth a write.
type shown struct {
	state             State
	maps, reduces     int // percent
	failures, notices int
	waiting           string
}

// NewWriter returns the Writer of a job's given master, counted from 1. It stores no secret.
func NewWriter(folder Folder, master int, secrets *conf.Secrets) *Writer {
	return &Writer{folder: folder, master: master, secrets: secrets}
}

// Offer stores the status if it says something new, at most once a second.
func (w *Writer) Offer(status Status) {
	now := shown{status.State, int(status.MapProgress * 100), int(status.ReduceProgress * 100), status.FailureCount, len(status.Notices), status.Waiting}
	if now == w.shown || time.Since(w.shownAt) < time.Second || !w.statusBusy.TryLock() {
		return
	}
	w.shown, w.shownAt = now, time.Now()
	go func() {
		defer w.statusBusy.Unlock()
		_ = w.folder.SetStatus(status.Masked(w.secrets))
	}()
}

// Append adds a batch to the journal.
func (w *Writer) Append(attempts []Attempt) {
	w.batches++
	number := w.batches
	w.journal.Go(func() {
		masked := make([]Attempt, len(attempts))
		for i, attempt := range attempts {
			masked[i] = attempt.Masked(w.secrets)
		}
		_ = w.folder.AddAttempts(w.master, number, masked)
	})
}

// Wait returns once every batch has been written.
func (w *Writer) Wait() { w.journal.Wait() }

// Finish stores the last status.
func (w *Writer) Finish(status Status) error {
	w.statusBusy.Lock()
	defer w.statusBusy.Unlock()
	return w.folder.SetStatus(status.Masked(w.secrets))
}
