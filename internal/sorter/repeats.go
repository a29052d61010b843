package sorter

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"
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
	slots []uint64 // hash<<32 | offset+1, or 0; probed linearly
	spare []uint64 // for growing
	used  int
	limit int // most slots

	seed    uint64
	longKey maphash.Seed

	lookups, misses int
	resting         int // records to go
}

var repeatTables = sync.Pool{New: func() any {
	return &repeatTable{seed: rand.Uint64(), longKey: maphash.MakeSeed()}
}}

func newRepeatTable(budget int64) *repeatTable {
	t := repeatTables.Get().(*repeatTable)
	t.limit = min(max(int(budget/64), minSlots), maxSlots)
	t.lookups, t.misses, t.resting = 0, 0, 0
	t.forget()
	return t
}

// forget empties the table. That is always safe, and is needed whenever the
// arena changes behind its back.
func (t *repeatTable) forget() { t.slots, t.used = zeroed(t.slots, minSlots), 0 }

func zeroed(slots []uint64, n int) []uint64 {
	if cap(slots) < n {
		return make([]uint64, n)
	}
	clear(slots[:n])
	return slots[:n]
}

// count adds a record to the count of its twin in the arena if it can. If it
// cannot, it returns the slot and the hash that remember needs.
func (t *repeatTable) count(a *arena, ownSortKeys bool, sortKey, key, value []byte) (counted bool, slot *uint64, hash uint32) {
	t.lookups++
	first, second := firstWords(sortKey)
	mixed := second + uint64(len(sortKey))
	if len(sortKey) > 32 {
		mixed = maphash.Bytes(t.longKey, sortKey[16:])
	} else if len(sortKey) > 16 {
		third, fourth := firstWords(sortKey[16:])
		mixed ^= mix(third^t.seed, fourth^0x589965cc75374cc3)
	}
	hash = uint32(mix(first^t.seed, mixed^0x9e3779b97f4a7c15))
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot = &t.slots[i]
		if *slot == 0 {
			return false, slot, hash
		}
		if uint32(*slot>>32) != hash {
			continue
		}
		// A different key with this hash gives up its slot, which loses nothing
		// but a chance to count.
		offset := uint32(*slot) - 1
		h, body := a.header(offset), a.bytes[offset+headerSize:]
		if h.keyLen() != len(key) || h.valueLen() != len(value) || h.count() == math.MaxUint32 {
			return false, slot, hash
		}
		body = body[h.sortKeyLen():]
		if ownSortKeys || len(key) > 16 {
			counted = bytes.Equal(body[:len(key)], key)
		} else {
			storedFirst, storedSecond := maskedWords((*[16]byte)(body), len(key))
			counted = (storedFirst^first)|(storedSecond^second) == 0
		}
		counted = counted && (len(value) == 0 || bytes.Equal(body[len(key):len(key)+len(value)], value))
		if counted {
			h.setCount(h.count() + 1)
		}
		return counted, slot, hash
	}
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	high, low = bits.Mul64(high^low, 0xa0761d6478bd642f)
	return high ^ low
}

// remember notes the record that was stored after count returned slot and hash.
func (t *repeatTable) remember(slot *uint64, hash, offset uint32) {
	if *slot == 0 {
		t.used++
	}
	*slot = uint64(hash)<<32 | uint64(offset+1)
	t.misses++
	if t.lookups >= trialRecords {
		useless := (t.lookups-t.misses)*minHitRatio < t.lookups
		if t.lookups, t.misses = 0, 0; useless {
			t.resting = restRecords
			t.forget()
		}
	}
	if 2*t.used > len(t.slots) {
		t.grow()
	}
}

func (t *repeatTable) grow() {
	if 2*len(t.slots) > t.limit {
		t.forget()
		return
	}
	larger := zeroed(t.spare, 2*len(t.slots))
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
	t.slots, t.spare = larger, t.slots
}
