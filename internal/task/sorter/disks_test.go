package sorter

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bobbin/internal/task/shuffle"
)

// badDisk is a folder that not even root can make.
func badDisk(t *testing.T) string {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	return filepath.Join(file, "folder")
}

func filesIn(dirs ...string) (n int) {
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		n += len(entries)
	}
	return n
}

func TestSpillsAndMergesPassOverABadDisk(t *testing.T) {
	options := Options{Disks: []string{t.TempDir(), badDisk(t), t.TempDir()}, Width: 2, blockSize: 64}
	random := rand.New(rand.NewPCG(1, 2))
	var maps [][]byte
	var want []pair
	for range 8 {
		records := randomRecords(random, 2000)
		out, stats := sortMap(t, options, Job{Partitions: 1}, records)
		if stats.SpilledRecords <= 2*int64(len(records)) {
			t.Fatalf("only %d records were spilled, so there was no merge pass", stats.SpilledRecords)
		}
		maps, want = append(maps, out[0]), append(want, records...)
	}
	got, err := reduce(t, options, maps, random.Perm(len(maps)))
	slices.SortStableFunc(want, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
	if err != nil || !slices.Equal(got, want) || filesIn(options.Disks...) > 0 {
		t.Errorf("got %d records and %v, and %d files are left", len(got), err, filesIn(options.Disks...))
	}
}

func TestLargeSegmentsSpreadOverTheDisks(t *testing.T) {
	s := spillFile{disks: []string{t.TempDir(), t.TempDir()}}
	defer s.remove()
	bounds := []int64{0}
	for i := range 60 {
		must(t, s.begin(int64(i%2)<<30))
		_, err := io.WriteString(&s, strings.Repeat(string(rune('A'+i)), 1+i))
		must(t, err)
		bounds = append(bounds, s.size)
	}
	if a, b := filesIn(s.disks[0]), filesIn(s.disks[1]); a == 0 || b == 0 || a+b != 31 {
		t.Errorf("the disks have %d and %d files", a, b)
	}
	for i := range 60 {
		segment := s.segment(bounds[i], bounds[i+1])
		file, err := os.ReadFile(segment.path())
		must(t, err)
		if got := string(file[segment.Offset:][:segment.Length]); got != strings.Repeat(string(rune('A'+i)), 1+i) {
			t.Errorf("segment %d is %q", i, got)
		}
	}
}

func TestFetchedSegmentsFollowTheirFileToAnotherDisk(t *testing.T) {
	in, err := NewInbox(Options{Disks: []string{t.TempDir(), t.TempDir()}})
	must(t, err)
	defer in.Close()
	want := []pair{{"a", strings.Repeat("1", 1<<20)}, {"b", strings.Repeat("2", 1<<20)}}
	for m := range want {
		out, _ := sortMap(t, Options{Budget: 8 << 20}, Job{Partitions: 1}, want[m:m+1])
		from := shuffle.Segment{Map: m, Size: int64(len(out[0]))}
		if err := in.Receive(t.Context(), from, strings.NewReader("a broken start")); err == nil {
			t.Fatal("a short segment was kept")
		}
		must(t, in.Receive(t.Context(), from, bytes.NewReader(out[0])))
	}
	must(t, in.overflow[0].open.Move(errors.New("the disk is full")))
	merge, err := in.Merge()
	must(t, err)
	defer merge.Close()
	if got, err := expand(merge); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d records and %v", len(got), err)
	}
}
