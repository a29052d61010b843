package executor

import "bobbin/internal/sys/proc"

// Search is what the runs of a task's program have found out about where it fails. It counts in units: a
// mapper's records, or a reducer's keys. Its fields are exported so that it can travel, and only Retries is the
// caller's to set.
//
// The first failure shows how far the program had read. The next run has the whole input too, and that stretch
// one unit at a time, which shows the unit that it dies on. That may only be the one that filled a buffer. So
// only once a failure has come back do trials follow, which have part of the input and whose output is dropped:
//
//	a program that acts on each read   passes without the unit, and dies on it once more
//	one that fills a buffer first      dies in a flood of the unit's copies, and on the input that ends with it
//	a pipeline                         dies in such a flood, and on the unit alone
//	any other                          is bisected, if there are runs enough
type Search struct {
	// Retries is how many attempts may follow this one.
	Retries int

	Ended    string   // how the program fails; "" before it has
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
	Piped   bool
	Opens   bool // it dies on a unit's first record

	Passed        int64 // it passes on so many units; -1 if that is not known of any
	Passes, Fails int   // how often it has passed on To-1 units, and failed on To
	Flooded       bool
	Suspect       bool // a trial is to confirm unit To-1, or the one before Flood if that is set
	Flood         int64
	Doubtful      bool // the suspect is not worth a last attempt
	Stuck         bool // trials have no more to show
	Confirmed     bool

	// Excused says that the last attempt went on a trial which should have failed, and passed. The fault may
	// be gone, so the task is owed an attempt.
	Excused bool
	// TooMany says that [SetAside] has confirmed a record for which it had no room.
	TooMany bool
	Keys    map[int64]string // those of a reducer's that may be shown
}

const (
	// unlimited is Retries when bad records are set aside.
	unlimited = 1 << 30
	// A trial that ends the input is repeated so often before it confirms, since chance would also fail there.
	bisectRepeats = 6
)

type courseKind int

const (
	whole  courseKind = iota
	paced             // the whole, with units from to to one at a time
	prefix            // the units before to
	alone             // the unit before to, behind the first, which may be a header
	flood             // the units before to, those from from on with copies
)

// A course is how one run is fed.
type course struct {
	kind         courseKind
	from, to     int64
	read         int64
	holds        int64
	throughPipes bool
}

func (c course) isTrial() bool { return c.kind >= prefix }

func (c course) paces(unit int64) bool {
	return (c.kind == paced || c.kind == flood) && c.from <= unit && unit < c.to
}

// A sighting is how a run ended.
type sighting struct {
	ended   string // "" if it passed
	read    int64  // bytes
	readAll bool
	printed bool

	from, to int64
	paced    bool // it died in the paced stretch, and the rest is known
	atEnd    bool
	opens    bool
	piped    bool
	watched  bool
	holds    int64
}

// exact reports whether runs with the whole input die on the very unit that is under suspicion.
func (s *Search) exact() bool { return s.DiedAt == s.To && s.Holds == 0 && !s.AtEnd }

// suspect returns the To at which the suspect is last.
func (s *Search) suspect() int64 {
	if s.Flood > 0 {
		return s.Flood
	}
	return s.To
}

