package sorter

import (
	"encoding/binary"
	"unsafe"

	"bobbin/internal/sys/vector"
)

// arena holds the records that wait for a sort. Records grow from the front
// and their index from the back. The gap always has room for a second index,
// which the sort needs, so the budget covers everything.
//
//	| header sortKey key value | header ... |   gap   | ... entry | entry |
type arena struct {
	bytes   []byte
	used    int     // by records
	slots   []entry // the same memory as bytes
	entries int
}

// header precedes each record. sortKeyLen is 0 if the key is the sort key.
//
//	keyLen:4  valueLen:4  count:4  sortKeyLen:4
type header [headerSize]byte

// entry is a record in the index.
type entry struct {
	prefix    uint64
	offset    uint32
	partition uint32
}

const (
	headerSize = 16
	entrySize  = 16
)

func (h *header) lengths() uint64   { return binary.LittleEndian.Uint64(h[0:]) }
func (h *header) keyLen() int       { return int(binary.LittleEndian.Uint32(h[0:])) }
func (h *header) valueLen() int     { return int(binary.LittleEndian.Uint32(h[4:])) }
func (h *header) count() uint32     { return binary.LittleEndian.Uint32(h[8:]) }
func (h *header) setCount(n uint32) { binary.LittleEndian.PutUint32(h[8:], n) }
func (h *header) sortKeyLen() int   { return int(binary.LittleEndian.Uint32(h[12:])) }

func lengths(key, value []byte) uint64 { return uint64(len(key)) | uint64(len(value))<<32 }

func newArena(memory []byte) arena {
	slots := unsafe.Slice((*entry)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/entrySize)
	return arena{bytes: memory, slots: slots}
}

func (a *arena) reset() { a.used, a.entries = 0, 0 }

// fits says whether there is room for a record whose fields have size bytes.
// The last term is for aligning the second index.
func (a *arena) fits(size int) bool {
	return a.used+headerSize+size+2*entrySize*(a.entries+1)+entrySize <= len(a.bytes)
}

// add stores a record that fits and returns its offset. ownSortKey is empty
// if the key is the sort key.
func (a *arena) add(partition int, prefix uint64, ownSortKey, key, value []byte) uint32 {
	offset := uint32(a.used)
	h := a.header(offset)
	binary.LittleEndian.PutUint64(h[0:], lengths(key, value))
	binary.LittleEndian.PutUint64(h[8:], 1|uint64(len(ownSortKey))<<32)
	records := a.bytes[:a.used+headerSize] // the gap has room for what Append changes
	if len(ownSortKey) > 0 {
		records = vector.Append(records, ownSortKey)
	}
	a.used = len(vector.Append(vector.Append(records, key), value))
	a.entries++
	a.slots[len(a.slots)-a.entries] = entry{prefix: prefix, offset: offset, partition: uint32(partition)}
	return offset
}

func (a *arena) header(offset uint32) *header { return (*header)(a.bytes[offset:]) }

func (a *arena) sortKey(offset uint32, ownSortKeys bool) []byte {
	h, body := a.header(offset), a.bytes[offset+headerSize:]
	if ownSortKeys {
		return body[:h.sortKeyLen()]
	}
	return body[:h.keyLen()]
}

// indexes returns the index, newest record first, and as much free room.
func (a *arena) indexes() (index, spare []entry) {
	start := len(a.slots) - a.entries
	return a.slots[start:], a.slots[start-a.entries : start]
}

// groupSize is how many records are asked into the cache at once.
const groupSize = 16

// prefetch asks for the start of up to groupSize records.
func (a *arena) prefetch(entries []entry, reach int) {
	var offsets [groupSize]uint32
	entries = entries[:min(len(entries), groupSize)]
	for i := range entries {
		offsets[i] = entries[i].offset
	}
	vector.Prefetch(a.bytes, offsets[:len(entries)], reach)
}

// arenaIterator yields the records of a sorted index.
type arenaIterator struct {
	arena  *arena
	index  []entry
	record Record
	reach  int // how much of each record to ask for
}

func (it *arenaIterator) Next() (*Record, error) {
	if len(it.index) == 0 {
		return nil, nil
	}
	// Sorted order is random order in memory.
	if len(it.index)%groupSize == 0 && len(it.index) > 2*groupSize {
		it.arena.prefetch(it.index[2*groupSize:], it.reach)
	}
	offset := it.index[0].offset
	it.index = it.index[1:]
	h, body, r := it.arena.header(offset), it.arena.bytes[offset+headerSize:], &it.record
	keyEnd := h.sortKeyLen() + h.keyLen()
	r.Key, r.Value, r.Count = body[h.sortKeyLen():keyEnd], body[keyEnd:keyEnd+h.valueLen()], int64(h.count())
	if r.ownSortKey {
		r.SortKey = body[:h.sortKeyLen()]
	} else {
		r.SortKey = r.Key
	}
	return r, nil
}
