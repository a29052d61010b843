package sorter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"bobbin/internal/task/shuffle"
)

type fileOutput struct{ *os.File }

func (fileOutput) Begin()     {}
func (fileOutput) End() error { return nil }

func TestTenTimesTheBudget(t *testing.T) {
	const (
		aloneVariable = "SORTER_TEST_ALONE"
		budget        = 20 << 20
		records       = 10 * budget / 1000
	)
	// The peak is a process's, so the work needs a process to itself.
	if os.Getenv(aloneVariable) == "" {
		alone := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		alone.Env = append(os.Environ(), aloneVariable+"=1")
		if output, err := alone.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	options := Options{Disks: []string{t.TempDir()}, Budget: budget}
	file, err := os.Create(filepath.Join(options.Disks[0], "map output"))
	must(t, err)
	defer file.Close()
	b, err := NewBuffer(options, Job{Partitions: 1})
	must(t, err)
	random, key, value := rand.New(rand.NewPCG(1, 1)), make([]byte, 8), make([]byte, 992)
	for range records {
		binary.BigEndian.PutUint64(key, random.Uint64())
		must(t, b.Add(key, value))
	}
	must(t, b.Finish(fileOutput{file}))
	b.Close()

	in, err := NewInbox(options)
	must(t, err)
	defer in.Close()
	_, err = file.Seek(0, 0)
	must(t, err)
	must(t, in.Receive(t.Context(), shuffle.Segment{Size: b.Stats().OutputBytes}, file))
	merge, err := in.Merge()
	must(t, err)
	defer merge.Close()
	clear(key)
	for n := range records {
		r, err := merge.Next()
		if r == nil || bytes.Compare(r.Key, key) < 0 {
			t.Fatalf("record %d is missing or out of order: %v", n, err)
		}
		copy(key, r.Key)
	}

	status, err := os.ReadFile("/proc/self/status")
	must(t, err)
	peakKB, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	if err != nil || peakKB<<10 > budget+100<<20 {
		t.Errorf("the peak was %d KB: %v", peakKB, err)
	}
}

func (fileOutput) Retract(func(io.Reader) error) error { return errors.ErrUnsupported }
