package executor

import (
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// heldBack is how far before the end of what a program had read its bad record is looked for. It covers the
	// buffers of an interpreter with a cat and a pipe in front.
	heldBack = 384 << 10
	// Marks are about markGap apart, and go back over heldBack, the pipe and a block.
	markGap   = 32 << 10
	marksSpan = 2 << 20
)

// A mark says where the input stands after so many bytes of the program's stdin.
type mark struct {
	end      int64
	fraction float64
	records  int64
	unit     int64  // a reducer's keys before this one
	key      []byte // that key, unless it is long
}

// intake follows how much of its input a mapper or reducer has read, as opposed to been sent.
type intake struct {
	counter string
	here    func() mark // of the feeder, and called by it
	pacer   *pacer      // nil unless the run is part of a search

	sent  atomic.Int64
	ended atomic.Bool // all was sent

	mu    sync.Mutex
	marks []mark
	shown int64
}

func (r *run) newIntake(counter string, start float64, here func() mark) *intake {
	in := &intake{counter: counter, here: here, marks: []mark{{fraction: start}}}
	if r.course.kind != whole {
		in.pacer = &pacer{course: r.course, keys: map[int64]string{}}
	}
	return in
}

// mark comes before the last bytes that the feeder has given are sent.
func (in *intake) mark(unsent int, last bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	end := in.sent.Load() + int64(unsent)
	if in.here == nil || !last && end-in.marks[len(in.marks)-1].end < markGap {
		return
	}
	for len(in.marks) > 1 && in.marks[1].end < in.sent.Load()-marksSpan {
		in.marks = in.marks[1:]
	}
	here := in.here()
	here.end = end
	in.marks = append(in.marks, here)
}

// read returns how many bytes the program has read. While a write is under way it errs low.
func (in *intake) read(p *program) int64 {
	sent := in.sent.Load()
	return max(0, sent-int64(p.Unread()))
}

// around returns the marks on either side of an offset.
func (in *intake) around(offset int64) (before, after mark) {
	in.mu.Lock()
	defer in.mu.Unlock()
	i := slices.IndexFunc(in.marks, func(m mark) bool { return m.end >= offset })
	if i < 0 {
		return in.marks[len(in.marks)-1], in.marks[len(in.marks)-1]
	}
	return in.marks[max(i-1, 0)], in.marks[i]
}

// show brings the attempt's progress and its count of input records up to date.
func (in *intake) show(p *program, progress *Progress) {
	read := in.read(p)
	if read <= in.shown {
		return
	}
	progress.tick() // a slow program may need longer than the timeout for what the pipe holds
	if in.shown = read; in.here == nil {
		return
	}
	before, after := in.around(read)
	share := float64(read-before.end) / float64(max(after.end-before.end, 1))
	progress.setFraction(before.fraction + share*(after.fraction-before.fraction))
	progress.soFar(in.counter, before.records+int64(share*float64(after.records-before.records)))
}
