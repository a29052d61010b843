package format

import (
	"fmt"
	"time"

	"bobbin/hdfsio"
	"bobbin/internal/format/stream"
)

// The records before a part are not counted beyond these bounds.
const (
	maxCountedBytes = 4 << 30
	maxCountingTime = 20 * time.Second
)

// A Place is where a record lies.
type Place struct {
	Part   hdfsio.Part
	Noun   string // "line", "row" or "record"
	InPart int64  // its number there, from 1
	Number int64  // the same in the whole file, or 0 if that is not known
	Offset int64  // in the file's plain text, or -1
}

// String words the place within its file.
func (p Place) String() string {
	switch {
	case p.Number > 0 && p.Offset >= 0:
		return fmt.Sprintf("%s %d (byte %d)", p.Noun, p.Number, p.Offset)
	case p.Number > 0:
		return fmt.Sprintf("%s %d", p.Noun, p.Number)
	case p.Offset >= 0:
		return fmt.Sprintf("the %s at byte %d", p.Noun, p.Offset)
	}
	return fmt.Sprintf("%s %d of the split from byte %d", p.Noun, p.InPart, p.Part.Offset)
}

// Walk gives the records of a split with their places, for as long as visit returns true.
func (in *Input) Walk(fsys hdfsio.FS, split hdfsio.Split, visit func(place *Place, key, value []byte) bool) error {
	for _, part := range split.Parts {
		if more, err := in.walkPart(fsys, part, visit); !more {
			return err
		}
	}
	return nil
}

func (in *Input) walkPart(fsys hdfsio.FS, part hdfsio.Part, visit func(*Place, []byte, []byte) bool) (more bool, err error) {
	r, err := in.open(fsys, []hdfsio.Part{part})
	if err != nil {
		return false, err
	}
	defer r.Close()
	place, src := Place{Part: part, Noun: "record"}, &r.source
	rows, _ := in.recognise(src)
	isText := rows == nil && in.Text && !in.Marked && !stream.IsSequenceHead(src.Head)
	if rows != nil {
		place.Noun = "row"
	} else if isText && !in.delimited {
		place.Noun = "line"
	}
	hasOffsets := isText && (src.Codec == nil || src.PlainOffsets || part.Offset == 0)
	for {
		offset, skipped := src.Offset(), src.Skipped
		key, value, err := r.Next()
		if err != nil {
			return UnlessEOF(err) == nil, UnlessEOF(err)
		}
		if place.Offset = -1; hasOffsets && skipped == src.Skipped {
			place.Offset = offset
		}
		if place.InPart += 1 + src.Skipped - skipped; part.Offset == 0 {
			place.Number = place.InPart
		}
		if !visit(&place, key, value) {
			return false, nil
		}
	}
}

// Number gives places in later parts of their files their numbers, by counting the records before, unless
// that takes too long.
func (in *Input) Number(fsys hdfsio.FS, places ...*Place) {
	deadline := time.Now().Add(maxCountingTime)
	var counted hdfsio.Part
	var before int64
	for _, place := range places {
		if place.Number > 0 {
			continue
		}
		if place.Part.Path != counted.Path || place.Part.Offset != counted.Offset {
			counted, before = place.Part, in.countBefore(fsys, place.Part, deadline)
		}
		if before >= 0 {
			place.Number = before + place.InPart
		}
	}
}

// countBefore returns -1 if it cannot tell.
func (in *Input) countBefore(fsys hdfsio.FS, part hdfsio.Part, deadline time.Time) (count int64) {
	if part.Offset, part.Length = 0, part.Offset; part.Length > maxCountedBytes {
		return -1
	}
	r, err := in.Open(fsys, hdfsio.Split{Parts: []hdfsio.Part{part}})
	if err != nil {
		return -1
	}
	defer r.Close()
	blocks, inBlocks := r.(BlockReader)
	for calls := 0; calls%64 > 0 || time.Now().Before(deadline); calls++ {
		records := 1
		if inBlocks {
			_, records, err = blocks.NextLines()
		} else {
			_, _, err = r.Next()
		}
		if err != nil {
			if UnlessEOF(err) != nil {
				break
			}
			return count + r.Skipped()
		}
		count += int64(records)
	}
	return -1
}
