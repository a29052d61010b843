package sorter

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
)

type discard struct{}

func (discard) Begin()                              {}
func (discard) Retract(func(io.Reader) error) error { return nil }
func (discard) Write(p []byte) (int, error)         { return len(p), nil }
func (discard) End() error                          { return nil }

type sample struct {
	lines
	size int64
}

func newSample(n, valueLen int, appendKey func(dst []byte) []byte) (s sample) {
	value := make([]byte, valueLen)
	for range n {
		s.add(appendKey(nil), value)
	}
	s.size = int64(len(s.text) - 2*n)
	return s
}

func (s sample) sort(t testing.TB, out Output) {
	s.sortWith(t, Options{Disks: []string{t.TempDir()}, Budget: 100 << 20}, out)
}

func (s sample) sortWith(t testing.TB, options Options, out Output) {
	b, err := NewBuffer(options, Job{Partitions: 1})
	must(t, err)
	defer b.Close()
	must(t, b.AddAll(s.text, s.spans))
	must(t, b.Finish(out))
}

func distinctKeys(n int) sample {
	return newSample(n, 88, func(dst []byte) []byte { return fmt.Appendf(dst, "%010x", rand.Uint64()>>24) })
}

func BenchmarkSort(b *testing.B) {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.01, 1, 200_000)
	for name, s := range map[string]sample{
		"distinct": distinctKeys(300_000),
		"words":    newSample(4_000_000, 0, func(dst []byte) []byte { return fmt.Appendf(dst, "w%x", zipf.Uint64()) }),
		"shared start": newSample(300_000, 20, func(dst []byte) []byte {
			return fmt.Appendf(dst, "https://example.org/item/%d", rand.Uint32())
		}),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(s.size)
			for b.Loop() {
				s.sort(b, discard{})
			}
		})
	}
}

func mergeAll(t testing.TB, sorted segments, memory []byte) {
	mergeWith(t, Options{}.withDefaults(), sorted, memory)
}

func mergeWith(t testing.TB, options Options, sorted segments, memory []byte) {
	var list []Segment
	for _, data := range sorted {
		list = append(list, Segment{Data: data, Length: int64(len(data))})
	}
	merge, err := newMerge(list, memory, &options)
	must(t, err)
	defer merge.Close()
	for r := new(Record); r != nil; r, err = merge.Next() {
	}
	must(t, err)
}

func BenchmarkMerge(b *testing.B) {
	var sorted segments
	for range 16 {
		distinctKeys(20_000).sort(b, &sorted)
	}
	memory := make([]byte, 4<<20)
	b.ReportAllocs()
	b.SetBytes(16 * int64(len(sorted[0])))
	for b.Loop() {
		mergeAll(b, sorted, memory)
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	s, memory, dir := distinctKeys(50_000), make([]byte, 1<<20), t.TempDir()
	var sorted segments
	s.sort(t, &sorted)
	allocations := testing.AllocsPerRun(3, func() {
		s.sort(t, discard{})
		mergeAll(t, sorted, memory)
		b, err := NewBuffer(Options{Disks: []string{dir}}, Job{Partitions: 2, Partition: byChecksum, AppendSortKey: fallingStart})
		must(t, err)
		defer b.Close()
		for _, r := range s.spans {
			must(t, b.Add(r.Key(s.text), r.Value(s.text)))
		}
	})
	if allocations > 200 {
		t.Errorf("%v allocations for %d records", allocations, len(s.spans))
	}
}

// BenchmarkEncryption takes records of 100 bytes through spills, their merge and a reducer's merge.
func BenchmarkEncryption(b *testing.B) {
	s := distinctKeys(300_000)
	for name, key := range map[string]Key{"off": nil, "on": NewKey()} {
		b.Run(name, func(b *testing.B) {
			options := Options{Disks: []string{b.TempDir()}, Budget: 8 << 20, Key: key}.withDefaults()
			memory, room := make([]byte, 1<<20), make([]byte, 0, 2*s.size)
			b.SetBytes(s.size)
			for b.Loop() {
				out := &oneSegment{segments{room}}
				s.sortWith(b, options, out)
				mergeWith(b, options, out.segments, memory)
			}
		})
	}
}

// oneSegment is an Output whose room is there already.
type oneSegment struct{ segments }

func (*oneSegment) Begin() {}
