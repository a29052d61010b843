package builtin

import (
	"errors"
	"math"
	"math/bits"
)

var errOverflow = errors.New("the sum does not fit in 64 bits, where Hadoop's would wrap round; use a larger unit, or add the numbers up in a reducer of your own")

// wideSum has 128 bits, so that only a total can overflow, and never the order of its terms.
type wideSum struct {
	high int64
	low  uint64
}

// add takes a times that is not negative.
func (s *wideSum) add(n, times int64) {
	high, low := bits.Mul64(uint64(n), uint64(times))
	var carry uint64
	s.low, carry = bits.Add64(s.low, low, 0)
	s.high += int64(high+carry) - ((n >> 63) & times) // the product took a negative n for 2^64 more
}

func (s *wideSum) fits() bool { return s.high == int64(s.low)>>63 }

// inTerms gives the sum as numbers of 64 bits, which is one if it fits. A combiner's sum may not,
// although the total does.
func (s *wideSum) inTerms(emit func(int64) error) error {
	for !s.fits() {
		term := int64(math.MaxInt64)
		if s.high < 0 {
			term = -term
		}
		if err := emit(term); err != nil {
			return err
		}
		s.add(-term, 1)
	}
	return emit(int64(s.low))
}
