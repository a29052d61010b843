package executor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bobbin/internal/sys/proc"
)

const (
	// A program is watched until so many looks have shown how it reads, or have shown nothing.
	enoughLooks = 4
	// A look waits lookPatience for a program that is busy, and sleeperPatience for one that waits for something else.
	lookPatience    = 2 * time.Second
	sleeperPatience = 100 * time.Millisecond
	// searchPatience bounds the time that one run spends on looks, and on a flood.
	searchPatience = time.Minute

	coarsePiece = 1 << 10
	// pipedHolds is taken for what the stages of a pipeline hold back, or pipedCopies records if a stage might shorten these.
	pipedHolds  = 16 << 10
	pipedCopies = 512
	// maxHolds is the most that a flood tries to fill.
	maxHolds = 128 << 10
)

var errCut = errors.New("a trial has had all of its input")

// A piece is what a program was given once it had read all before.
type piece struct {
	start       int64 // in its stdin
	first, last int64 // units
	paced       bool  // false for all that follows the paced stretch
	opens       bool  // it is a unit's first record
	closes      bool  // it is the spacer that follows the unit
	isEnd       bool  // it is the end of the input
	asked       int64 // what the read that was waiting for it had room for
	processes   int   // 0 if not known
}

// pacer feeds a program as a [course] says.
type pacer struct {
	course
	pieces []piece
	keys   map[int64]string // of a reducer's paced units
	began  time.Time
	spacer [2][]byte // the first record of a spaced course

	// What looks at the program have shown.
	looks, misses int
	looking       time.Duration
	piped         bool  // several processes read pipes
	shrinks       bool  // each read asks for what the last left unfilled
	processes     int   // at the first look
	buffer        int64 // the most that a read asked for
}

// give writes count copies of a record. A unit is a mapper's record or a reducer's key, by its index.
func (p *pacer) give(w *stdinWriter, f *inputFraming, unit int64, opens bool, key, value []byte, count int64) error {
	switch {
	case !p.spaced || !opens:
	case unit == 0:
		p.spacer = [2][]byte{bytes.Clone(key), bytes.Clone(value)}
	case unit > 1 && p.paces(unit-1):
		if err := p.flood(w, f, piece{first: unit - 1, closes: true}, p.spacer[0], p.spacer[1], 1); err != nil {
			return err
		}
	}
	switch {
	case p.isTrial() && unit >= p.to:
		return errCut
	case p.gap[0] <= unit && unit < p.gap[1]:
		return nil
	case p.kind == echo && unit == p.to-1:
		count++
	case !p.paces(unit):
		if len(p.pieces) > 0 && p.latest().paced {
			if err := p.begin(w, piece{}, true); err != nil {
				return err
			}
			w.program.WidenStdin()
		}
	case p.kind == flood:
		return p.flood(w, f, piece{first: unit, opens: opens}, key, value, count)
	case len(p.pieces) > 0 && p.coarse(w.offset()) && w.offset()-p.latest().start < coarsePiece:
		p.latest().last = unit
	case opens || p.latest().opens:
		if err := p.begin(w, piece{first: unit, last: unit, paced: true, opens: opens}, false); err != nil {
			return err
		}
	}
	return w.writeRecord(f, key, value, count)
}

// coarse reports whether single records would show no more than pieces of coarsePiece bytes. So it is with a
// pipeline, and with a single reader until it nears the last read of the first failure.
func (p *pacer) coarse(offset int64) bool {
	return p.piped || p.looks >= enoughLooks && offset < p.read-2*max(p.buffer, 16<<10)
}

func (p *pacer) latest() *piece { return &p.pieces[len(p.pieces)-1] }

// flood repeats a record until its first copy has been pushed through the program's buffers.
func (p *pacer) flood(w *stdinWriter, f *inputFraming, next piece, key, value []byte, count int64) error {
	if next.last, next.paced = next.first, true; p.holds == 0 {
		if next.opens || next.closes {
			if err := p.begin(w, next, false); err != nil {
				return err
			}
		}
		return w.writeRecord(f, key, value, count)
	}
	size := int64(len(value) + 1)
	if !f.ignoreKey {
		size += int64(len(key))
	}
	copies := p.holds/size + 2
	if p.throughPipes {
		copies = max(copies, min(pipedCopies, maxHolds/size))
	}
	if len(p.pieces) == 0 {
		// A program that fails by the count of its records is to do so here, where it blames none.
		p.began, copies = time.Now(), max(copies, p.to-p.from+copies)
	}
	if err := p.begin(w, next, p.throughPipes); err != nil {
		return err
	}
	if time.Since(p.began) > searchPatience {
		if p.throughPipes {
			p.pieces = p.pieces[:0] // it may not have come to rest, so where it dies shows nothing
		}
		p.pieces = append(p.pieces, piece{start: w.offset()})
		return errCut
	}
	w.program.WidenStdin()
	return w.writeRecord(f, key, value, max(copies, count))
}

