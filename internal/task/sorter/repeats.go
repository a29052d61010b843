package sorter

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

const (
	minSlots = 1 << 10
	maxSlots = 1 << 20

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
	slots  []uint64 // hash<<32 | offset+1, or 0; probed linearly
	memory []uint64 // a table of n slots lies at memory[n:2n]
	used   int

	seed    uint64
	longKey maphash.Seed

	lookups, misses int
	resting         int // records to go
	touched         uint64
}

// tableMemory is the part of a budget that goes to the table.
func tableMemory(budget int64) int {
	slots := 1 << (bits.Len(uint(min(max(budget/96, minSlots), maxSlots))) - 1)
	return 2 * slots * 8
}

func newRepeatTable(memory []byte) repeatTable {
	t := repeatTable{
		memory: unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/8),
		seed:   rand.Uint64(), longKey: maphash.MakeSeed(),
	}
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

// probe is what the table needs to know of a sort key.
type probe struct {
	first, second uint64 // its first words
	hash          uint32
	seen          uint64 // its slot when it was fetched
}

// prepare hashes some sort keys and pulls their slots and records into the
// cache. A lookup is two cache misses, and in these loops they overlap.
func (t *repeatTable) prepare(a *arena, probes []probe, sortKeys []Pair) {
	for i := range probes {
		p, sortKey := &probes[i], sortKeys[i].Key
		if cap(sortKey) >= 16 {
			p.first, p.second = maskedWords((*[16]byte)(sortKey[:16]), len(sortKey))
		} else {
			p.first, p.second = firstWords(sortKey)
		}
		rest := uint64(len(sortKey))
		if len(sortKey) > 32 {
			rest = maphash.Bytes(t.longKey, sortKey[16:])
		} else if len(sortKey) > 16 {
			third, fourth := firstWords(sortKey[16:])
			rest += mix(third^t.seed, fourth^0x589965cc75374cc3)
		}
		p.hash = uint32(mix(p.first^t.seed, (p.second+rest)^0x9e3779b97f4a7c15))
	}
	slots, records, touched := t.slots, a.bytes, t.touched
	for i := range probes {
		probes[i].seen = slots[probes[i].hash&uint32(len(slots)-1)]
	}
	for i := range probes {
		offset := int(uint32(probes[i].seen))
		touched += uint64(records[offset] + records[offset+2*headerSize-2])
	}
	t.touched = touched
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	high, low = bits.Mul64(high^low, 0xa0761d6478bd642f)
	return high ^ low
}

// count adds a record to the count of its twin in the arena and returns nil.
// If it has no twin there, count returns the slot for remember.
func (t *repeatTable) count(a *arena, p *probe, r *Pair, ownSortKeys bool) *uint64 {
	t.lookups++
	mask := uint32(len(t.slots) - 1)
	slot := &t.slots[p.hash&mask]
	for i := p.hash + 1; *slot != 0 && uint32(*slot>>32) != p.hash; i++ {
		slot = &t.slots[i&mask]
	}
	if *slot == 0 {
		return slot
	}
	// A different key with this hash gives up its slot, which loses nothing
	// but a chance to count.
	offset := uint32(*slot) - 1
	h, body := a.header(offset), a.bytes[offset+headerSize:]
	if h.keyLen() != len(r.Key) || h.valueLen() != len(r.Value) || h.count() == math.MaxUint32 {
		return slot
	}
	if ownSortKeys || len(r.Key) > 16 {
		if body = body[h.sortKeyLen():]; !bytes.Equal(body[:len(r.Key)], r.Key) {
			return slot
		}
	} else if first, second := maskedWords((*[16]byte)(body), len(r.Key)); (first^p.first)|(second^p.second) != 0 {
		return slot
	}
	if len(r.Value) > 0 && !bytes.Equal(body[len(r.Key):][:len(r.Value)], r.Value) {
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
