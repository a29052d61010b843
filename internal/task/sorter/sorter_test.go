package sorter

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"bobbin/internal/format/fields"
	"bobbin/internal/task/shuffle"
)

type pair struct{ key, value string }

// segments is an Output in memory.
type segments [][]byte

func (s *segments) Begin()     { *s = append(*s, nil) }
func (s *segments) End() error { return nil }

func (s *segments) Write(p []byte) (int, error) {
	last := &(*s)[len(*s)-1]
	*last = append(*last, p...)
	return len(p), nil
}

func (s *segments) Retract(take func(io.Reader) error) (err error) {
	for _, segment := range *s {
		err = cmp.Or(err, take(bytes.NewReader(segment)))
	}
	*s = nil
	return err
}

func byChecksum(key []byte, n int) (int, error) { return int(crc32.ChecksumIEEE(key) % uint32(n)), nil }

// fallingStart orders by the first two bytes, falling, so that different keys tie.
func fallingStart(dst, key []byte) ([]byte, error) {
	for _, b := range key[:min(len(key), 2)] {
		dst = append(dst, ^b)
	}
	return dst, nil
}

type fataler interface{ Fatal(...any) }

func must(t fataler, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// lines are records in one buffer, as a pipe delivers them.
type lines struct {
	text  []byte
	spans []fields.Span
}

func (l *lines) add(key, value []byte) {
	start := uint32(len(l.text))
	l.text = append(append(append(append(l.text, key...), '\t'), value...), '\n')
	keyEnd := start + uint32(len(key))
	l.spans = append(l.spans, fields.Span{Start: start, KeyEnd: keyEnd, ValueStart: keyEnd + 1, End: uint32(len(l.text) - 1)})
}

// linesOf leaves exactly so much junk after the text. With shortKey bytes of it, all lines are added in batches.
func linesOf(records []pair, spare int) (l lines) {
	for _, r := range records {
		l.add([]byte(r.key), []byte(r.value))
	}
	l.text = slices.Clip(append(l.text, bytes.Repeat([]byte{0xa5}, spare)...))[:len(l.text)]
	return l
}

func sortMap(t fataler, options Options, job Job, records []pair) (segments, Stats) {
	b, err := NewBuffer(options, job)
	must(t, err)
	defer b.Close()
	all := linesOf(records, shortKey)
	must(t, b.AddAll(all.text, all.spans))
	var out segments
	must(t, b.Finish(&out))
	return out, b.Stats()
}

func expand(records Iterator) (all []pair, err error) {
	for {
		r, err := records.Next()
		if r == nil {
			return all, err
		}
		for range r.Count {
			all = append(all, pair{string(r.Key), string(r.Value)})
		}
	}
}

// reduce delivers one segment per map in the given order, every third as a file.
func reduce(t *testing.T, options Options, maps [][]byte, order []int) ([]pair, error) {
	in, err := NewInbox(options)
	must(t, err)
	defer in.Close()
	for _, m := range order {
		from := shuffle.Segment{Map: m, Size: int64(len(maps[m]))}
		switch {
		case from.Size == 0:
		case m%3 == 2:
			path := filepath.Join(options.Disks[0], fmt.Sprint("map", m))
			must(t, os.WriteFile(path, append([]byte("before"), maps[m]...), 0o600))
			defer os.Remove(path)
			must(t, in.Adopt(t.Context(), from, path, 6))
		default:
			must(t, in.Receive(t.Context(), from, bytes.NewReader(maps[m])))
		}
	}
	merge, err := in.Merge()
	if err != nil {
		return nil, err
	}
	defer merge.Close()
	return expand(merge)
}

func drawOptions(t *rapid.T, dir string) Options {
	return Options{
		Disks:       []string{dir},
		Budget:      rapid.SampledFrom([]int64{1, 20_000, 50_000, 1 << 20}).Draw(t, "budget"),
		Width:       rapid.IntRange(0, 5).Draw(t, "width"),
		Compression: Compression(rapid.IntRange(0, 2).Draw(t, "compression")),
		Key:         []Key{nil, NewKey()}[rapid.IntRange(0, 1).Draw(t, "encrypted")],
	}
}

func randomRecords(random *rand.Rand, n int) []pair {
	starts := []string{"", "", "same start/", strings.Repeat("long start/", 4)}
	word := func(longest int) string {
		b := make([]byte, random.IntN(longest+1))
		for i := range b {
			b[i] = "\x00a\xff"[random.IntN(3)]
		}
		return string(b)
	}
	longest := 1 + random.IntN(12)
	records := make([]pair, n)
	for i := range records {
		records[i] = pair{starts[random.IntN(len(starts))] + word(longest), word(1)}
		if random.IntN(300) == 0 {
			records[i].value = word(9000)
		}
	}
	return records
}

func TestSettingsNeverChangeTheStableOrder(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		job := Job{Partitions: rapid.IntRange(1, 3).Draw(rt, "partitions"), Partition: byChecksum}
		job.Overhead = func(_, valueLen int) int { return 1 + valueLen/128 }
		sortKey := func(p pair) string { return p.key }
		if rapid.Bool().Draw(rt, "own order") {
			job.AppendSortKey = fallingStart
			sortKey = func(p pair) string {
				k, _ := fallingStart(nil, []byte(p.key))
				return string(k)
			}
		}
		mapSide, reduceSide := drawOptions(rt, dir), drawOptions(rt, dir)
		mapSide.blockSize = rapid.SampledFrom([]int{64, 500, defaultBlockSize}).Draw(rt, "block")
		reduceSide.blockSize, reduceSide.Key = mapSide.blockSize, mapSide.Key

		want, outputs := make([][]pair, job.Partitions), make([][][]byte, job.Partitions)
		for range rapid.IntRange(0, 8).Draw(rt, "maps") {
			records, size := randomRecords(random, random.IntN(1000)), 0
			for _, r := range records {
				p, _ := byChecksum([]byte(r.key), job.Partitions)
				want[p], size = append(want[p], r), size+len(r.key)+len(r.value)+job.Overhead(0, len(r.value))
			}
			out, stats := sortMap(rt, mapSide, job, records)
			if stats.AddedBytes != int64(size) {
				rt.Fatalf("AddedBytes is %d, want %d", stats.AddedBytes, size)
			}
			for p, segment := range out {
				outputs[p] = append(outputs[p], segment)
			}
		}
		for p := range want {
			slices.SortStableFunc(want[p], func(a, b pair) int { return cmp.Compare(sortKey(a), sortKey(b)) })
			got, err := reduce(t, reduceSide, outputs[p], random.Perm(len(outputs[p])))
			must(rt, err)
			if !slices.Equal(got, want[p]) {
				rt.Fatalf("partition %d differs: %d records, want %d", p, len(got), len(want[p]))
			}
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			rt.Fatalf("files are left: %v", left)
		}
	})
}

