package sorter

import (
	"cmp"
	"hash/crc32"
	"math/rand/v2"
	"slices"
)

const (
	// A Sketch takes a few samples for each partition, within these bounds.
	minSamples, maxSamples = 512, 8192
	// From this Map on a job has enough of them for few samples of each to add up. A small output then
	// gets long strides, since its samples would otherwise be a large part of its cost.
	manyMaps, longStride, fewSamples = 8, 256, 16
	// SketchedBytes is how much of a key a Sketch keeps.
	SketchedBytes = 1024
)

var sketchSums = crc32.MakeTable(crc32.Castagnoli)

// Sketch finds the frequent keys of a map's final output. It cuts that into strides and looks at one
// record of each, so the others cost a comparison. Equal keys are neighbours, so a key's count is wrong
// by two strides at most. A Group whose keys lie apart gets a fair sample.
type Sketch struct {
	// Group, if set, appends the part of a key that chooses its partition, which is then what is counted.
	Group func(dst, key []byte) []byte
	// Expected is how many records there will be, or 0. Strides then grow with the output, and the
	// samples with its logarithm.
	Expected int64
	// Map is the task's number. It seeds the choice of samples, so that the maps' errors cancel.
	Map int

	// Records has the exact size of each partition.
	Records []int64

	random       rand.PCG
	before       int64 // the records of the finished partitions
	next, stride int64 // the number of the record to look at, from 0, and how many it stands for
	strideEnd    int64
	samples      int64
	places       map[sketchKey]int // in keys
	keys         []SketchedKey
	group, text  []byte
}

type sketchKey struct {
	Partition int
	Sum       uint64 // its length and checksum
}

// SketchedKey is a key, or a Group, and about how many records have it.
type SketchedKey struct {
	sketchKey
	Records int64
	Start   []byte // up to SketchedBytes
}

func (s *Sketch) reset(partitions int) {
	*s = Sketch{
		Group: s.Group, Expected: s.Expected, Map: s.Map, Records: make([]int64, 0, partitions),
		samples: int64(min(max(4*partitions, minSamples), maxSamples)),
	}
	s.random.Seed(uint64(s.Map), uint64(s.Map)^0x9e3779b97f4a7c15)
	s.nextStride()
	room := s.Expected/s.stride + 1
	s.places, s.keys = make(map[sketchKey]int, room), make([]SketchedKey, 0, room)
}

func (s *Sketch) nextStride() {
	size := max(s.Expected, s.strideEnd)
	if s.stride = max(1, size/s.samples); s.Map >= manyMaps {
		s.stride = max(s.stride, min(longStride, size/fewSamples))
	}
	s.next = s.strideEnd + int64(s.random.Uint64()%uint64(s.stride))
	s.strideEnd += s.stride
}

// due returns the size that the current partition may reach before the next sample.
func (s *Sketch) due() int64 { return s.next - s.before }

// sample takes a record with which the current partition has grown to a size beyond due.
func (s *Sketch) sample(r *Record, size int64) {
	var records int64
	for s.due() < size {
		records += s.stride
		s.nextStride()
	}
	if r.Count >= 2*s.stride { // it could not have been missed, so no chance has to be allowed for
		records = r.Count
	}
	key := r.Key
	if s.Group != nil {
		s.group = s.Group(s.group[:0], key)
		key = s.group
	}
	id := sketchKey{len(s.Records), uint64(len(key))<<32 | uint64(crc32.Checksum(key, sketchSums))}
	at, known := s.places[id]
	if !known {
		start := len(s.text)
		s.text = append(s.text, key[:min(len(key), SketchedBytes)]...)
		at, s.keys = len(s.keys), append(s.keys, SketchedKey{sketchKey: id, Start: slices.Clip(s.text[start:])})
		s.places[id] = at
	}
	s.keys[at].Records += records
}

func (s *Sketch) endPartition(size int64) {
	s.Records, s.before = append(s.Records, size), s.before+size
}

// Top returns up to n keys, the most frequent first. It leaves out those that are too rare to matter.
func (s *Sketch) Top(n int) (top []SketchedKey) {
	for _, key := range s.keys {
		if 2*key.Records*s.samples >= 3*s.before {
			top = append(top, key)
		}
	}
	slices.SortStableFunc(top, func(a, b SketchedKey) int { return cmp.Compare(b.Records, a.Records) })
	return top[:min(n, len(top))]
}
