package builtin

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"bobbin/conf"
	"bobbin/internal/hadoop/writable"
)

const (
	aggregateReducerClass  = libPackage + "aggregate.ValueAggregatorReducer"
	aggregateCombinerClass = libPackage + "aggregate.ValueAggregatorCombiner"
)

// An aggregator folds the values of one key.
type aggregator interface {
	reset()
	add(value []byte, times int64) error
	appendReport(dst []byte) []byte
}

// A collector is an aggregator that cannot be resumed from its report, so a combiner passes on
// what it has collected instead.
type collector interface {
	emitCollected(key []byte, emit Emit) error
}

type namedAggregator struct {
	name string
	aggregator
}

// aggregateReducer serves keys of the form Type:id, where Type names an aggregator.
type aggregateReducer struct {
	kinds
	input      kinds
	combining  bool // it is ValueAggregatorCombiner
	asCombiner bool // a reducer follows
	all        []namedAggregator
	current    namedAggregator
	key, id    []byte
	text       stringer
	report     []byte
}

func (s *Settings) newAggregateReducer(combining, asCombiner bool, key, value writable.Kind) (Reducer, error) {
	if s.hasAggregatorDescriptors {
		return nil, &conf.NeedsJavaError{Reason: "aggregator.descriptor.num names aggregator descriptors, which are Java classes"}
	}
	limit := s.maxUniques
	if limit <= 0 {
		limit = math.MaxInt64
	}
	return &aggregateReducer{input: kinds{key, value}, combining: combining, asCombiner: asCombiner, all: []namedAggregator{
		{"LongValueSum", &longSum{}},
		{"LongValueMax", &longFold{start: math.MinInt64, fold: func(a, b int64) int64 { return max(a, b) }}},
		{"LongValueMin", &longFold{start: math.MaxInt64, fold: func(a, b int64) int64 { return min(a, b) }}},
		{"DoubleValueSum", &doubleSum{}},
		{"StringValueMax", &stringExtreme{sign: 1}},
		{"StringValueMin", &stringExtreme{sign: -1}},
		{"UniqValueCount", &uniqueCount{limit: limit}},
		{"ValueHistogram", &histogram{}},
	}}, nil
}

func (r *aggregateReducer) Begin(key []byte) error {
	text := r.text.of(r.input.key, key)
	name, id, hasType := bytes.Cut(text, []byte(":"))
	for _, a := range r.all {
		if hasType && (string(name) == a.name || bytes.EqualFold(name, []byte(a.name))) {
			r.current, r.key, r.id = a, append(r.key[:0], key...), append(r.id[:0], id...)
			a.reset()
			return nil
		}
	}
	return fmt.Errorf("aggregate: the key %.100q does not start with an aggregator and a colon; the mapper must write lines like "+
		"LongValueSum:id<TAB>1, or use LongValueMax, LongValueMin, DoubleValueSum, StringValueMax, StringValueMin, UniqValueCount or ValueHistogram", text)
}

func (r *aggregateReducer) Add(value []byte, emit Emit) error { return r.AddRepeated(value, 1, emit) }

func (r *aggregateReducer) AddRepeated(value []byte, n int64, _ Emit) error {
	if err := r.current.add(r.text.of(r.input.value, value), n); err != nil {
		return r.failure(err)
	}
	return nil
}

func (r *aggregateReducer) failure(err error) error {
	return fmt.Errorf("aggregate: %s for the id %.100q: %w", r.current.name, r.id, err)
}

func (r *aggregateReducer) End(emit Emit) error {
	key := r.id
	if r.combining {
		key = r.key
		if c, ok := r.current.aggregator.(collector); ok {
			return c.emitCollected(key, emit)
		}
	}
	if sum, ok := r.current.aggregator.(*longSum); ok && !sum.fits() {
		if !r.asCombiner {
			return r.failure(errOverflow)
		}
		return sum.inTerms(func(n int64) error { return emit(key, strconv.AppendInt(r.report[:0], n, 10)) })
	}
	r.report = r.current.appendReport(r.report[:0])
	return emit(key, r.report)
}
