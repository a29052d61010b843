package executor

import "bobbin/internal/sys/proc"

// Search is what the runs of a task's program have found out about where it fails. It counts in units: a
// mapper's records, or a reducer's keys. Its fields are exported so that it can travel, and only Retries is the
// caller's to set.
//
// The first failure shows how far the program had read. Later runs with the whole input get that stretch one
// unit at a time, which shows the unit that it dies on. That may only be the one that filled a buffer. So once a
// failure has come back, any run but the last may be a trial, which has other input and whose output is dropped.
// A unit is confirmed when a trial singles it out and the whole input then fails as before:
//
//	a mapper that acts on each read    passes with the record before in its place
//	a reducer that does                dies on the key when the last few are kept apart
//	one that fills buffers first       dies in a flood of the unit's copies, having passed those of good units
//
// Setting a record aside takes more: see [Search.bisect].
type Search struct {
	// Retries is how many attempts may follow this one.
	Retries int

	Ended    string   // how the program fails; "" before it has
	Said     uint32   // a checksum of its stderr
	From, To int64    // the units under suspicion; it fails on the first To
	Stretch  [2]int64 // the units to pace
	Read     int64    // the bytes that it had read at the first failure
	Runs     int      // with the whole input, that failed so
	DiedAt   int64    // the To of the paced ones among them, or 0
	AtEnd    bool     // they fail only once the input has ended
	MaybeEnd bool     // the first had read it all
	Erratic  bool     // an earlier run failed elsewhere or otherwise

	Watched bool  // it was seen how the program reads
	Holds   int64 // the bytes that it may hold back
	Good    int64 // the units before this were out of its buffers when it died
	Piped   bool
	Opens   bool // it dies on a unit's first record

	Tried     bool  // the one trial that can single out a unit has been made
	Suspect   int64 // the To at which that unit is last, or 0
	Confirmed bool

	// These are a bisection's.
	Passed        int64 // it passes on so many units; -1 if that is not known of any
	Passes, Fails int   // how often it has passed on To-1 units, and failed on To
	Halves        int   // of the units before the last, without which it passes
	Stuck         bool  // trials have no more to show

	// TooMany says that [SetAside] has confirmed a record for which it had no room, and NoneGood that it has given
	// up on a mapper that fails on one record after another.
	TooMany, NoneGood bool
	Keys              map[int64]string // those of a reducer's that may be shown
}

// unlimited is Retries when bad records are set aside.
const unlimited = 1 << 30

type courseKind int

const (
	whole  courseKind = iota
	paced             // the whole, with units from to to one at a time
	prefix            // the units before to
	echo              // the same, with the last one twice
	flood             // the same, those from from on with enough copies to fill what holds them
)

// A course is how one run is fed.
type course struct {
	kind         courseKind
	from, to     int64
	gap          [2]int64 // units that are left out
	read         int64
	holds        int64
	throughPipes bool
	spaced       bool // a good key follows each, since a reducer may deal with a key only when it sees the next
}

func (c course) isTrial() bool { return c.kind >= prefix }

func (c course) paces(unit int64) bool {
	return (c.kind == paced || c.kind == flood) && c.from <= unit && unit < c.to
}

// A sighting is how a run ended.
type sighting struct {
	ended   string // "" if it passed
	said    uint32
	read    int64 // bytes
	readAll bool
	printed bool

	from, to int64
	paced    bool // it died in the paced stretch, and the rest is known
	atEnd    bool
	opens    bool
	closes   bool // it died on the key that followed in a spaced course
	piped    bool
	watched  bool
	holds    int64
	good     int64
}

// exact reports whether runs with the whole input die on the very unit that is under suspicion.
func (s *Search) exact() bool { return s.DiedAt == s.To && s.Holds == 0 && !s.AtEnd }