func TestOrderHoldsWhileCountingSwitchesOffAndOn(t *testing.T) {
	var records []pair
	repeats := func(value string) {
		for i := range 3000 {
			records = append(records, pair{fmt.Sprint("hot", i%7), value})
		}
	}
	repeats("a")
	for i := range 3 * trialRecords {
		records = append(records, pair{fmt.Sprint(i), ""})
	}
	b, err := NewBuffer(Options{Disks: []string{t.TempDir()}, Budget: 32 << 20}, Job{Partitions: 1})
	must(t, err)
	defer b.Close()
	added := 0
	add := func() {
		for ; added < len(records); added++ {
			must(t, b.Add([]byte(records[added].key), []byte(records[added].value)))
		}
	}
	if add(); b.repeats.resting == 0 {
		t.Fatal("the table still counts after many distinct records")
	}
	b.repeats.resting = 3000
	repeats("b")
	add()
	before := b.arena.entries
	repeats("a")
	if add(); b.arena.entries != before+7 {
		t.Errorf("3000 repeats of 7 records took %d entries", b.arena.entries-before)
	}
	var out segments
	must(t, b.Finish(&out))
	got, err := reduce(t, Options{Disks: []string{t.TempDir()}}, out, []int{0})
	must(t, err)
	slices.SortStableFunc(records, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
	if !slices.Equal(got, records) {
		t.Error("the order is not the stable one")
	}
}

func TestMoreFilesThanAreKeptOpen(t *testing.T) {
	options := Options{Disks: []string{t.TempDir()}, Budget: 1 << 20, blockSize: 64}
	var maps [][]byte
	var want []pair
	for m := range 5 * maxOpenFiles {
		records := []pair{{"k", fmt.Sprint(m)}, {"k", strings.Repeat("v", 200)}}
		out, _ := sortMap(t, options, Job{Partitions: 1}, records)
		maps, want = append(maps, out[0]), append(want, records...)
	}
	got, err := reduce(t, options, maps, rand.Perm(len(maps)))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d records and %v", len(got), err)
	}
}

