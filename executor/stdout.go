package executor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	lingerProperty = "bobbin.task.linger.ms"
	// maxLinger bounds the wait for a silent process that is left holding stdout.
	maxLinger = time.Minute
)

// stdoutReader reads a program's stdout. After the program's exit, a child of
// its own may hold the pipe open for ever, or may yet write to it.
type stdoutReader struct {
	run     *run
	program *program

	abandoned atomic.Bool
	lingered  bool
}

var errAbandoned = errors.New("the program's output was abandoned")

func (s *stdoutReader) programExited() {
	_ = s.program.Stdout.SetDeadline(time.Now())
}

// abandon makes every read fail.
func (s *stdoutReader) abandon() {
	s.abandoned.Store(true)
	s.program.Stdout.Close()
}

func (s *stdoutReader) Read(p []byte) (int, error) {
	n, err := s.program.Stdout.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		n, err = s.readAfterExit(p)
	}
	if s.abandoned.Load() {
		return 0, errAbandoned
	}
	if err == nil {
		err = s.run.alive()
	}
	return n, err
}

func (s *stdoutReader) readAfterExit(p []byte) (int, error) {
	linger := s.run.plan.linger
	var cpu time.Duration
	for start := time.Now(); ; {
		_ = s.program.Stdout.SetDeadline(time.Now().Add(linger))
		n, err := s.program.Stdout.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			_ = s.program.Stdout.SetDeadline(time.Now())
			return n, err
		}
		use, _ := s.program.Usage()
		switch overdue := time.Since(start) > s.run.plan.maxLinger; {
		case use.OnlySleep: // as a loop of heartbeats leaves one when it is killed
			return 0, io.EOF
		case s.run.plan.dropsStragglers && (overdue || use.CPU-cpu < linger/10):
			s.lingered = true
			return 0, io.EOF
		case overdue:
			return 0, s.program.step.failure("ended, but left a process that holds its stdout", fmt.Sprintf(
				"that has been silent for %v and may have more to write; have the program wait for it, or start it with >/dev/null, or set %s",
				s.run.plan.maxLinger, lingerProperty))
		}
		cpu = use.CPU
	}
}
