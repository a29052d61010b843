package builtin

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"bobbin/internal/hadoop/javafmt"
)

type longSum struct{ wideSum }

func (a *longSum) reset() { a.wideSum = wideSum{} }

func (a *longSum) add(value []byte, times int64) error {
	n, err := parseLong(value)
	a.wideSum.add(n, times)
	return err
}

func (a *longSum) appendReport(dst []byte) []byte { return strconv.AppendInt(dst, int64(a.low), 10) }

type longFold struct {
	start, value int64
	fold         func(a, b int64) int64
}

func (a *longFold) reset() { a.value = a.start }

func (a *longFold) add(value []byte, _ int64) error {
	n, err := parseLong(value)
	a.value = a.fold(a.value, n)
	return err
}

func (a *longFold) appendReport(dst []byte) []byte { return strconv.AppendInt(dst, a.value, 10) }

type doubleSum struct{ sum float64 }

func (a *doubleSum) reset() { a.sum = 0 }

func (a *doubleSum) add(value []byte, times int64) error {
	f, err := parseDouble(value)
	for range times { // a product would round differently
		a.sum += f
	}
	return err
}

func (a *doubleSum) appendReport(dst []byte) []byte { return javafmt.AppendDouble(dst, a.sum) }

// stringExtreme keeps the greatest value if sign is 1, and the least if it is -1.
type stringExtreme struct {
	sign int
	seen bool
	best []byte
}

func (a *stringExtreme) reset() { a.seen = false }

func (a *stringExtreme) add(value []byte, _ int64) error {
	if !a.seen || a.sign*compareStrings(value, a.best) > 0 {
		a.seen, a.best = true, append(a.best[:0], value...)
	}
	return nil
}

func (a *stringExtreme) appendReport(dst []byte) []byte { return append(dst, a.best...) }

// tally counts distinct values, in the order first seen. It allocates for each distinct value.
type tally struct {
	index  map[string]int
	values []string
	counts []int64
	line   []byte
}

func (t *tally) reset() {
	// Clearing a map costs as much as it has ever held.
	if t.index == nil || len(t.index) > 256 {
		t.index = map[string]int{}
	}
	clear(t.index)
	t.values, t.counts = t.values[:0], t.counts[:0]
}

func (t *tally) count(value []byte, weight int64) {
	if i, seen := t.index[string(value)]; seen {
		t.counts[i] += weight
		return
	}
	kept := string(value)
	t.index[kept] = len(t.values)
	t.values, t.counts = append(t.values, kept), append(t.counts, weight)
}

func (t *tally) emit(key []byte, withCounts bool, emit Emit) error {
	for i, value := range t.values {
		if t.line = append(t.line[:0], value...); withCounts {
			t.line = strconv.AppendInt(append(t.line, '\t'), t.counts[i], 10)
		}
		if err := emit(key, t.line); err != nil {
			return err
		}
	}
	return nil
}

type uniqueCount struct {
	tally
	limit int64
}

func (a *uniqueCount) add(value []byte, _ int64) error {
	if int64(len(a.values)) <= a.limit { // UniqValueCount stops one past its limit
		a.count(value, 1)
	}
	return nil
}

func (a *uniqueCount) appendReport(dst []byte) []byte {
	return strconv.AppendInt(dst, int64(len(a.values)), 10)
}

func (a *uniqueCount) emitCollected(key []byte, emit Emit) error { return a.emit(key, false, emit) }

type histogram struct {
	tally
	mass wideSum // of the weights without their signs, which bounds every count and their total
}

func (a *histogram) reset() {
	a.tally.reset()
	a.mass = wideSum{}
}

func (a *histogram) add(value []byte, times int64) (err error) {
	weight := int64(1)
	if tab := bytes.LastIndexByte(value, '\t'); tab >= 0 {
		weight, err = parseLong(value[tab+1:])
		value = value[:tab]
	}
	if a.mass.add(max(weight, -(weight+1)), times); !a.mass.fits() {
		return errOverflow
	}
	a.count(value, weight*times)
	return err
}

func (a *histogram) emitCollected(key []byte, emit Emit) error { return a.emit(key, true, emit) }

// appendReport describes the counts: how many, least, upper median, most, mean and deviation.
func (a *histogram) appendReport(dst []byte) []byte {
	counts, n := a.counts, len(a.counts)
	dst = strconv.AppendInt(dst, int64(n), 10)
	if n == 0 {
		return dst
	}
	slices.Sort(counts)
	for _, count := range [...]int64{counts[0], counts[n/2], counts[n-1]} {
		dst = strconv.AppendInt(append(dst, '\t'), count, 10)
	}
	var total int64
	for _, count := range counts {
		total += count
	}
	mean, squares := float64(total)/float64(n), 0.0
	for _, count := range counts {
		gap := float64(count) - mean
		squares += float64(gap * gap) // the conversion forbids a fused multiply-add, which Java lacks
	}
	dst = javafmt.AppendDouble(append(dst, '\t'), mean)
	return javafmt.AppendDouble(append(dst, '\t'), math.Sqrt(squares/float64(n)))
}
