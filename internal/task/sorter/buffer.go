package sorter

import (
	"fmt"

	"bobbin/internal/format/fields"
	"bobbin/internal/sys/slab"
)

// Job is what a job adds to the sort of a map's output.
type Job struct {
	Partitions int
	// Partition returns a key's partition, from 0 to partitions-1.
	Partition func(key []byte, partitions int) (int, error)
	// AppendSortKey appends bytes that compare as the key should. nil means
	// that the key's own bytes do.
	AppendSortKey func(dst, key []byte) ([]byte, error)
	// Overhead, if set, gives what a record counts for in Stats.AddedBytes
	// beyond its key and value. It is the same for all lengths under 128.
	Overhead func(keyLen, valueLen int) int
	// Combine, if set, replaces some sorted records of one partition by those
	// that it emits, with any keys in any order. It is never called for no records.
	Combine func(records Iterator, emit func(key, value []byte) error) error
	// CombineKeepsKeys spares working out the partition of what Combine emits.
	CombineKeepsKeys bool
	// Sketch, if set, is filled by Finish.
	Sketch *Sketch
}

// Buffer sorts one map's output. It is not safe for concurrent use.
type Buffer struct {
	options       Options
	job           Job
	memory, table slab.Slab
	arena         arena
	behind        behind
	repeats       repeatTable
	ends          []int // of the partitions in the sorted index
	shortOverhead int

	// For the current batch.
	hashes       [batchSize]uint32
	sortKeys     [batchSize]fields.Span // in sortKeyBytes
	sortKeyBytes []byte

	spills spillFile
	// bounds has, after a leading 0, where each partition of each spill ends.
	bounds []int64
	strays strays
	stats  Stats
}

// Stats is what a Buffer has done.
type Stats struct {
	AddedBytes     int64
	SpilledRecords int64 // written to disk, each time, the final output included
	OutputBytes    int64
}

// NewBuffer returns an empty Buffer, which must be closed.
func NewBuffer(options Options, job Job) (_ *Buffer, err error) {
	if job.Overhead == nil {
		job.Overhead = func(_, _ int) int { return 0 }
	}
	b := &Buffer{
		options: options.withDefaults(), job: job, ends: make([]int, job.Partitions), shortOverhead: job.Overhead(0, 0),
		spills: spillFile{disks: options.Disks}, bounds: []int64{0},
	}
	if b.memory, err = arenas.Get(b.options.arenaMemory()); err == nil {
		b.table, err = tables.Get(tableMemory(b.options.Budget))
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	b.arena, b.repeats = newArena(b.memory.Bytes), newRepeatTable(b.table.Bytes, b.memory.Bytes)
	return b, nil
}

// Add copies a record into the buffer, and spills first if that is full.
func (b *Buffer) Add(key, value []byte) (err error) {
	b.stats.AddedBytes += int64(b.addedSize(len(key), len(value)))
	sortKey := key
	if b.job.AppendSortKey != nil {
		if b.sortKeyBytes, err = b.job.AppendSortKey(b.sortKeyBytes[:0], key); err != nil {
			return err
		}
		sortKey = b.sortKeyBytes
	}
	if !b.repeats.active(1) {
		return b.store(key, value, sortKey, nil, 0)
	}
	hash := b.repeats.hash(sortKey)
	if slot := b.repeats.count(hash, key, value); slot != nil {
		return b.store(key, value, sortKey, slot, hash)
	}
	return nil
}

func (b *Buffer) addedSize(keyLen, valueLen int) int {
	if keyLen|valueLen >= 128 {
		return keyLen + valueLen + b.job.Overhead(keyLen, valueLen)
	}
	return keyLen + valueLen + b.shortOverhead
}

// store puts a record in the arena, and in the table's slot unless that is nil.
func (b *Buffer) store(key, value, sortKey []byte, slot *uint64, hash uint32) (err error) {
	partition := 0
	if b.job.Partitions > 1 {
		if partition, err = b.job.Partition(key, b.job.Partitions); err != nil {
			return err
		}
		if uint(partition) >= uint(b.job.Partitions) {
			return fmt.Errorf("the partitioner chose reducer %d of %d", partition, b.job.Partitions)
		}
	}
	var ownSortKey []byte
	if b.job.AppendSortKey != nil {
		ownSortKey = sortKey
	}
	if size := len(ownSortKey) + len(key) + len(value); !b.arena.fits(size) {
		if err := b.makeRoom(); err != nil {
			return err
		}
		if slot = nil; !b.arena.fits(size) {
			return b.spillAlone(partition, &Record{
				SortKey: sortKey, Key: key, Value: value, Count: 1, ownSortKey: b.job.AppendSortKey != nil,
			})
		}
	}
	offset := b.arena.add(partition, prefixOf(sortKey), ownSortKey, key, value)
	if slot != nil {
		b.repeats.remember(slot, hash, offset)
	}
	return nil
}

// Size estimates the bytes that Finish will write, if nothing combines them.
func (b *Buffer) Size() int64 {
	_ = b.behind.await() // Finish reports it
	return b.spills.size + int64(b.arena.used)
}

// Stats returns the figures so far.
func (b *Buffer) Stats() Stats {
	_ = b.behind.await() // Finish reports it
	return b.stats
}

// Close removes the spills and gives the memory back.
func (b *Buffer) Close() {
	_ = b.behind.await() // its file goes anyway
	b.spills.remove()
	b.strays.close()
	arenas.Put(&b.memory)
	tables.Put(&b.table)
	b.arena, b.behind.arena, b.repeats = arena{}, arena{}, repeatTable{}
}
