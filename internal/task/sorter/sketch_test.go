package sorter

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTheSketchFindsHotKeysAtAnyBudget(t *testing.T) {
	const total = 100_000
	huge := strings.Repeat("h", 3000)
	random := rand.New(rand.NewPCG(1, 1))
	records, counts := make([]pair, total), map[string]int64{}
	for i := range records {
		switch records[i] = (pair{fmt.Sprint("cold", random.Int()), fmt.Sprint(i)}); random.IntN(100) / 5 {
		case 0, 1, 2, 3, 4, 5:
			records[i].key = "values differ"
		case 6, 7, 8, 9:
			records[i] = pair{} // these travel as one record
		case 10:
			records[i].key = huge + "1"
		}
		counts[records[i].key]++
	}
	for _, budget := range []int64{1 << 20, 64 << 20} {
		for _, expected := range []int64{0, total} {
			sketch := &Sketch{Expected: expected}
			sortMap(t, Options{Disks: []string{t.TempDir()}, Budget: budget}, Job{Partitions: 3, Partition: byChecksum, Sketch: sketch}, records)
			top := sketch.Top(16)
			if len(top) != 3 || sketch.Records[0]+sketch.Records[1]+sketch.Records[2] != total || len(sketch.keys) > 8*minSamples {
				t.Fatalf("budget %d: %d top keys of %d, in partitions of %v", budget, len(top), len(sketch.keys), sketch.Records)
			}
			for i, key := range []string{"values differ", "", huge + "1"} {
				partition, _ := byChecksum([]byte(key), 3)
				if got := top[i]; string(got.Start) != key[:min(len(key), SketchedBytes)] || got.Partition != partition ||
					math.Abs(float64(got.Records-counts[key])) > 2*total/minSamples {
					t.Errorf("budget %d: key %d is %.20q in partition %d with %d records, not %d", budget, i, got.Start, got.Partition, got.Records, counts[key])
				}
			}
		}
	}
}

func TestTheSketchCountsAGroupWhoseKeysLieApart(t *testing.T) {
	records := make([]pair, 512*64) // a fixed place in each stride would see one group only
	for i := range records {
		records[i].key = fmt.Sprintf("%06d/%c", i, "aaab"[i%4])
	}
	sketch := &Sketch{Expected: int64(len(records)), Group: func(dst, key []byte) []byte { return append(dst, key[7:]...) }}
	sortMap(t, Options{Disks: []string{t.TempDir()}, Budget: 8 << 20}, Job{Partitions: 1, Sketch: sketch}, records)
	top := sketch.Top(16)
	if len(top) != 2 || string(top[0].Start) != "a" || math.Abs(float64(top[0].Records)/float64(len(records))-0.75) > 0.06 {
		t.Errorf("got %v", top)
	}
}

func TestTheSketchTellsLongKeysApart(t *testing.T) {
	records := make([]pair, 2000)
	for i := range records {
		records[i].key = fmt.Sprint(strings.Repeat("x", 2*SketchedBytes), i)
	}
	sketch := new(Sketch)
	sortMap(t, Options{Disks: []string{t.TempDir()}, Budget: 8 << 20}, Job{Partitions: 1, Sketch: sketch}, records)
	if top := sketch.Top(16); len(top) != 0 {
		t.Errorf("a key has %d records", top[0].Records)
	}
}

func TestTheSketchSeesWhatACombinerLeaves(t *testing.T) {
	sketch := new(Sketch)
	job := Job{Partitions: 2, Partition: func(key []byte, _ int) (int, error) { return len(key) % 2, nil }, Sketch: sketch}
	job.Combine = func(in Iterator, emit func(key, value []byte) error) error {
		_, err := expand(in)
		must(t, emit([]byte("z"), nil)) // a stray from partition 0, so the output is written twice
		return err
	}
	sortMap(t, Options{Disks: []string{t.TempDir()}}, job, []pair{{"aa", "1"}, {"aa", "2"}, {"aa", "3"}, {"b", "4"}})
	if top := sketch.Top(16); fmt.Sprint(sketch.Records) != "[0 2]" || len(top) != 1 || !bytes.Equal(top[0].Start, []byte("z")) || top[0].Records != 2 {
		t.Errorf("partitions of %v, with %v", sketch.Records, top)
	}
}

func TestTheFewSamplesOfManySmallMapsAddUp(t *testing.T) {
	const maps, size = 400, 1000
	records := make([]pair, size)
	for i := range records {
		if records[i] = (pair{fmt.Sprint(i), fmt.Sprint(i)}); i%25 == 0 {
			records[i].key = "5 warm"
		}
	}
	options, warm := Options{Disks: []string{t.TempDir()}, Budget: 1 << 20}, int64(0)
	for m := range maps {
		sketch := &Sketch{Expected: size, Map: manyMaps + m}
		sortMap(t, options, Job{Partitions: 50, Partition: byChecksum, Sketch: sketch}, records)
		if len(sketch.keys) > fewSamples+1 {
			t.Fatalf("%d samples", len(sketch.keys))
		}
		for _, key := range sketch.Top(32) {
			if string(key.Start) == "5 warm" {
				warm += key.Records
			}
		}
	}
	if share := float64(warm) / (maps * size); math.Abs(share-0.04) > 0.004 {
		t.Errorf("a share of %.4f", share)
	}
}
