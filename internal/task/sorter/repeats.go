package sorter

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"bobbin/internal/format/fields"
)

const (
	minSlots = 1 << 10
	maxSlots = 1 << 20
	// cachedSlots and their records stay in the cache unasked.
	cachedSlots = 1 << 13

	// The table is judged after every trialRecords lookups. If under one in
	// minHitRatio was a repeat, it rests for restRecords records.
	trialRecords = 1 << 15
	minHitRatio  = 8
	restRecords  = 1 << 20
)

// repeatTable finds the newest record in the arena that has a given sort key.
// A record that equals it would be its neighbour after a stable sort, so it is
// counted instead of stored, and the order is the same as without the table.
type repeatTable struct {
	slots   []uint64 // hash<<32 | offset+1, or 0; probed linearly
	memory  []uint64 // a table of n slots lies at memory[n:2n]
	used    int
	records []byte // of the arena

	seeds   [4]uint64
	noMore  uint64 // what the words that a short key lacks would add to its hash
	longKey maphash.Seed

	lookups, misses int
	resting         int // records to go
}

// tableMemory is the part of a budget that goes to the table.
func tableMemory(budget int64) int {
	slots := 1 << (bits.Len(uint(min(max(budget/96, minSlots), maxSlots))) - 1)
	return 2 * slots * 8
}

func newRepeatTable(memory, records []byte) repeatTable {
	t := repeatTable{
		memory:  unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/8),
		records: records,
		seeds:   [4]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()}, longKey: maphash.MakeSeed(),
	}
	t.noMore = mix(t.seeds[2], t.seeds[3])
	t.forget()
	return t
}

// forget empties the table. That is always safe, and is needed whenever the
// arena changes behind its back.
func (t *repeatTable) forget() { t.slots, t.used = t.emptySlots(minSlots), 0 }

func (t *repeatTable) emptySlots(n int) []uint64 {
	clear(t.memory[n : 2*n])
	return t.memory[n : 2*n]
}

// hash is hashAll for one sort key.
func (t *repeatTable) hash(sortKey []byte) uint32 {
	var padded [shortKey]byte
	var hash [1]uint32
	if len(sortKey) > shortKey {
		return uint32(maphash.Bytes(t.longKey, sortKey))
	}
	t.hashAll(hash[:], padded[:], []fields.Span{{KeyEnd: uint32(copy(padded[:], sortKey))}})
	return hash[0]
}

// count adds a record to the count of its twin in the arena and returns nil.
// If it has no twin there, count returns the slot for remember.
func (t *repeatTable) count(hash uint32, key, value []byte) *uint64 {
	mask := uint32(len(t.slots) - 1)
	slot := &t.slots[hash&mask]
	for i := hash + 1; uint32(*slot>>32) != hash && *slot != 0; i++ {
		slot = &t.slots[i&mask]
	}
	if *slot == 0 {
		return slot
	}
	// A different key with this hash gives up its slot, which loses nothing
	// but a chance to count.
	record := t.records[uint32(*slot)-1:]
	h := (*header)(record)
	if h.lengths() != lengths(key, value) || h.count() == math.MaxUint32 {
		return slot
	}
	body := record[headerSize+h.sortKeyLen():]
	if !bytes.Equal(body[:len(key)], key) || !bytes.Equal(body[len(key):][:len(value)], value) {
		return slot
	}
	h.setCount(h.count() + 1)
	return nil
}

// remember notes the record that was stored after count returned slot.
func (t *repeatTable) remember(slot *uint64, hash, offset uint32) {
	if *slot == 0 {
		t.used++
	}
	*slot = uint64(hash)<<32 | uint64(offset+1)
	t.misses++
	if 2*t.used > len(t.slots) {
		t.grow()
	}
}

// active says whether to look up the next n records.
func (t *repeatTable) active(n int) bool {
	if t.lookups >= trialRecords {
		if (t.lookups-t.misses)*minHitRatio < t.lookups {
			t.resting = restRecords
			t.forget()
		}
		t.lookups, t.misses = 0, 0
	}
	if t.resting > 0 {
		t.resting -= n
		return false
	}
	t.lookups += n
	return true
}

func (t *repeatTable) grow() {
	if 4*len(t.slots) > len(t.memory) {
		t.forget()
		return
	}
	larger := t.emptySlots(2 * len(t.slots))
	mask := uint32(len(larger) - 1)
	for _, slot := range t.slots {
		if slot != 0 {
			i := uint32(slot>>32) & mask
			for larger[i] != 0 {
				i = (i + 1) & mask
			}
			larger[i] = slot
		}
	}
	t.slots = larger
}
