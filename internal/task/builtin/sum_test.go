package builtin

import (
	"errors"
	"math"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bobbin/internal/hadoop/writable"
)

func TestASumIsExactOrFailsWithOrWithoutACombiner(t *testing.T) {
	job := newJob(t)
	rapid.Check(t, func(t *rapid.T) {
		class, combinerClass, key, kind := aggregateReducerClass, aggregateCombinerClass, "LongValueSum:nanos", text
		encode := func(n int64) []byte { return big.NewInt(n).Append(nil, 10) }
		if rapid.Bool().Draw(t, "LongSumReducer") {
			class, combinerClass, key, kind = longSumClass, longSumClass, "nanos", writable.Long
			encode = func(n int64) []byte { return writable.AppendLong(nil, n) }
		}
		reducer, combiner := must(newReducer(job, class, false, text, kind)), must(newReducer(job, combinerClass, true, text, kind))
		err := errors.Join(reducer.Begin([]byte(key)), combiner.Begin([]byte(key)))
		want := new(big.Int)
		for range rapid.IntRange(1, 6).Draw(t, "terms") {
			n := rapid.SampledFrom([]int64{math.MaxInt64, math.MinInt64, -math.MaxInt64, 1, -1, 1 << 62}).Draw(t, "n")
			times := rapid.Int64Range(1, 3).Draw(t, "times")
			want.Add(want, new(big.Int).Mul(big.NewInt(n), big.NewInt(times)))
			err = errors.Join(err, rapid.SampledFrom([]Reducer{reducer, combiner}).Draw(t, "to").(RepeatReducer).AddRepeated(encode(n), times, nil))
		}
		if err := errors.Join(err, combiner.End(func(_, value []byte) error { return reducer.Add(value, nil) })); err != nil {
			t.Fatal(err)
		}
		var got []string
		err = reducer.End(into(&got, reducer))
		if want.IsInt64() && (err != nil || got[0] != "nanos="+want.String()) ||
			!want.IsInt64() && (!errors.Is(err, errOverflow) || !strings.Contains(err.Error(), "nanos")) {
			t.Fatalf("the sum %v gave %q, %v", want, got, err)
		}
	})
}

func TestAHistogramWhoseWeightsOverflowFails(t *testing.T) {
	r := must(newReducer(newJob(t), aggregateReducerClass, false, text, text))
	if _, err := reduce(r, "ValueHistogram:a", "x\t9223372036854775807", "y"); !errors.Is(err, errOverflow) {
		t.Errorf("got %v", err)
	}
}
