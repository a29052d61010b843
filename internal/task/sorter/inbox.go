package sorter

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync"

	"bobbin/internal/sys/slab"
	"bobbin/internal/task/shuffle"
)

// ownFileAbove is the size from which a segment gets a file of its own. Sizes
// are as a peer stated them, and a wild one must not spoil the shared file.
const ownFileAbove = 256 << 20

// Inbox is the shuffle.Sink of one reduce attempt. It keeps segments in memory
// until three quarters of its budget are used, and the rest on disk.
type Inbox struct {
	options Options
	memory  slab.Slab

	mu       sync.Mutex
	used     int
	overflow spillFile
	ownFiles []string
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
	return &Inbox{options: options, memory: memory, overflow: spillFile{dir: options.Dir}}, nil
}

// Receive implements shuffle.Sink.
func (in *Inbox) Receive(_ context.Context, from shuffle.Segment, r io.Reader) error {
	segment, file, err := in.reserve(from.Size)
	switch {
	case err != nil:
	case segment.Data != nil:
		_, err = io.ReadFull(r, segment.Data)
	case file != nil:
		_, err = io.CopyN(io.NewOffsetWriter(file, segment.Offset), r, from.Size)
	default:
		segment.Path, err = in.receiveFile(r, from.Size)
	}
	if err == nil {
		in.keep(from, segment)
	}
	return err
}

// reserve finds room in memory or in the overflow file, or else neither.
func (in *Inbox) reserve(size int64) (segment Segment, file *os.File, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch forMerge := max(len(in.memory.Bytes)/4, 2*in.options.cursorMemory()); {
	case size <= int64(len(in.memory.Bytes)-forMerge-in.used):
		segment.Data = in.memory.Bytes[in.used:][:size]
		in.used += int(size)
	case size <= ownFileAbove:
		if err := in.overflow.create(); err != nil {
			return Segment{}, nil, err
		}
		segment, file = in.overflow.segment(in.overflow.size, in.overflow.size+size), in.overflow.file
		in.overflow.size += size
	}
	return segment, file, nil
}

func (in *Inbox) receiveFile(r io.Reader, size int64) (string, error) {
	own := spillFile{dir: in.options.Dir}
	if _, err := io.CopyN(&own, r, size); err != nil {
		own.remove()
		return "", err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.ownFiles = append(in.ownFiles, own.file.Name())
	return own.file.Name(), own.file.Close()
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
	return newMerge(segments, in.memory.Bytes[in.used:], &in.options)
}

// Close removes the Inbox's own files and gives the memory back.
func (in *Inbox) Close() {
	in.overflow.remove()
	for _, path := range in.ownFiles {
		os.Remove(path)
	}
	arenas.Put(&in.memory)
}
