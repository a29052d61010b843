package executor

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	lingerProperty = "bobbin.task.linger.ms"
	// maxBusyLinger bounds the wait for a silent process that is left holding
	// stdout and uses CPU.
	maxBusyLinger = time.Minute
)

// stdoutReader reads a program's stdout. After the program's exit, a child of
// its own may hold the pipe open for ever, so silence then counts as the end.
type stdoutReader struct {
	run     *run
	program *program

	abandoned atomic.Bool
	lingered  bool
}

var errAbandoned = errors.New("the program's output was abandoned")

func (s *stdoutReader) programExited() {
	_ = s.program.Stdout.SetReadDeadline(time.Now())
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
		_ = s.program.Stdout.SetReadDeadline(time.Now().Add(linger))
		n, err := s.program.Stdout.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			_ = s.program.Stdout.SetReadDeadline(time.Now())
			return n, err
		}
		use, _ := s.program.Usage()
		if use.CPU-cpu < linger/10 || time.Since(start) > maxBusyLinger {
			s.lingered = true
			return 0, io.EOF
		}
		cpu = use.CPU
	}
}
