package sorter

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// nearTwins returns records of a few kinds, which differ in one byte or in length at the edges of words.
func nearTwins(random *rand.Rand, n int) []pair {
	filler := []string{"\x00", "a", "\xff"}[random.IntN(3)]
	field := func(lengths ...int) string {
		b := []byte(strings.Repeat(filler, lengths[random.IntN(len(lengths))]))
		if len(b) > 0 && random.IntN(2) == 0 {
			b[max(len(b)-1-random.IntN(3), 0)] = "\x00\x01\xfe\xff"[random.IntN(4)]
		}
		return string(b)
	}
	kinds, records := make([]pair, 1+random.IntN(60)), make([]pair, n)
	for i := range kinds {
		kinds[i] = pair{field(0, 1, 7, 8, 9, 14, 15, 16, 17, 24, 31, 32, 33, 40), field(0, 0, 1, 8, 9)}
	}
	for i := range records {
		records[i] = kinds[random.IntN(len(kinds))]
	}
	return records
}

func TestAddAndAddAllHashAlike(t *testing.T) {
	table := newRepeatTable(make([]byte, tableMemory(0)), nil)
	rapid.Check(t, func(t *rapid.T) {
		records := nearTwins(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.IntRange(1, 20).Draw(t, "records"))
		all, hashes := linesOf(records, shortKey), make([]uint32, len(records))
		table.hashAll(hashes, all.text, all.spans)
		for i, r := range records {
			if alone := table.hash([]byte(r.key)); hashes[i] != alone {
				t.Fatalf("%q has the hash %x in a batch, and %x alone", r.key, hashes[i], alone)
			}
		}
	})
}

func TestAddAllBatchesTheLinesThatHaveRoomAfterThem(t *testing.T) {
	records := slices.Repeat([]pair{{"key", "value 10..."}}, 5) // 16 bytes a line
	for spare, want := range map[int]int{0: 3, shortKey - 2: 4, shortKey - 1: 5} {
		batched := 1 // only a batch appends one sort key to another
		b, err := NewBuffer(Options{}, Job{Partitions: 1, AppendSortKey: func(dst, key []byte) ([]byte, error) {
			batched += min(len(dst), 1)
			return append(dst, key...), nil
		}})
		must(t, err)
		all := linesOf(records, spare)
		must(t, b.AddAll(all.text, all.spans))
		if batched != want || b.arena.entries != 1 {
			t.Errorf("with %d spare bytes, %d lines are batched and %d stored; want %d and 1", spare, batched, b.arena.entries, want)
		}
		b.Close()
	}
}

// Small budgets spill within a batch, and have the merge compare keys around the end of its heads.
func TestAddAndAddAllKeepOneOrder(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		records, job, keyBytes := nearTwins(random, random.IntN(2000)), Job{Partitions: 1}, 99
		if rapid.Bool().Draw(rt, "the table grows") {
			for i := 0; i < len(records); i += 2 {
				records[i].key = string(rune(i))
			}
		}
		if rapid.Bool().Draw(rt, "own order") {
			keyBytes = rapid.SampledFrom([]int{0, 8, 16, 33}).Draw(rt, "sort key")
			job.AppendSortKey = func(dst, key []byte) ([]byte, error) { return append(dst, key[:min(len(key), keyBytes)]...), nil }
		}
		options := Options{Disks: []string{dir}, Budget: rapid.SampledFrom([]int64{1, 20_001, 1 << 20}).Draw(rt, "budget"), blockSize: 500}
		b, err := NewBuffer(options, job)
		must(rt, err)
		defer b.Close()
		for rest := records; len(rest) > 0; {
			n := min(1+random.IntN([]int{5, 2 * batchSize}[random.IntN(2)]), len(rest))
			all := linesOf(rest[:n], random.IntN(2*shortKey))
			must(rt, b.AddAll(all.text, all.spans))
			if rest = rest[n:]; len(rest) > 0 {
				must(rt, b.Add([]byte(rest[0].key), []byte(rest[0].value)))
				rest = rest[1:]
			}
		}
		var out segments
		must(rt, b.Finish(&out))
		got, err := reduce(t, options, out, []int{0})
		must(rt, err)
		slices.SortStableFunc(records, func(a, b pair) int {
			return cmp.Compare(a.key[:min(len(a.key), keyBytes)], b.key[:min(len(b.key), keyBytes)])
		})
		if !slices.Equal(got, records) {
			rt.Fatalf("the order is not the stable one: %d records, want %d", len(got), len(records))
		}
	})
}

func TestBatchesAreCountedInATableThatOutgrowsTheCache(t *testing.T) {
	var records []pair
	for i := range 3 * cachedSlots {
		records = append(records, pair{strconv.Itoa(i % cachedSlots), "1"})
	}
	b, err := NewBuffer(Options{Budget: 8 << 20}, Job{Partitions: 1})
	must(t, err)
	defer b.Close()
	all := linesOf(records, shortKey)
	must(t, b.AddAll(all.text, all.spans))
	// A few keys may share a hash, and then take turns in one slot.
	if len(b.repeats.slots) <= cachedSlots || b.arena.entries > cachedSlots+100 {
		t.Errorf("%d keys take %d slots and %d entries", cachedSlots, len(b.repeats.slots), b.arena.entries)
	}
	var out segments
	must(t, b.Finish(&out))
	got, err := reduce(t, Options{}, out, []int{0})
	slices.SortFunc(records, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
	if err != nil || !slices.Equal(got, records) {
		t.Errorf("got %d records and %v; want %d in order", len(got), err, len(records))
	}
}
