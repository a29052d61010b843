package stat

import "fmt"

// HiddenKey stands for each key of a job that encrypts its intermediate data.
const HiddenKey = "<redacted>"

// HotKey is a key that holds a large share of the records that go to the reducers.
type HotKey struct {
	Key     string  `json:"key"` // escaped, and cut to a line
	Share   float64 `json:"share"`
	Reducer int     `json:"reducer"`
}

// Percent writes the share. Among many reducers a key is hot with less than one percent.
func (k HotKey) Percent() string {
	if k.Share < 0.1 {
		return fmt.Sprintf("%.2g%%", 100*k.Share)
	}
	return fmt.Sprintf("%.0f%%", 100*k.Share)
}

// String gives the key and its share.
func (k HotKey) String() string { return fmt.Sprintf(`"%s" (%s of all records)`, k.Key, k.Percent()) }

// Spread is how one map's output, after its combiner, falls to the reducers. It travels to the master and
// is never stored.
type Spread struct {
	Records []int64    // by reducer
	Keys    []KeyCount // the most frequent

	ByFields bool // the partitioner reads only some fields of a key
	Combined bool
}

// KeyCount estimates the records of one key, or of the fields of it that choose its reducer.
type KeyCount struct {
	Sum     uint64 // tells it from the reducer's other keys
	Reducer int
	Text    string // as HotKey.Key
	Records int64
}