// next chooses the course of a run. The last attempt has the whole input, so that it can succeed.
func (s *Search) next(isMap bool) course {
	switch {
	case s.Runs < 2 || s.Retries == 0 || s.Confirmed || s.Stuck:
	case s.Holds > 0 && !s.Tried:
		from := max(s.From, s.Good-(s.To-s.Good)/8) // a few good units are control enough
		return course{kind: flood, from: from, to: s.To, holds: s.Holds, throughPipes: s.Piped, spaced: !isMap}
	case s.Retries == unlimited:
		if c := s.bisect(); c.isTrial() {
			return c
		}
	case s.Tried || s.DiedAt == 0 || s.AtEnd && isMap:
	case s.To <= 2 || s.AtEnd: // the first record may be a header, and a reducer deals with its last key at the end
		return course{kind: prefix, to: s.To - 1}
	case isMap:
		return course{kind: echo, to: s.To - 1}
	default:
		return course{kind: flood, from: s.To - 3, to: s.To, gap: [2]int64{1, s.To - 3}, spaced: true}
	}
	if s.Ended == "" || !proc.SeesStdin {
		return course{}
	}
	return course{kind: paced, from: s.Stretch[0], to: s.Stretch[1], read: s.Read}
}

// learn takes in how a run on the given course ended.
func (s *Search) learn(c course, seen sighting, isMap bool) {
	switch {
	case s.Confirmed:
	case !c.isTrial():
		s.learnFromWhole(seen)
	case c.kind == flood:
		s.Tried, s.Suspect = true, s.flooded(c, seen)
		if s.AtEnd && seen.atEnd && seen.ended != "" {
			s.Holds = 0 // no record fails it before the end
		}
	case s.Retries == unlimited:
		s.learnFromBisection(c, seen)
	case seen.ended == "":
		if s.Tried, s.Passed = true, c.to; !s.AtEnd {
			s.Suspect = s.To
		}
	default:
		if s.Tried = true; !isMap && s.Opens && !s.AtEnd && seen.ended == s.Ended {
			s.Suspect = c.to
		}
	}
}

func (s *Search) learnFromWhole(seen sighting) {
	same := seen.ended == s.Ended
	switch {
	case same && seen.paced && s.DiedAt == 0:
		s.From, s.To, s.DiedAt, s.AtEnd, s.Fails, s.Said = seen.from, seen.to, seen.to, seen.atEnd, 1, seen.said
		s.Watched, s.Holds, s.Good, s.Piped, s.Opens = seen.watched, seen.holds, seen.good, seen.piped, seen.opens
		if s.exact() {
			s.Stretch[0] = max(s.From, s.To-2*enoughLooks)
		}
	case same && seen.paced && (seen.to == s.DiedAt && seen.atEnd == s.AtEnd || s.Piped && seen.from < s.To && s.From < seen.to):
		if s.Fails++; s.Retries != unlimited && seen.from < s.Suspect && s.Suspect <= seen.to {
			s.To, s.Confirmed = s.Suspect, true
		}
	default:
		fresh := Search{Retries: s.Retries, Ended: seen.ended, From: seen.from, To: seen.to, Read: seen.read, MaybeEnd: seen.readAll, Passed: -1, Keys: s.Keys}
		fresh.Stretch, fresh.Erratic = [2]int64{seen.from, seen.to}, s.Erratic || s.Ended != "" && (!same || proc.SeesStdin)
		if same {
			fresh.Runs = s.Runs
		}
		*s = fresh
	}
	s.Runs++
}

// flooded returns the suspect that a flood has shown, or 0.
func (s *Search) flooded(c course, seen sighting) int64 {
	switch unit := seen.to - 1; {
	case seen.ended != s.Ended || !seen.paced || seen.atEnd:
	case c.holds == 0:
		if seen.to == s.To && !seen.closes || seen.to == s.To-1 && seen.closes && s.Opens {
			return seen.to
		}
	case unit == c.from || unit < s.Good:
		// It is their number or the repetition, if that unit is known to be good. Of the first, which nothing
		// can vouch for, it takes a failure just like the real ones, with nothing printed.
		if unit == 0 && !seen.printed && seen.said == s.Said && s.Good <= 0 {
			return seen.to
		}
	case unit == 1 && c.spaced && seen.opens: // no good key could be put after the first
	default:
		return seen.to
	}
	return 0
}
