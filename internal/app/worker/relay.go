package worker

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"
)

// maxRelayed is how much of its tasks' stderr a local job shows. Their records keep the end of each.
const maxRelayed = 1 << 20

// Relay shows the stderr of local tasks, as LocalJobRunner does, without mixing their lines.
type Relay struct {
	Lines, Warn func(string)
	total       atomic.Int64
}

// Open is a Host's OpenStderr.
func (r *Relay) Open(string) io.WriteCloser { return &taskRelay{Relay: r} }

type taskRelay struct {
	*Relay
	partial []byte
}

func (t *taskRelay) Write(p []byte) (int, error) {
	if total := t.total.Add(int64(len(p))); total > maxRelayed {
		if total-int64(len(p)) <= maxRelayed {
			t.Warn(fmt.Sprintf("the tasks have written over %d MiB to stderr, and no more is shown; `bobbin job logs` has the end of each", maxRelayed>>20))
		}
		return len(p), nil
	}
	t.partial = append(t.partial, p...)
	if end := bytes.LastIndexByte(t.partial, '\n') + 1; end > 0 {
		t.Lines(string(t.partial[:end]))
		t.partial = append(t.partial[:0], t.partial[end:]...)
	}
	return len(p), nil
}

func (t *taskRelay) Close() error {
	if len(t.partial) > 0 && t.total.Load() <= maxRelayed {
		t.Lines(string(t.partial) + "\n")
	}
	return nil
}
