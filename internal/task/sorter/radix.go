package sorter

import "math/bits"

const (
	// prefixBytes of a sort key are in a prefix. Its last byte is the length
	// of what is left of the key, up to prefixBytes+1, which stands for "more".
	prefixBytes = 7

	insertionSortMax = 24
)

func prefixOf(sortKey []byte) uint64 {
	first, _ := firstWords(sortKey)
	return bits.ReverseBytes64(first)&^0xff | uint64(min(len(sortKey), prefixBytes+1))
}

func keyGoesOn(prefix uint64) bool { return byte(prefix) > prefixBytes }

// radixSorter is a stable sort of an arena's index, most significant bits
// first. It reads a record only to replace a prefix that ties by a deeper one.
type radixSorter struct {
	arena       *arena
	ownSortKeys bool
}

// byPartition moves index, which has the newest record first, to sorted in the
// order of partition and age. Partition p ends at ends[p].
func byPartition(sorted, index []entry, ends []int) {
	clear(ends)
	for i := range index {
		ends[index[i].partition]++
	}
	start := 0
	for p, n := range ends {
		ends[p], start = start, start+n
	}
	for i := len(index) - 1; i >= 0; i-- {
		next := &ends[index[i].partition]
		sorted[*next] = index[i]
		*next++
	}
}

// sort orders entries whose sort keys agree in their first depth bytes and
// whose prefixes start there. spare is as long as entries.
func (s *radixSorter) sort(entries, spare []entry, depth int) {
	for len(entries) > 1 {
		var differing uint64
		for i := range entries {
			differing |= entries[i].prefix ^ entries[0].prefix
		}
		switch {
		case differing == 0 && keyGoesOn(entries[0].prefix):
			depth += prefixBytes
			s.deepen(entries, depth)
			continue
		case differing == 0:
		case len(entries) <= insertionSortMax:
			s.insertionSort(entries, spare, depth)
		default:
			// Few entries get few buckets, since each bucket costs as an entry does.
			width := min(bits.Len(uint(len(entries)))+1, 8)
			s.distribute(entries, spare, depth, max(bits.Len64(differing)-width, 0), width)
		}
		return
	}
}

// deepen gives entries the prefixes that start at depth.
func (s *radixSorter) deepen(entries []entry, depth int) {
	reach := min(headerSize+depth+prefixBytes, 128)
	for i := range entries {
		if i%groupSize == 0 && i+2*groupSize < len(entries) {
			s.arena.prefetch(entries[i+2*groupSize:], reach)
		}
		entries[i].prefix = prefixOf(s.arena.sortKey(entries[i].offset, s.ownSortKeys)[depth:])
	}
}

// distribute sorts by the width bits above shift, and then each bucket.
func (s *radixSorter) distribute(entries, spare []entry, depth, shift, width int) {
	var ends [256]uint32
	mask := byte(1<<width - 1)
	shift &= 63
	for i := range entries {
		ends[byte(entries[i].prefix>>shift)&mask]++
	}
	var start uint32
	for digit, n := range ends[:1<<width] {
		ends[digit], start = start, start+n
	}
	for _, e := range entries {
		next := &ends[byte(e.prefix>>shift)&mask]
		spare[*next] = e
		*next++
	}
	copy(entries, spare)
	// Small buckets in a row are sorted in one go, since no entry leaves its own.
	var sorted uint32
	start = 0
	for _, end := range ends[:1<<width] {
		if end-start > insertionSortMax {
			s.insertionSort(entries[sorted:start], spare, depth)
			s.sort(entries[start:end], spare[:end-start], depth)
			sorted = end
		}
		start = end
	}
	s.insertionSort(entries[sorted:], spare, depth)
}

func (s *radixSorter) insertionSort(entries, spare []entry, depth int) {
	for i := 1; i < len(entries); i++ {
		e, at := entries[i], i
		for ; at > 0 && entries[at-1].prefix > e.prefix; at-- {
			entries[at] = entries[at-1]
		}
		entries[at] = e
	}
	for end := 1; end < len(entries); end++ {
		start := end - 1
		if prefix := entries[start].prefix; entries[end].prefix == prefix && keyGoesOn(prefix) {
			for end++; end < len(entries) && entries[end].prefix == prefix; {
				end++
			}
			s.sort(entries[start:end], spare[:end-start], depth)
		}
	}
}