// end follows the last record, and tells a failure on that from one at the end of the input.
func (p *pacer) end(w *stdinWriter) error {
	if len(p.pieces) == 0 || !p.latest().paced {
		return nil
	}
	last := p.latest().last
	return p.begin(w, piece{first: last, last: last, paced: true, isEnd: true}, true)
}

// begin waits until the program has read all so far, and with settle also until it has dealt with that.
func (p *pacer) begin(w *stdinWriter, next piece, settle bool) error {
	if err := w.flush(); err != nil || w.broken || !w.program.AwaitRead() {
		if len(p.pieces) == 0 {
			p.pieces = append(p.pieces, piece{})
		}
		return err
	}
	next.start = w.offset()
	if len(p.pieces) > 0 && p.latest().asked > 0 {
		next.asked = max(0, p.latest().asked-(next.start-p.latest().start))
	}
	learning := p.looks < enoughLooks && p.misses < enoughLooks
	if settle || learning || p.piped || p.shrinks && next.asked == 0 {
		now := p.look(w.run.ctx, w.program)
		w.run.Progress.tick() // the wait was ours
		if now.Asked == 0 && p.looks > 0 && !next.opens && (next.isEnd || !next.paced) {
			return nil // it is still at work on the last piece, or has died of it
		}
		p.shrinks = p.shrinks || next.asked > 0 && now.Asked == next.asked
		next.asked, next.processes = now.Asked, now.Processes
	}
	select {
	case <-w.program.Exited():
		if next.isEnd {
			return nil
		}
	default:
	}
	p.pieces = append(p.pieces, next)
	return nil
}

// look waits a while for the program to come to rest.
func (p *pacer) look(ctx context.Context, program *program) (now proc.Activity) {
	start := time.Now()
	defer func() { p.looking += time.Since(start) }()
	for calm := 0; p.looking+time.Since(start) < searchPatience && ctx.Err() == nil; {
		// The processes of a pipeline are seen one after another, so one look could miss the busy one.
		if now = program.Activity(); now.Busy {
			calm = 0
		} else if calm++; calm > 1 && now.Asked > 0 {
			p.looks, p.piped, p.buffer = p.looks+1, p.piped || now.Piped, max(p.buffer, now.Asked)
			p.processes = cmp.Or(p.processes, now.Processes)
			return now
		}
		// In a flood, a stage that is left to lag behind would have a later record blamed.
		waited := time.Since(start)
		if waited > lookPatience && p.kind != flood || calm > 1 && (waited > sleeperPatience || now.Processes == 0) {
			break
		}
		if calm != 1 {
			time.Sleep(20*time.Microsecond + min(waited/8, 5*time.Millisecond))
		}
	}
	p.misses++
	return proc.Activity{Processes: now.Processes}
}

// locate adds to a sighting the units that a program was at, if it failed in the paced stretch.
func (p *pacer) locate(seen *sighting) {
	i := len(p.pieces) - 1
	for i >= 0 && p.pieces[i].start >= seen.read && (!p.pieces[i].isEnd || p.pieces[i].start > seen.read) {
		i--
	}
	// The first stage of a pipeline reads on for a while after a later one has died.
	for p.piped && i > 0 && p.pieces[i].processes > 0 && p.pieces[i].processes < p.processes {
		i--
	}
	if i < 0 || !p.pieces[i].paced {
		return
	}
	at := p.pieces[i]
	seen.paced, seen.from, seen.to, seen.opens, seen.atEnd = true, p.from, at.last+1, at.opens, at.isEnd
	seen.closes = at.closes
	seen.piped, seen.watched = p.piped || at.first < at.last, p.looks > 0 // or it has threads that read ahead
	switch {
	case seen.piped:
		seen.holds = pipedHolds
	case p.shrinks && (at.isEnd || at.asked <= seen.read-at.start) && p.buffer <= maxHolds:
		seen.holds = p.buffer
	default:
		return
	}
	back := func(times int64) int64 {
		for _, earlier := range slices.Backward(p.pieces[:i]) {
			if at.start-earlier.start >= times*seen.holds && (!seen.piped || at.first-earlier.first >= times*pipedCopies) {
				return earlier.first
			}
		}
		return p.from
	}
	seen.from, seen.good = back(2), back(1)-1
}
