package shuffle

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

var errChecksum = errors.New("the segment does not match its checksum")

// payloadReader yields a segment's payload, holding back the last read until
// the checksum that follows it has been verified.
type payloadReader struct {
	stored   io.Reader
	left     int64
	checksum uint32
	err      error // io.EOF once the segment has proved good
}

func (p *payloadReader) Read(b []byte) (int, error) {
	if p.err != nil {
		return 0, p.err
	}
	var n int
	if p.left > 0 {
		n, p.err = p.stored.Read(b[:min(int64(len(b)), p.left)])
		p.add(b[:n])
	}
	if p.err == nil && p.left == 0 {
		if p.err = p.verify(); p.err == nil {
			p.err = io.EOF
			return n, nil
		}
	}
	if p.err != nil {
		p.err = cutShort(p.err)
		return 0, p.err
	}
	return n, nil
}

func (p *payloadReader) add(b []byte) {
	p.checksum = crc32.Update(p.checksum, crc32.IEEETable, b)
	p.left -= int64(len(b))
}

func (p *payloadReader) verify() error {
	var trailer [checksumSize]byte
	if _, err := io.ReadFull(p.stored, trailer[:]); err != nil {
		return err
	}
	if binary.BigEndian.Uint32(trailer[:]) != p.checksum {
		return errChecksum
	}
	return nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// deliver hands a sink the segment that comes next in stored.
func deliver(ctx context.Context, sink Sink, seg Segment, stored io.Reader) error {
	p := &payloadReader{stored: stored, left: seg.Size}
	if seg.Size == 0 {
		return cutShort(p.verify())
	}
	err := sink.Receive(ctx, seg, p)
	switch verified := errors.Is(p.err, io.EOF); {
	case err == nil && verified:
		return nil
	case err == nil:
		return sinkError{fmt.Errorf("the output of map %d was kept before it had been verified", seg.Map)}
	case p.err == nil || verified:
		return sinkError{err}
	}
	return p.err
}
