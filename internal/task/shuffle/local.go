package shuffle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"bobbin/internal/sys/mapped"
)

const (
	// inPlaceSize is where a local segment becomes worth an open file during the merge.
	inPlaceSize = 128 << 10
	// maxCachedEntries keeps the index cache near 24 MB.
	maxCachedEntries = 1 << 20
)

var readBuffers = sync.Pool{New: func() any { return new([inPlaceSize]byte) }}

// copyLocal delivers output from the shelf or this machine's disk, and returns how many maps' it was.
func (x *fetch) copyLocal(ctx context.Context, locations []*Location) (int, error) {
	buf := readBuffers.Get().(*[inPlaceSize]byte)
	defer readBuffers.Put(buf)
	for i, at := range locations {
		err := ctx.Err()
		if output, ok := x.Shelf.get(at.Dir); ok && err == nil {
			err = x.copyShelved(ctx, at, output)
		} else if err == nil {
			err = x.copyFile(ctx, at, buf[:])
		}
		if err != nil {
			return i, fmt.Errorf("map output in %s: %w", at.Dir, err)
		}
	}
	return len(locations), nil
}

func (x *fetch) copyShelved(ctx context.Context, at *Location, output shelved) error {
	e, err := output.index.find(x.partition)
	if err != nil || e.size == 0 {
		return err
	}
	return deliver(ctx, x.sink, Segment{at.Attempt.Task.Index, e.size}, bytes.NewReader(output.data[e.offset:]))
}

func (x *fetch) copyFile(ctx context.Context, at *Location, buf []byte) error {
	e, err := x.indexes.find(at.Dir, x.partition)
	if err != nil || e.size == 0 {
		return err
	}
	path := filepath.Join(at.Dir, dataName)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	seg, stored := Segment{at.Attempt.Task.Index, e.size}, e.size+checksumSize
	if stored <= int64(len(buf)) {
		if _, err := file.ReadAt(buf[:stored], e.offset); err != nil {
			return cutShort(err)
		}
		return deliver(ctx, x.sink, seg, bytes.NewReader(buf[:stored]))
	}
	if err := verifyInPlace(ctx, file, e, buf); err != nil {
		return err
	}
	if err := x.sink.Adopt(ctx, seg, path, e.offset); err != nil {
		return sinkError{err}
	}
	return nil
}

// verifyInPlace checks a segment that stays in its file.
func verifyInPlace(ctx context.Context, file *os.File, e extent, buf []byte) (err error) {
	pages := mapped.Range{File: file, End: e.offset + e.size}
	defer pages.Close()
	payload := &payloadReader{left: e.size}
	for ok := true; ok && payload.left >= mapped.WorthIt && ctx.Err() == nil; {
		ok = pages.Look(pages.End-payload.left, mapped.WorthIt, payload.add)
	}
	payload.stored = io.NewSectionReader(file, pages.End-payload.left, payload.left+checksumSize)
	for err == nil {
		if err = ctx.Err(); err == nil {
			_, err = payload.Read(buf)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// indexCache spares each reducer the reading of every map's index. It keeps
// only the partitions that hold something: with thousands of maps and
// reducers most are empty, and then cost no system call at all.
type indexCache struct {
	mu      sync.RWMutex
	byDir   map[string]sparseIndex
	entries int
}

type sparseIndex struct {
	partitions int
	filled     []filledPartition
}

type filledPartition struct {
	partition int
	extent
}

func (c *indexCache) find(dir string, partition int) (extent, error) {
	c.mu.RLock()
	index, ok := c.byDir[dir]
	c.mu.RUnlock()
	if !ok {
		var err error
		if index, err = readIndex(filepath.Join(dir, indexName)); err != nil {
			return extent{}, err
		}
		c.keep(dir, index)
	}
	return index.find(partition)
}

func newSparseIndex(extents []extent) sparseIndex {
	index := sparseIndex{partitions: len(extents)}
	for partition, e := range extents {
		if e.size > 0 {
			index.filled = append(index.filled, filledPartition{partition, e})
		}
	}
	return index
}

func (index sparseIndex) find(partition int) (extent, error) {
	if partition >= index.partitions {
		return extent{}, fmt.Errorf("the index has %d partitions, so none numbered %d", index.partitions, partition)
	}
	i, ok := slices.BinarySearchFunc(index.filled, partition, func(f filledPartition, p int) int { return f.partition - p })
	if !ok {
		return extent{}, nil
	}
	return index.filled[i].extent, nil
}

// keep never evicts: reducers go through the maps in the same order, which defeats any cache that does.
func (c *indexCache) keep(dir string, index sparseIndex) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.byDir[dir]; ok || c.entries+cap(index.filled) > maxCachedEntries {
		return
	}
	if c.byDir == nil {
		c.byDir = map[string]sparseIndex{}
	}
	c.byDir[dir] = index
	c.entries += cap(index.filled)
}

func readIndex(path string) (sparseIndex, error) {
	info, err := os.Stat(path)
	if err != nil {
		return sparseIndex{}, err
	}
	if info.Size() > maxPartitions*indexEntrySize+indexTrailerSize {
		return sparseIndex{}, fmt.Errorf("an index of %d bytes is too long for %d partitions", info.Size(), maxPartitions)
	}
	b, err := os.ReadFile(path)
	if err != nil {
		return sparseIndex{}, err
	}
	extents, err := decodeIndex(b)
	return newSparseIndex(extents), err
}
