package handover

import (
	"slices"
	"sync"
	"time"

	"bobbin/conf"
	"bobbin/internal/outcome/history"
	"bobbin/job/stat"
)

// journalBatch keeps each file of the journal small.
const journalBatch = 2000

// scribe keeps the record of a job that the jar runs. It stores no secret. One goroutine calls it.
type scribe struct {
	folder  history.Folder
	master  int
	secrets *conf.Secrets
	pace    history.Pace
	busy    sync.Mutex
}

func newScribe(folder history.Folder, master int, secrets *conf.Secrets) *scribe {
	return &scribe{folder: folder, master: master, secrets: secrets, pace: history.Pace{Gap: time.Second}}
}

// offer stores progress in the background, so that a slow NameNode never holds up the jar. A write that
// fails costs only freshness.
func (s *scribe) offer(status stat.Status) {
	if !s.busy.TryLock() {
		return
	}
	if !s.pace.Due(time.Now(), status) {
		s.busy.Unlock()
		return
	}
	go func() {
		defer s.busy.Unlock()
		_ = s.folder.SetProgress(status.Masked(s.secrets))
	}()
}

// end returns the end that stands. The attempts are only for `bobbin job logs`, so they may be lost.
func (s *scribe) end(status stat.Status, attempts []stat.Attempt) (stat.Status, error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	for i := range attempts {
		attempts[i] = attempts[i].Masked(s.secrets)
	}
	for i, batch := range slices.Collect(slices.Chunk(attempts, journalBatch)) {
		_ = s.folder.AddAttempts(s.master, i+1, batch)
	}
	return s.folder.SetEnd(status.Masked(s.secrets))
}
