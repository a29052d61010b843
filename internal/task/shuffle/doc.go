// Package shuffle moves map output to reducers through the NodeManager's stock
// mapreduce_shuffle service, or straight from disk when it is on this machine.
//
// A map attempt leaves two files in a folder named after it. The service
// parses the index and sends ranges of the data unread, so a segment's payload
// is whatever the sorter likes. Numbers are big-endian.
//
//	file.out        per partition:  payload | CRC-32 of payload (4)
//	file.out.index  per partition:  offset (8) | payload length (8) | length with CRC (8)
//	                at the end:     CRC-32 of all the entries (8)
//
// A reply from the service holds, for each map that was asked for:
//
//	vint n | attempt ID (n) | vlong length with CRC | vlong payload length | vint partition | payload | CRC-32 (4)
package shuffle

import (
	"context"
	"io"

	"bobbin/job/ids"
)

// Location says where one map's output is.
type Location struct {
	Attempt ids.Attempt
	Address string // host:port of the shuffle service
	Dir     string // set instead of Address when the folder can be read directly

	Lost      bool // withdraws the map's location until another comes
	Abandoned bool // the map failed and the job goes on without it
}

// Source tells one reduce attempt about map output.
type Source interface {
	// Next blocks until there are locations that it has not returned yet, or
	// ctx ends. A later Location replaces an earlier one of the same map. The
	// slice is only read.
	Next(ctx context.Context) ([]Location, error)
	// Failed reports output that could not be fetched, once its node has had
	// the time to restart. The location is tried again, and reported again,
	// until it is replaced. Calls do not overlap.
	Failed(Location, error)
}

// Segment describes one map's output for one partition.
type Segment struct {
	Map  int
	Size int64 // of the payload; never 0, since empty segments are not delivered
}

// Sink keeps fetched segments. It is called from several goroutines at once,
// and may block while it makes room. An error of its own ends the fetch.
type Sink interface {
	// Receive reads exactly seg.Size bytes from r and keeps them. The checksum
	// is verified before r yields the last byte, so a full read is a good
	// segment. If r fails, Receive must drop what it has read and return the
	// error; the segment will come again. Size is as the peer stated it.
	Receive(ctx context.Context, seg Segment, r io.Reader) error
	// Adopt keeps a verified payload that lies in a local file, to be read in
	// place. Small local segments go to Receive instead.
	Adopt(ctx context.Context, seg Segment, path string, offset int64) error
}