// next chooses the course of a run. The last attempt has the whole input, unless it can confirm a suspect.
func (s *Search) next(isMap bool) course {
	again := course{kind: paced, from: s.Stretch[0], to: s.Stretch[1], read: s.Read}
	if s.Ended == "" || !proc.SeesStdin {
		again = course{}
	}
	bisects := s.Retries == unlimited || isMap && s.DiedAt > 0 && !s.AtEnd
	switch {
	case s.Runs < 2 || s.Confirmed || s.Stuck || s.DiedAt == 0 && !bisects:
	case s.Suspect && (s.Retries > 0 || !s.Doubtful):
		if s.Piped || !isMap {
			return course{kind: alone, to: s.suspect()}
		}
		return course{kind: prefix, to: s.suspect()}
	case s.Retries == 0:
	case s.Holds > 0 && !s.Flooded:
		return course{kind: flood, from: s.From, to: s.To, holds: s.Holds, throughPipes: s.Piped}
	case s.exact() || !isMap && s.AtEnd && s.DiedAt == s.To: // a reducer deals with its last key at the end
		if s.Passed < s.To-1 {
			return course{kind: prefix, to: s.To - 1}
		}
	case !bisects:
	case s.Passed < 0:
		return course{kind: prefix, to: s.From}
	case s.Passed < s.To-1:
		return course{kind: prefix, to: (s.Passed + s.To) / 2}
	case s.Passes < s.Fails:
		return course{kind: prefix, to: s.To - 1}
	default:
		return course{kind: prefix, to: s.To}
	}
	return again
}

// learn takes in how a run on the given course ended.
func (s *Search) learn(c course, seen sighting, isMap bool) {
	failed := seen.ended == s.Ended
	switch {
	case s.Confirmed:
	case !c.isTrial():
		s.learnFromWhole(seen)
	case c.kind == flood:
		s.learnFromFlood(seen, isMap)
	case s.Suspect:
		if failed {
			s.To = c.to
		}
		s.Excused = s.Retries == 0 && seen.ended == "" && (c.kind == prefix || c.to-1 == s.From && s.Flood > 0)
		s.Confirmed, s.Suspect, s.Flood = failed, false, 0
	case seen.ended == "":
		if c.to > s.Passed {
			s.Passed, s.Passes = c.to, 0
		}
		if c.to < s.To-1 { // a range of one would name a unit before it is confirmed
			s.From = max(s.From, c.to)
		}
		s.Passes++
		s.Stuck = c.to >= s.To
	case !failed || c.to <= s.Passed:
		s.Stuck = true
	default:
		// A reducer deals with a key when it sees the next one.
		s.Suspect = !isMap && s.exact() && s.Opens && c.to > 0
		if c.to < s.To {
			s.To, s.Fails = c.to, 0
		}
		if s.Fails++; s.From >= s.To {
			s.From = max(s.Passed, 0)
		}
		s.Stuck = s.To == 0
	}
	if s.Passed == s.To-1 && !s.Stuck {
		s.Confirmed = s.Confirmed || s.exact() && s.Fails > 1 || min(s.Passes, s.Fails) >= bisectRepeats
	}
}

func (s *Search) learnFromWhole(seen sighting) {
	same := seen.ended == s.Ended
	switch {
	case same && seen.paced && s.DiedAt == 0:
		s.From, s.To, s.DiedAt, s.AtEnd, s.Fails = seen.from, seen.to, seen.to, seen.atEnd, 1
		s.Watched, s.Holds, s.Piped, s.Opens = seen.watched, seen.holds, seen.piped, seen.opens
		if s.exact() {
			s.Stretch[0] = max(s.From, s.To-2*enoughLooks)
		}
		s.Suspect = s.Holds > 0 && s.To-s.From == 1 && !s.AtEnd
		s.Flooded = s.Suspect
	case same && seen.paced && (s.Holds > 0 || seen.to == s.DiedAt && seen.atEnd == s.AtEnd):
		if s.exact() {
			s.Fails++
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

func (s *Search) learnFromFlood(seen sighting, isMap bool) {
	s.Flooded = true
	switch first := seen.to-1 == s.From; {
	case !seen.paced && seen.ended != "":
	case seen.ended == "" || seen.atEnd:
		if s.AtEnd && seen.atEnd {
			s.Holds = 0 // no record fails it before the end
		}
	case seen.ended != s.Ended:
	case first && s.From > 0 && isMap: // that one is known to be good, so it is their number or the repetition
	default:
		s.Suspect, s.Flood, s.Doubtful = true, seen.to, first && seen.printed
	}
}
