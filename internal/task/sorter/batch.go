package sorter

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"bobbin/internal/format/fields"
	"bobbin/internal/sys/vector"
)

// batchSize is how many records AddAll works on at once.
const batchSize = 512

// AddAll is Add for each of a batch from [fields.CutAll], but faster.
func (b *Buffer) AddAll(text []byte, lines []fields.Span) error {
	// A batch is read a word at a time, past the ends of its fields. One line may have too long a sort key for a Span.
	n := len(lines)
	for n > 0 && (len(lines) == 1 || int(lines[n-1].End)+shortKey > cap(text)) {
		n--
	}
	for batch := range slices.Chunk(lines[:n], batchSize) {
		if err := b.addBatch(text, batch); err != nil {
			return err
		}
	}
	for _, line := range lines[n:] {
		if err := b.Add(line.Key(text), line.Value(text)); err != nil {
			return err
		}
	}
	return nil
}

func (b *Buffer) addBatch(text []byte, lines []fields.Span) error {
	b.stats.AddedBytes += b.addedSizes(lines)
	sortText, sortKeys := text, lines
	if b.job.AppendSortKey != nil {
		if err := b.makeSortKeys(text, lines); err != nil {
			return err
		}
		sortText, sortKeys = b.sortKeyBytes, b.sortKeys[:len(lines)]
	}
	if !b.repeats.active(len(lines)) {
		for i, line := range lines {
			if err := b.store(line.Key(text), line.Value(text), sortKeys[i].Key(sortText), nil, 0); err != nil {
				return err
			}
		}
		return nil
	}
	// A lookup is two cache misses. While one group of lines is counted, the records of the next are on
	// their way, and the slots of the one after that.
	const group = 2 * groupSize
	hashes := b.hashes[:len(lines)]
	b.repeats.hashAll(hashes, sortText, sortKeys)
	within := func(from int) []uint32 {
		return hashes[min(max(from, 0), len(hashes)):min(max(from+group, 0), len(hashes))]
	}
	for from := -2 * group; from < len(lines); from += group {
		b.repeats.fetch(within(from+2*group), within(from+group))
		for i, to := max(from, 0), min(from+group, len(lines)); i < to; i++ {
			if i += b.repeats.countShort(hashes[i:to], text, lines[i:to]); i == to {
				break
			}
			key, value := lines[i].Key(text), lines[i].Value(text)
			if slot := b.repeats.count(hashes[i], key, value); slot != nil {
				if err := b.store(key, value, sortKeys[i].Key(sortText), slot, hashes[i]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (b *Buffer) addedSizes(lines []fields.Span) int64 {
	var size, lengths uint32
	for i := range lines {
		keyLen, valueLen := lines[i].KeyEnd-lines[i].Start, lines[i].End-lines[i].ValueStart
		size, lengths = size+keyLen+valueLen, lengths|keyLen|valueLen
	}
	if lengths < 128 {
		return int64(size) + int64(len(lines)*b.shortOverhead)
	}
	var exact int64
	for _, line := range lines {
		exact += int64(b.addedSize(int(line.KeyEnd-line.Start), int(line.End-line.ValueStart)))
	}
	return exact
}

func (b *Buffer) makeSortKeys(text []byte, lines []fields.Span) (err error) {
	made := b.sortKeyBytes[:0]
	for i, line := range lines {
		start := len(made)
		if made, err = b.job.AppendSortKey(made, line.Key(text)); err != nil {
			return err
		}
		b.sortKeys[i] = fields.Span{Start: uint32(start), KeyEnd: uint32(len(made))}
	}
	b.sortKeyBytes = slices.Grow(made, shortKey)
	return nil
}

// wordAt has no bounds check, which would double the work of the loops below.
func wordAt(base unsafe.Pointer, offset uint32) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(base, offset))[:])
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// hashAll needs room in text for shortKey bytes from the start of each sort key.
func (t *repeatTable) hashAll(hashes []uint32, text []byte, sortKeys []fields.Span) {
	base, hashes := unsafe.Pointer(unsafe.SliceData(text)), hashes[:len(sortKeys)]
	var lengths uint32
	for i := range sortKeys {
		length := sortKeys[i].KeyEnd - sortKeys[i].Start
		key, mask := unsafe.Add(base, sortKeys[i].Start), &wordMasks[min(length, shortKey)]
		sum := mix(wordAt(key, 0)&mask[0]^t.seeds[0], wordAt(key, 8)&mask[1]^t.seeds[1]) + uint64(length)
		// Once a key has been long, the branch stays the same.
		if lengths |= length; lengths >= 16 {
			sum += mix(wordAt(key, 16)&mask[2]^t.seeds[2], wordAt(key, 24)&mask[3]^t.seeds[3]) - t.noMore
		}
		hashes[i] = uint32(sum * 0x9e3779b97f4a7c15 >> 32)
	}
	for i := 0; lengths >= shortKey && i < len(sortKeys); i++ {
		if key := sortKeys[i].Key(text); len(key) > shortKey {
			hashes[i] = uint32(maphash.Bytes(t.longKey, key))
		}
	}
}

// likelySlot looks at two slots without a branch.
func likelySlot(slots unsafe.Pointer, mask, hash uint32) uint64 {
	slot, next := *(*uint64)(unsafe.Add(slots, hash&mask*8)), *(*uint64)(unsafe.Add(slots, (hash+1)&mask*8))
	return slot ^ (slot^next)&uint64(-int64(slot>>32^uint64(hash))>>63)
}

// fetch asks for the slots of some hashes, and for the records of others whose slots have come.
func (t *repeatTable) fetch(forSlots, forRecords []uint32) {
	var offsets [2 * groupSize]uint32
	slots, mask := unsafe.Pointer(&t.slots[0]), uint32(len(t.slots)-1)
	if len(t.slots) <= cachedSlots {
		return
	}
	for i, hash := range forSlots {
		offsets[i%len(offsets)] = hash & mask * 8
	}
	vector.Prefetch(unsafe.Slice((*byte)(slots), 8*len(t.slots)), offsets[:len(forSlots)], 8)
	for i, hash := range forRecords {
		offsets[i%len(offsets)] = uint32(likelySlot(slots, mask, hash))
	}
	vector.Prefetch(t.records, offsets[:len(forRecords)], headerSize+shortKey-2)
}

// countShort is count for as many lines as are short and have a twin in their likely slot. It returns how many.
// The arena's gap leaves room to read past any record.
func (t *repeatTable) countShort(hashes []uint32, text []byte, lines []fields.Span) int {
	base, records, hashes := unsafe.Pointer(unsafe.SliceData(text)), unsafe.Pointer(unsafe.SliceData(t.records)), hashes[:len(lines)]
	slots, mask := unsafe.Pointer(&t.slots[0]), uint32(len(t.slots)-1)
	for i := range lines {
		slot := likelySlot(slots, mask, hashes[i])
		if uint32(slot>>32) != hashes[i] || slot == 0 {
			return i
		}
		line, h := &lines[i], (*header)(unsafe.Add(records, uint32(slot)-1))
		keyLen, valueLen := line.KeyEnd-line.Start, line.End-line.ValueStart
		if h.lengths() != uint64(keyLen)|uint64(valueLen)<<32 || keyLen > shortKey || valueLen > 8 || h.count() == math.MaxUint32 {
			return i
		}
		ours, theirs, keep := unsafe.Add(base, line.Start), unsafe.Add(unsafe.Pointer(h), headerSize+h.sortKeyLen()), &wordMasks[keyLen]
		if (wordAt(ours, 0)^wordAt(theirs, 0))&keep[0]|(wordAt(ours, 8)^wordAt(theirs, 8))&keep[1] != 0 {
			return i
		}
		if (keyLen>>4|valueLen) != 0 && ((wordAt(ours, 16)^wordAt(theirs, 16))&keep[2]|(wordAt(ours, 24)^wordAt(theirs, 24))&keep[3] != 0 ||
			(wordAt(base, line.ValueStart)^wordAt(theirs, keyLen))&wordMasks[valueLen][0] != 0) {
			return i
		}
		h.setCount(h.count() + 1)
	}
	return len(lines)
}