func TestEveryFlippedByteIsCaught(t *testing.T) {
	for _, compression := range []Compression{Plain, Fast, Small} {
		options := Options{Disks: []string{t.TempDir()}, Compression: compression, blockSize: 128}
		out, _ := sortMap(t, options, Job{Partitions: 1}, []pair{{"a", "1"}, {"b", strings.Repeat("long", 70)}})
		for i := range out[0] {
			damaged := slices.Clone(out[0])
			damaged[i] ^= 0x40
			for _, m := range []int{0, 2} {
				var corrupt *CorruptError
				_, err := reduce(t, options, [][]byte{damaged, nil, damaged}, []int{m})
				if !errors.As(err, &corrupt) || corrupt.Map != m {
					t.Fatalf("compression %d, byte %d, map %d: got %v", compression, i, m, err)
				}
			}
		}
	}
}

func TestCompressionShrinksOutput(t *testing.T) {
	records := make([]pair, 1000)
	for i := range records {
		records[i] = pair{fmt.Sprint(i), strings.Repeat("value ", 20)}
	}
	_, plain := sortMap(t, Options{}, Job{Partitions: 1}, records)
	for _, compression := range []Compression{Fast, Small} {
		if _, packed := sortMap(t, Options{Compression: compression}, Job{Partitions: 1}, records); packed.OutputBytes > plain.OutputBytes/4 {
			t.Errorf("compression %d leaves %d of %d bytes", compression, packed.OutputBytes, plain.OutputBytes)
		}
	}
}

func TestFailedReceiveIsDropped(t *testing.T) {
	out, _ := sortMap(t, Options{}, Job{Partitions: 1}, []pair{{"k", "v"}})
	in, err := NewInbox(Options{Disks: []string{t.TempDir()}})
	must(t, err)
	defer in.Close()
	for _, size := range []int64{100, 10 << 20, 1 << 60} {
		broken := io.MultiReader(strings.NewReader("junk"), iotest.ErrReader(io.ErrClosedPipe))
		if err := in.Receive(t.Context(), shuffle.Segment{Size: size}, broken); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("size %d: got %v", size, err)
		}
	}
	must(t, in.Receive(t.Context(), shuffle.Segment{Size: int64(len(out[0]))}, bytes.NewReader(out[0])))
	merge, err := in.Merge()
	must(t, err)
	defer merge.Close()
	if got, err := expand(merge); err != nil || !slices.Equal(got, []pair{{"k", "v"}}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSpillErrorsAreReturned(t *testing.T) {
	stop := errors.New("stop")
	for want, options := range map[error]Options{
		syscall.ENOTDIR: {Disks: []string{badDisk(t)}},
		stop:            {Disks: []string{t.TempDir()}, Tick: func() error { return stop }},
	} {
		b, err := NewBuffer(options, Job{Partitions: 1})
		must(t, err)
		if err := b.Add([]byte("k"), make([]byte, 1<<20)); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		b.Close()
	}
}

func TestAFailedBackgroundSpillFailsTheMap(t *testing.T) {
	stop, stopped := errors.New("stop"), false
	b, err := NewBuffer(Options{Disks: []string{t.TempDir()}, Tick: func() error {
		if stopped {
			return stop
		}
		return nil
	}}, Job{Partitions: 1})
	must(t, err)
	defer b.Close()
	for i := 0; b.behind.await() == nil; i++ {
		stopped = b.behind.arena.bytes != nil
		must(t, b.Add(fmt.Append(nil, i), make([]byte, 1000)))
	}
	b.Size() // must keep the spill's error
	stopped = false
	if err := b.Finish(new(segments)); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
}

func FuzzSegment(f *testing.F) {
	for _, compression := range []Compression{Plain, Fast, Small} {
		job := Job{Partitions: 1, AppendSortKey: fallingStart}
		out, _ := sortMap(f, Options{Compression: compression}, job, []pair{{"a", "1"}, {"a", "1"}, {"b", strings.Repeat("x", 99)}})
		f.Add(out[0])
	}
	options := Options{}.withDefaults()
	memory := make([]byte, options.Budget)
	f.Fuzz(func(t *testing.T, data []byte) {
		// With a good checksum the bytes get past the first check.
		resealed := slices.Clone(data)
		if len(data) > 4 {
			sum := crc32.Checksum(data[4:], castagnoli())
			copy(resealed, []byte{byte(sum), byte(sum >> 8), byte(sum >> 16), byte(sum >> 24)})
		}
		asPayload := sealBlock(append(make([]byte, blockHeaderSize), data...), Plain, nil, nil)
		for _, segment := range [][]byte{data, resealed, asPayload} {
			merge, err := newMerge([]Segment{{Data: segment, Length: int64(len(segment))}}, memory, &options)
			if err == nil {
				for r := new(Record); r != nil; r, err = merge.Next() {
				}
				merge.Close()
			}
			if corrupt := (*CorruptError)(nil); err != nil && !errors.As(err, &corrupt) {
				t.Fatal(err)
			}
		}
	})
}
