package sorter

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCombinerSeesEachPartitionOnceAtAnyBudget(t *testing.T) {
	records := randomRecords(rand.New(rand.NewPCG(1, 1)), 5000)
	var results []segments
	for _, budget := range []int64{1, 1 << 20} {
		calls := 0
		job := Job{Partitions: 3, Partition: func(key []byte, _ int) (int, error) { return len(key) % 2, nil }}
		job.Combine = func(in Iterator, emit func(key, value []byte) error) error {
			calls++
			all, err := expand(in)
			return errors.Join(err, emit([]byte("z"), fmt.Append(nil, len(all))), emit([]byte("a"), nil))
		}
		out, _ := sortMap(t, Options{Disks: []string{t.TempDir()}, Budget: budget, blockSize: 256}, job, records)
		if calls != 2 || len(out[2]) != 0 {
			t.Errorf("budget %d: %d calls, %d bytes in the idle partition", budget, calls, len(out[2]))
		}
		results = append(results, out)
	}
	if !slices.EqualFunc(results[0], results[1], bytes.Equal) {
		t.Error("the budget changed the combined output")
	}
}

func TestWhatACombinerEmitsIsPartitionedAndSorted(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		job := Job{Partitions: rapid.IntRange(1, 3).Draw(rt, "partitions"), Partition: byChecksum}
		sortKey := func(p pair) []byte { return []byte(p.key) }
		if rapid.Bool().Draw(rt, "own order") {
			job.AppendSortKey = fallingStart
			sortKey = func(p pair) []byte { key, _ := fallingStart(nil, []byte(p.key)); return key }
		}
		long := strings.Repeat("k", defaultBlockSize)
		var emitted []pair
		job.Combine = func(_ Iterator, emit func(key, value []byte) error) (err error) {
			for _, p := range append([]pair{{long + "b", ""}, {long + "a", ""}}[:2*random.IntN(2)], randomRecords(random, random.IntN(500))...) {
				emitted, err = append(emitted, p), cmp.Or(err, emit([]byte(p.key), []byte(p.value)))
			}
			return err
		}
		options := drawOptions(rt, dir)
		options.blockSize = 256
		out, stats := sortMap(rt, options, job, randomRecords(random, 500))

		var all []pair
		for partition, segment := range out {
			got, err := reduce(t, options, [][]byte{segment}, []int{0})
			must(rt, err)
			misplaced := slices.ContainsFunc(got, func(p pair) bool { n, _ := byChecksum([]byte(p.key), job.Partitions); return n != partition })
			if misplaced || !slices.IsSortedFunc(got, func(a, b pair) int { return bytes.Compare(sortKey(a), sortKey(b)) }) {
				rt.Fatalf("partition %d is unsorted, or holds another's key", partition)
			}
			all, stats.OutputBytes = append(all, got...), stats.OutputBytes-int64(len(segment))
		}
		byContent := func(a, b pair) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value)) }
		slices.SortFunc(all, byContent)
		slices.SortFunc(emitted, byContent)
		if left, _ := os.ReadDir(dir); !slices.Equal(all, emitted) || stats.OutputBytes != 0 || len(left) > 0 {
			rt.Fatalf("%d records of %d came out, %d bytes are miscounted, and %d files are left", len(all), len(emitted), stats.OutputBytes, len(left))
		}
	})
}

func TestSortedCombinerOutputIsWrittenOnce(t *testing.T) {
	job := Job{Partitions: 3, Partition: byChecksum, Combine: func(in Iterator, emit func(key, value []byte) error) error {
		all, err := expand(in)
		for _, p := range all {
			err = cmp.Or(err, emit([]byte(p.key), []byte(p.value)))
		}
		return err
	}}
	_, stats := sortMap(t, Options{Budget: 8 << 20}, job, randomRecords(rand.New(rand.NewPCG(1, 1)), 5000))
	if stats.SpilledRecords != 5000 {
		t.Errorf("%d records were written for 5000", stats.SpilledRecords)
	}
}
