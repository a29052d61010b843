package builtin

import (
	"fmt"

	"bobbin/internal/hadoop/writable"
)

// A Reducer, which may also serve as a combiner, is given each group as Begin, an Add for each
// value, and End.
type Reducer interface {
	Begin(key []byte) error
	Add(value []byte, emit Emit) error
	End(emit Emit) error
	Kinds() (key, value writable.Kind)
}

// A RepeatReducer is a Reducer that can take n equal values, n being 1 or more, at once.
type RepeatReducer interface {
	AddRepeated(value []byte, n int64, emit Emit) error
}

const longSumClass = libPackage + "LongSumReducer"

// KeepsKeys reports whether a reducer's class emits no key but the one that it is given.
func KeepsKeys(class string) bool {
	return class == IdentityReducer || class == longSumClass || class == aggregateCombinerClass
}

// NewReducer returns the reducer or combiner of a class, for input of the given kinds.
func (s *Settings) NewReducer(class string, asCombiner bool, key, value writable.Kind) (Reducer, error) {
	switch class {
	case IdentityReducer:
		return &identityReducer{group{kinds: kinds{key, value}}}, nil
	case longSumClass:
		if value != writable.Long {
			return nil, wrongKind("LongSumReducer", "values", value, writable.Long)
		}
		return &sumReducer{group: group{kinds: kinds{key, value}}, asCombiner: asCombiner}, nil
	case fieldSelectionClass:
		return newFieldReducer(s, key, value)
	case aggregateReducerClass, aggregateCombinerClass:
		return s.newAggregateReducer(class == aggregateCombinerClass, asCombiner, key, value)
	}
	return nil, needsJava("reducer or combiner", class)
}

// group keeps the current key.
type group struct {
	kinds
	current []byte
}

func (g *group) Begin(key []byte) error {
	g.current = append(g.current[:0], key...)
	return nil
}

type identityReducer struct{ group }

func (r *identityReducer) Add(value []byte, emit Emit) error { return emit(r.current, value) }

func (r *identityReducer) End(Emit) error { return nil }

type sumReducer struct {
	group
	asCombiner bool
	sum        wideSum
	payload    []byte
}

func (r *sumReducer) Add(value []byte, emit Emit) error { return r.AddRepeated(value, 1, emit) }

func (r *sumReducer) AddRepeated(value []byte, n int64, _ Emit) error {
	r.sum.add(writable.Long.Integer(value), n)
	return nil
}

func (r *sumReducer) End(emit Emit) error {
	sum := r.sum
	if r.sum = (wideSum{}); !sum.fits() && !r.asCombiner {
		return fmt.Errorf("LongSumReducer for the key %.100q: %w", r.key.AppendText(nil, r.current), errOverflow)
	}
	return sum.inTerms(func(n int64) error {
		r.payload = writable.AppendLong(r.payload[:0], n)
		return emit(r.current, r.payload)
	})
}
