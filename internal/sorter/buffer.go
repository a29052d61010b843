package sorter

import (
	"fmt"

	"bobbin/internal/slab"
)

// Job is what a job adds to the sort of a map's output.
type Job struct {
	Partitions int
	// Partition returns a key's partition, from 0 to partitions-1.
	Partition func(key []byte, partitions int) (int, error)
	// AppendSortKey appends bytes that compare as the key should. nil means
	// that the key's own bytes do.
	AppendSortKey func(dst, key []byte) ([]byte, error)
	// Measure, if set, gives the size of a record for Stats.AddedBytes.
	Measure func(keyLen, valueLen int) int
	// Combine, if set, replaces some sorted records of one partition by those
	// that it emits. It is never called for no records.
	Combine func(records Iterator, emit func(key, value []byte) error) error
}

// Buffer sorts one map's output. It is not safe for concurrent use.
type Buffer struct {
	options Options
	job     Job
	memory  slab.Slab
	arena   arena
	repeats *repeatTable
	sortKey []byte
	ends    []int // of the partitions in the sorted index

	spills spillFile
	// bounds has, after a leading 0, where each partition of each spill ends.
	bounds []int64
	stats  Stats
}

// Stats is what a Buffer has done.
type Stats struct {
	AddedBytes     int64 // known once Finish has returned
	SpilledRecords int64 // written to disk, each time, the final output included
	OutputBytes    int64
	Unsorted       int64 // records that the combiner emitted out of order
}

// NewBuffer returns an empty Buffer, which must be closed.
func NewBuffer(options Options, job Job) (*Buffer, error) {
	options = options.withDefaults()
	memory, err := arenas.Get(int(options.Budget))
	if err != nil {
		return nil, err
	}
	return &Buffer{
		options: options, job: job, memory: memory, arena: newArena(memory.Bytes),
		repeats: newRepeatTable(options.Budget), ends: make([]int, job.Partitions),
		spills: spillFile{dir: options.Dir}, bounds: []int64{0},
	}, nil
}

// Add copies a record into the buffer, and spills first if that is full.
func (b *Buffer) Add(key, value []byte) (err error) {
	sortKey, ownSortKey := key, []byte(nil)
	if b.job.AppendSortKey != nil {
		if b.sortKey, err = b.job.AppendSortKey(b.sortKey[:0], key); err != nil {
			return err
		}
		sortKey, ownSortKey = b.sortKey, b.sortKey
	}
	var slot *uint64
	var hash uint32
	if b.repeats.resting > 0 {
		b.repeats.resting--
	} else {
		var counted bool
		if counted, slot, hash = b.repeats.count(&b.arena, b.job.AppendSortKey != nil, sortKey, key, value); counted {
			return nil
		}
	}
	partition := 0
	if b.job.Partitions > 1 {
		if partition, err = b.job.Partition(key, b.job.Partitions); err != nil {
			return err
		}
		if uint(partition) >= uint(b.job.Partitions) {
			return fmt.Errorf("the partitioner chose reducer %d of %d", partition, b.job.Partitions)
		}
	}
	if size := len(ownSortKey) + len(key) + len(value); !b.arena.fits(size) {
		if err := b.spill(); err != nil {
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

// Stats returns the figures so far.
func (b *Buffer) Stats() Stats { return b.stats }

// Close removes the spills and gives the memory back.
func (b *Buffer) Close() {
	b.spills.remove()
	arenas.Put(&b.memory)
	if b.repeats != nil {
		repeatTables.Put(b.repeats)
	}
	b.arena, b.repeats = arena{}, nil
}
