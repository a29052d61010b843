package executor

import "math/bits"

const (
	// A trial that ends the input is repeated so often before it confirms, since chance would also fail there.
	bisectRepeats = 6
	// A failure must come back on one record until chance would do so about once in 1<<chanceBits times.
	chanceBits = 12
)

// bisect chooses a trial when runs are not limited, or else a whole run. A record is confirmed once the input
// passes up to it, keeps failing with it, and fails too when half of the records before it are left out.
func (s *Search) bisect() course {
	upTo := func(to int64) course { return course{kind: prefix, to: to} }
	pointedAt := s.exact() || s.Suspect == s.To
	// The more records a program passes, the less often chance would stop it on one.
	fails := max(2, 1+chanceBits/bits.Len64(uint64(s.To)|1))
	if s.Erratic || !pointedAt {
		fails = max(fails, bisectRepeats)
	}
	middle := max(2, s.To/2)
	switch {
	case s.Passed < s.Suspect && s.Suspect < s.To:
		return upTo(s.Suspect)
	case s.Passed < s.To-1 && pointedAt:
		return upTo(s.To - 1)
	case s.Passed < 0:
		return upTo(s.From)
	case s.Passed < s.To-1:
		return upTo((s.Passed + s.To) / 2)
	case !pointedAt && s.Passes < min(s.Fails+1, bisectRepeats):
		return upTo(s.To - 1)
	case s.Fails < fails && s.exact():
		return course{}
	case s.Fails < fails:
		return upTo(s.To)
	case s.Halves == 0: // the first record stays, since it may be a header
		return course{kind: prefix, to: s.To, gap: [2]int64{1, min(middle, s.To-1)}}
	}
	return course{kind: prefix, to: s.To, gap: [2]int64{middle, s.To - 1}}
}

func (s *Search) learnFromBisection(c course, seen sighting) {
	switch failed := seen.ended == s.Ended; {
	case c.gap[0] > 0 && failed:
		s.Confirmed = true
	case c.gap[0] > 0:
		s.Halves++
		s.Stuck = s.Halves == 2 || s.To <= 3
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
		if c.to < s.To {
			s.To, s.Fails = c.to, 0
		}
		if s.Fails++; s.From >= s.To {
			s.From = max(s.Passed, 0)
		}
		s.Stuck = s.To == 0
	}
}
