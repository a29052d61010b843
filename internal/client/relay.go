package client

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"
)

// maxRelayed is how much of its tasks' stderr a local job shows. Their records keep the end of each.
const maxRelayed = 1 << 20

// relay shows the stderr of local tasks, as LocalJobRunner does, without mixing their lines.
type relay struct {
	observer Observer
	total    atomic.Int64
}

func (r *relay) open() io.WriteCloser { return &taskRelay{relay: r} }

type taskRelay struct {
	*relay
	partial []byte
}

func (t *taskRelay) Write(p []byte) (int, error) {
	if total := t.total.Add(int64(len(p))); total > maxRelayed {
		if total-int64(len(p)) <= maxRelayed {
			t.observer.Warn(fmt.Sprintf("the tasks have written over %d MiB to stderr, and no more is shown; `bobbin job logs` has the end of each", maxRelayed>>20))
		}
		return len(p), nil
	}
	t.partial = append(t.partial, p...)
	if end := bytes.LastIndexByte(t.partial, '\n') + 1; end > 0 {
		t.observer.TaskStderr(string(t.partial[:end]))
		t.partial = append(t.partial[:0], t.partial[end:]...)
	}
	return len(p), nil
}

func (t *taskRelay) Close() error {
	if len(t.partial) > 0 && t.total.Load() <= maxRelayed {
		t.observer.TaskStderr(string(t.partial) + "\n")
	}
	return nil
}
