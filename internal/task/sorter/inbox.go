package sorter

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"bobbin/internal/sys/slab"
	"bobbin/internal/task/shuffle"
)

// Inbox is the shuffle.Sink of one reduce attempt. It keeps segments in memory
// until three quarters of its budget are used, and the rest on disk.
type Inbox struct {
	options Options
	memory  slab.Slab

	mu       sync.Mutex
	used     int
	overflow []*spillFile // those that no Receive is writing to
	segments []Segment
	bytes    int64
}

// NewInbox returns an empty Inbox, which must be closed.
func NewInbox(options Options) (*Inbox, error) {
	options = options.withDefaults()
	memory, err := arenas.Get(options.arenaMemory())
	if err != nil {
		return nil, err
	}
	return &Inbox{options: options, memory: memory}, nil
}

// Receive implements shuffle.Sink.
func (in *Inbox) Receive(_ context.Context, from shuffle.Segment, r io.Reader) (err error) {
	segment := Segment{Data: in.reserve(from.Size)}
	if segment.Data != nil {
		_, err = io.ReadFull(r, segment.Data)
	} else {
		segment, err = in.spill(r, from.Size)
	}
	if err == nil {
		in.keep(from, segment)
	}
	return err
}

// reserve returns room in memory, or nil.
func (in *Inbox) reserve(size int64) []byte {
	in.mu.Lock()
	defer in.mu.Unlock()
	forMerge := max(len(in.memory.Bytes)/4, 2*in.options.cursorMemory())
	if size > int64(len(in.memory.Bytes)-forMerge-in.used) {
		return nil
	}
	in.used += int(size)
	return in.memory.Bytes[in.used-int(size) : in.used]
}

func (in *Inbox) spill(r io.Reader, size int64) (Segment, error) {
	file := in.borrow()
	defer in.giveBack(file)
	if err := file.begin(size); err != nil {
		return Segment{}, err
	}
	start := file.size
	if _, err := io.CopyN(file, r, size); err != nil {
		_ = file.drop(start) // only to free the space: the next segment overwrites what stays
		return Segment{}, err
	}
	return file.segment(start, file.size), nil
}

func (in *Inbox) borrow() *spillFile {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.overflow) == 0 {
		return &spillFile{disks: in.options.Disks}
	}
	file := in.overflow[len(in.overflow)-1]
	in.overflow = in.overflow[:len(in.overflow)-1]
	return file
}

func (in *Inbox) giveBack(file *spillFile) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.overflow = append(in.overflow, file)
}

// Adopt implements shuffle.Sink.
func (in *Inbox) Adopt(_ context.Context, from shuffle.Segment, path string, offset int64) error {
	in.keep(from, Segment{Path: path, Offset: offset})
	return nil
}

func (in *Inbox) keep(from shuffle.Segment, segment Segment) {
	segment.Length, segment.source = from.Size, from.Map+1
	in.mu.Lock()
	defer in.mu.Unlock()
	in.segments = append(in.segments, segment)
	in.bytes += from.Size
}

// Received returns the number of segments kept so far, and their size.
func (in *Inbox) Received() (segments int, bytes int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.segments), in.bytes
}

// Merge returns the records of all segments. Close it before the Inbox.
func (in *Inbox) Merge() (*Merge, error) {
	segments := slices.SortedFunc(slices.Values(in.segments), func(a, b Segment) int {
		return cmp.Compare(a.source, b.source)
	})
	// What a map left in the rest is better used for the pages of the output.
	in.memory.Release(in.used)
	return newMerge(segments, in.memory.Bytes[in.used:], &in.options)
}

// Close removes the Inbox's own files and gives the memory back.
func (in *Inbox) Close() {
	for _, file := range in.overflow {
		file.remove()
	}
	arenas.Put(&in.memory)
}
