package worker

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

const scratchMode = 0o700

// spares are folders that attempts have done with. To rename one costs far less than to remove it and make another.
type spares struct {
	mu   sync.Mutex
	dirs []string
	// underWay has those of dirs that are still being made.
	underWay sync.Map
}

// makeAhead adds a spare that build makes in the background.
func (s *spares) makeAhead(dir string, build func()) {
	done := make(chan struct{})
	s.underWay.Store(dir, done)
	s.keep(dir)
	go func() {
		defer close(done)
		build()
	}()
}

func (s *spares) await(dir string) {
	if done, was := s.underWay.LoadAndDelete(dir); was {
		<-done.(chan struct{})
	}
}

// removeAll removes them side by side.
func (s *spares) removeAll(removals *sync.WaitGroup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, dir := range s.dirs {
		removals.Go(func() {
			s.await(dir)
			RemoveTree(dir)
		})
	}
	s.dirs = nil
}

func (s *spares) keep(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dirs = append(s.dirs, dir)
}

// withdraw keeps others from taking dir, if that is a spare.
func (s *spares) withdraw(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dirs = slices.DeleteFunc(s.dirs, func(spare string) bool { return spare == dir })
}

// reuse gives the name dir to a spare that lies beside it. An attempt that runs its program again has its own
// among them, which no other may then move away.
func (s *spares) reuse(dir string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.dirs, dir)
	if i < 0 {
		i = slices.IndexFunc(s.dirs, func(spare string) bool { return filepath.Dir(spare) == filepath.Dir(dir) })
	}
	if i < 0 {
		return false
	}
	spare := s.dirs[i]
	s.dirs = slices.Delete(s.dirs, i, i+1)
	s.await(spare)
	return spare == dir || os.Rename(spare, dir) == nil
}

// isAsMade reports whether a scratch folder is as good as new.
func isAsMade(dir string) bool {
	if info, err := os.Lstat(dir); err != nil || info.Mode()&^fs.ModeSetgid != fs.ModeDir|scratchMode {
		return false
	}
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	return errors.Is(err, io.EOF)
}
