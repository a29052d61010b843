package executor

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"bobbin/job/counters"
)

const (
	// stderrBufferSize is also the longest reporter line.
	stderrBufferSize = 64 << 10
	maxStatus        = 512
)

var stderrBuffers = sync.Pool{New: func() any { return new([stderrBufferSize]byte) }}

// stderrReader sorts a program's stderr into reporter lines and the rest, in
// fixed memory however long a line is.
type stderrReader struct {
	run    *run
	prefix []byte
	muted  bool // reporter lines have no effect

	named        counters.Set // those that it has reported, which are limited in number
	midLine      bool         // the start of the current line has been passed on
	afterReport  bool         // a reporter line has just ended in CR, and an LF may follow
	malformed    int64
	firstProblem string
	heldBack     string // may be the start of a secret
}

type timedReader interface {
	io.Reader
	SetDeadline(time.Time) error
}

// consume reads until the end, or once more after a deadline has passed.
func (s *stderrReader) consume(pipe timedReader) error {
	buffer := stderrBuffers.Get().(*[stderrBufferSize]byte)
	defer stderrBuffers.Put(buffer)
	for held, last := 0, false; ; {
		n, err := pipe.Read(buffer[held:])
		if errors.Is(err, os.ErrDeadlineExceeded) && !last {
			last = true
			_ = pipe.SetDeadline(time.Now().Add(time.Second))
			continue
		}
		s.run.Progress.tick()
		held += n
		ended := err != nil || last && held < len(buffer)
		used, err := s.scan(buffer[:held], ended)
		if err != nil || ended {
			s.write(s.run.plan.secrets.MaskEnd(s.heldBack))
			return err
		}
		held = copy(buffer[:], buffer[used:held])
	}
}

// scan handles text, but for an unfinished line that may be a reporter's, and
// returns how much of it was used.
func (s *stderrReader) scan(text []byte, ended bool) (used int, err error) {
	plain := 0 // where the text starts that is still to be passed on
	for used < len(text) && err == nil {
		rest := text[used:]
		if s.afterReport {
			if s.afterReport = false; rest[0] == '\n' {
				used, plain = used+1, used+1
				continue
			}
		}
		line, complete := rest, false
		if end := bytes.IndexAny(rest, "\r\n"); end >= 0 {
			line, complete = rest[:end+1], true
		}
		if !s.midLine && len(line) < stderrBufferSize {
			isReport := bytes.HasPrefix(line, s.prefix)
			if !complete && !ended && (isReport || bytes.HasPrefix(s.prefix, line)) {
				break
			}
			if isReport {
				s.pass(text[plain:used])
				used += len(line)
				plain, s.afterReport = used, line[len(line)-1] == '\r'
				err = s.report(string(line))
				continue
			}
		}
		used, s.midLine = used+len(line), !complete
	}
	s.pass(text[plain:used])
	return used, err
}

// pass masks secrets before the text is cut into a tail or a log, where half of one would get through.
func (s *stderrReader) pass(text []byte) {
	if len(text) == 0 {
		return
	}
	secrets := s.run.plan.secrets
	masked := secrets.Mask(s.heldBack + string(text))
	sure := len(masked) - secrets.Unfinished(masked)
	s.write(masked[:sure])
	s.heldBack = masked[sure:]
}

func (s *stderrReader) write(text string) {
	if text == "" {
		return
	}
	s.run.Progress.appendStderr(text)
	s.run.stderrMu.Lock()
	defer s.run.stderrMu.Unlock()
	_, _ = io.WriteString(s.run.Stderr, text) // a full log does not fail the task
}

// report acts on a reporter line as PipeMapRed's MRErrorThread does.
func (s *stderrReader) report(line string) error {
	if s.muted {
		return nil
	}
	mask := s.run.plan.secrets.Mask
	kind, text, _ := strings.Cut(line[len(s.prefix):], ":")
	text = strings.TrimFunc(text, func(c rune) bool { return c <= ' ' })
	if kind == "status" {
		text = mask(text)
		s.run.Progress.setStatus(strings.ToValidUTF8(text[:min(len(text), maxStatus)], "\uFFFD"))
		return nil
	}
	// Java's split drops empty columns at the end.
	group, rest, _ := strings.Cut(strings.TrimRight(strings.ToValidUTF8(text, "\uFFFD"), ","), ",")
	name, amount, _ := strings.Cut(rest, ",")
	n, err := strconv.ParseInt(amount, 10, 64)
	if kind != "counter" || err != nil {
		if s.malformed++; s.malformed == 1 {
			line = mask(line)
			s.firstProblem = strings.TrimSpace(line[:min(len(line), 100)])
		}
		return nil
	}
	limits := s.run.plan.counterLimits
	group, name = limits.Shorten(mask(group), mask(name))
	s.run.countIn(group, name, n)
	if _, known := s.named[group][name]; !known {
		s.named.Add(group, name, 0)
		return limits.Check(s.named)
	}
	return nil
}

// publish tells the attempt of the reporter lines that were ignored.
func (s *stderrReader) publish() {
	if s.malformed > 0 {
		s.run.notice("%d reporter lines were ignored, such as %q; write %scounter:GROUP,NAME,AMOUNT or %[3]sstatus:TEXT",
			s.malformed, s.firstProblem, s.prefix)
	}
}
