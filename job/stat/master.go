package stat

import "time"

// Master is one of the masters that a job on YARN has had.
type Master struct {
	Container string    `json:"container"`
	Node      string    `json:"node"`               // its NodeManager's host:port
	WebPort   int       `json:"web_port,omitempty"` // that NodeManager's
	Started   time.Time `json:"started"`
}
