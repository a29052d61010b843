package master

import (
	"cmp"
	"maps"
	"slices"

	"bobbin/job/stat"
)

const (
	keptKeys   = 512 // up to twice as many wait to be thinned out
	maxHotKeys = 10
	// fewRecords are too few for their shares to mean anything.
	fewRecords = 100
)

// spread adds up how the maps' output falls to the reducers.
type spread struct {
	maps               int
	records            []int64 // by reducer
	keys               map[keyID]*keyCount
	byFields, combined bool

	// As of the last summary.
	summedUp      int // maps
	total, median int64

	warned bool // of the reducers that have far more than others
}

type keyID struct {
	reducer int
	sum     uint64
}

type keyCount struct {
	stat.KeyCount
	credit int64 // its records, less what thinning has taken from all
}

func (s *spread) add(one *stat.Spread) {
	if s.maps++; s.maps == 1 {
		s.records, s.keys = make([]int64, len(one.Records)), map[keyID]*keyCount{}
		s.byFields, s.combined = one.ByFields, one.Combined
	}
	for reducer, n := range one.Records {
		s.records[reducer] += n
	}
	for _, key := range one.Keys {
		id := keyID{key.Reducer, key.Sum}
		if known := s.keys[id]; known != nil {
			known.Records, known.credit = known.Records+key.Records, known.credit+key.Records
		} else {
			s.keys[id] = &keyCount{key, key.Records}
		}
	}
	if len(s.keys) > 2*keptKeys {
		s.thin()
	}
}

// thin is the step of Misra and Gries: no key loses more than one record in keptKeys of all, however late it comes.
func (s *spread) thin() {
	credits := make([]int64, 0, len(s.keys))
	for _, key := range s.keys {
		credits = append(credits, key.credit)
	}
	slices.Sort(credits)
	toll := credits[len(credits)-keptKeys]
	maps.DeleteFunc(s.keys, func(_ keyID, key *keyCount) bool {
		key.credit -= toll
		return key.credit <= 0
	})
}

// sumUp returns the hot keys, the hottest first: those that are a large part of why their reducer has more than most.
func (s *spread) sumUp() (hot []stat.HotKey) {
	s.summedUp, s.total, s.median = s.maps, 0, median(slices.Clone(s.records))
	for _, n := range s.records {
		s.total += n
	}
	large := s.total / int64(max(2*len(s.records), 10)) // half of a fair share, or a tenth of all
	for _, key := range s.keys {
		if load := s.records[key.Reducer]; s.total >= fewRecords && 2*load >= 3*s.median && key.Records >= max(large, load/10) {
			hot = append(hot, stat.HotKey{Key: key.Text, Share: min(float64(key.Records), float64(load)) / float64(s.total), Reducer: key.Reducer})
		}
	}
	slices.SortFunc(hot, func(a, b stat.HotKey) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Reducer, b.Reducer), cmp.Compare(a.Key, b.Key))
	})
	return hot[:min(len(hot), maxHotKeys)]
}

// median is the lower one. It sorts values, of which there are some.
func median[T cmp.Ordered](values []T) T {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
