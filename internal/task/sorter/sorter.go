// Package sorter partitions, sorts, spills and merges records within a fixed
// memory budget. A map attempt adds its output to a Buffer, which writes one
// segment per partition. A reduce attempt gathers its segments in an Inbox and
// reads their merge.
//
// The order is stable: records whose sort keys are equal come in the order of
// their maps, and within a map as they were added. Neither the budget nor the
// order in which segments arrive changes it. Identical records that are
// neighbours in that order travel as one record with a count.
//
// A segment is a sequence of blocks, and an empty one has none. Numbers of
// fixed width are little-endian:
//
//	block   crc32c:4  version:1  compression:1  stored:4  plain:4  payload:stored
//
// The checksum covers the rest of the block. The plain payloads, joined, are
// the records. Only a record that is larger than a block spans blocks.
//
//	record  uvarint(len(key)<<2 | hasSortKey<<1 | hasCount)  uvarint(len(value))
//	        [uvarint(len(sortKey))]  [uvarint(count)]  [sortKey]  key  value
//
// A record without a sort key is sorted by its key.
//
// With a [Key] the version is 2, and a payload is encrypted after it has been
// compressed. Blocks are all that spills, merges and map output hold, and only
// a merge opens them, so records are in the clear in memory alone.
//
//	payload ciphertext  tag:16  salt:24
//
// The tag also covers the header after its checksum.
package sorter

import (
	"fmt"

	"bobbin/internal/sys/disks"
	"bobbin/internal/sys/slab"
)

const (
	// MaxBudget is the largest budget that is used, as in Hadoop.
	MaxBudget = 2047 << 20
	// maxField bounds a key, a sort key and a value.
	maxField = 1<<31 - 1
	// maxWidth bounds the segments in one merge.
	maxWidth = 1024

	defaultBlockSize = 64 << 10
)

// Options are the settings that a Buffer and an Inbox share.
type Options struct {
	Disks       disks.Set // for spills
	Budget      int64     // bytes of memory
	Width       int       // most segments merged at once; 0 means what the budget allows
	Compression Compression
	Key         Key
	// Tick is called for every block of work. Its error stops the work.
	Tick func() error

	blockSize int // smaller in tests
}

// Record is Count identical records.
type Record struct {
	SortKey    []byte // Key itself unless the job has an order of its own
	Key, Value []byte
	Count      int64

	ownSortKey bool
	joined     bool // its fields follow each other in memory
}

// Iterator yields records in order. Next returns nil after the last one. A
// record and its bytes are valid until the next call.
type Iterator interface {
	Next() (*Record, error)
}

// The memory of finished Buffers and Inboxes.
var arenas, tables slab.Pool

// withDefaults raises the budget to what a merge of two segments needs.
func (o Options) withDefaults() Options {
	if o.blockSize == 0 {
		o.blockSize = defaultBlockSize
	}
	if o.Tick == nil {
		o.Tick = func() error { return nil }
	}
	o.Budget = min(max(o.Budget, int64(5*o.cursorMemory()+tableMemory(0))), MaxBudget)
	return o
}

// arenaMemory is the budget less a Buffer's table. An Inbox takes the same, so
// that it can reuse a Buffer's pages.
func (o Options) arenaMemory() int { return (int(o.Budget) - tableMemory(o.Budget)) &^ (entrySize - 1) }

// cursorMemory is what reading one segment takes: a block as it is stored,
// with the header of the next, and the same block decompressed.
func (o Options) cursorMemory() int { return o.storedBlock() + blockHeaderSize + o.blockSize }

// storedBlock is the size of the largest block.
func (o Options) storedBlock() int { return blockHeaderSize + o.blockSize + o.Key.overhead() }

// CorruptError says that a segment is not as it was written.
type CorruptError struct {
	Map    int // whose output it is; -1 for a spill
	Path   string
	Reason string
}

func (e *CorruptError) Error() string {
	what := "sorted data"
	if e.Map >= 0 {
		what = fmt.Sprintf("the output of map %d", e.Map)
	}
	if e.Path != "" {
		what += " in " + e.Path
	}
	return fmt.Sprintf("%s is corrupt (%s); check this machine's disk and memory", what, e.Reason)
}
