package stat

// HotKey is a key that holds a large share of the records that go to the reducers.
type HotKey struct {
	Key     string  `json:"key"` // escaped, and cut to a line
	Share   float64 `json:"share"`
	Reducer int     `json:"reducer"`
}
